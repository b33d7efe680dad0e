from restmeter.experiment import specifications
from restmeter.experiment.definition import Api, Attempt, Experiment, Tool


def test_a_tool_gets_the_files_that_its_specification_refers_to(write, tmp_path):
    write("{}", "secret.yaml")
    write("get: {$ref: '../secret.yaml'}", "specs/pet paths.yaml")
    api = Api("pets", spec=write("paths: {/pets: {$ref: 'pet paths.yaml'}}", "specs/api.yaml"))
    experiment = Experiment(tmp_path, (api,), (), tmp_path / "results", 60)
    with specifications.folder_to_mount(Attempt(experiment, api, Tool("fuzzer"), "1")) as folder:
        names = {path.name for path in folder.rglob("*")}
    assert names == {
        "api.yaml",
        "pet paths.yaml",
        "pets.yaml",
        "pets-openapi.yaml",
        "pets-openapi.json",
    }
