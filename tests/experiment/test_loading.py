import pickle

import pytest
from builders import snapshot

from restmeter.errors import RestmeterError
from restmeter.experiment.definition import Api, Tool
from restmeter.experiment.loading import load

API, TOOL = '[apis.pets]\nimage = "pets:1"\n', '[tools.fuzz]\ncommand = ["fuzz"]\n'
CONFIG = "minimum_cpus: 1\nminimum_ram_gb: 1\ntime_budget_mins: 60"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def experiment(folder, top="", api=API, tool=TOOL):
    text = "\n".join(["" if "budget" in top else 'budget = "1m"', top, api, tool])
    return load(write(folder, {"experiment.toml": text, "a/Dockerfile": "", "spec.json": "{}"}))


@pytest.fixture
def checkout(tmp_path):
    files = {"restgym-config.yml": CONFIG}
    for kind, names in {"api": "scs -blog #api-template", "tool": "rtg llm -old #t"}.items():
        for name in names.split():
            folder = f"{kind}s/{name.lstrip('-')}"
            files[f"{folder}/Dockerfile"] = "FROM scratch"
            files[f"{folder}/restgym-{kind}-config.yml"] = f"enabled: {name[0] != '-'}"
    files |= {"apis/scs/specifications/scs.yaml": "", "apis/.DS_Store": ""}
    files |= {"apis/scs/specifications/scs-openapi.json": ""}
    return write(tmp_path / "gym", files)


def test_every_setting_is_read(tmp_path):
    found = experiment(
        tmp_path,
        'budget = "1h30m"\nrepetitions = 3\nseed = 7\nretries = 0\nresults = "out"\n'
        'skip = [["pets", "llm"]]\n[limits]\nmachine_share = 0.5\nparallel = 2\ncpus = 3',
        '[apis.pets]\ndockerfile = "a/Dockerfile"\nspec = "spec.json"\nready_path = "/up"\n'
        "start_timeout_s = 9\ncpus = 0.5",
        f"{TOOL}[tools.llm]\nimage = 'llm'\ncommand = \"go --url 'a ${{PORT}}'\"\nrestart = true\n"
        "env = {N = 1}\npass_env = ['KEY']\ngpu = true\noutbound_network = true\nmemory_gb = 8",
    )
    assert (found.budget_s, found.repetitions, found.seed, found.retries) == (5400, 3, 7, 0)
    assert (found.machine_share, found.parallel, found.skip) == (0.5, 2, {("pets", "llm")})
    assert (found.source, found.results) == (tmp_path / "experiment.toml", tmp_path / "out")
    built = {"dockerfile": tmp_path / "a/Dockerfile", "context": tmp_path / "a"}
    ready = {"spec": tmp_path / "spec.json", "ready_path": "/up", "start_timeout_s": 9}
    assert found.apis == (Api("pets", folder=tmp_path, cpus=0.5, **built, **ready),)
    granted = {"env": {"N": "1"}, "pass_env": ("KEY",), "gpu": True, "outbound_network": True}
    granted |= {"folder": tmp_path, "cpus": 3, "memory_gb": 8, "restart": True}
    assert found.tools == (
        Tool("fuzz", command=("fuzz",), folder=tmp_path, cpus=3),
        Tool("llm", "llm", command=("go", "--url", "a ${PORT}"), **granted),
    )
    assert pickle.loads(pickle.dumps(found)) == found


def test_paths_start_from_the_file_and_not_from_the_working_folder(tmp_path, monkeypatch):
    expected = experiment(write(tmp_path / "e", {"restmeter.toml": ""}))
    monkeypatch.chdir(tmp_path / "e/a")
    assert load("../experiment.toml") == load("..") == expected
    assert expected.settings == tmp_path / "e/restmeter.toml"


@pytest.mark.parametrize(
    ("part", "text", "message"),
    [
        ("top", "repetition = 2", "Did you mean repetitions"),
        ("top", "# no budget", "has no budget"),
        ("top", "budget = 60", "with a unit"),
        ("top", "repetitions = 0", "1 or more"),
        ("top", "repetitions = true", "whole number"),
        ("top", "limits = 3", "must be a table"),
        ("top", "limits.machine_share = 80", "at most 1"),
        ("top", "limits.cpus = nan", "above 0"),
        ("top", 'results = "spec.json"', "is a file"),
        ("top", 'results = "s3://bucket"', "not a URL"),
        ("top", 'skip = ["pets", "fuzz"]', "list of pairs"),
        ("top", 'skip = [["fuzz", "pets"]]', "the APIs are pets"),
        ("top", 'skip = [["pets", "fuzz"]]', "nothing to run"),
        ("top", 'checkout = "a"', "has no restgym-config.yml"),
        ("api", "", "no APIs to run"),
        ("api", API + "enabled = false", "true for one of pets"),
        ("api", '[apis."../up"]\nimage = "x"', "names become folders"),
        ("api", API + '[apis.Pets]\nimage = "x"', "may share a folder"),
        ("api", "[apis.pets]", "nothing says how to start it"),
        ("api", API + "restart = true", "unknown setting 'restart'"),
        ("api", API + 'dockerfile = "a/Dockerfile"', "both an image and a dockerfile"),
        ("api", API + 'context = "a"', "Add the dockerfile"),
        ("api", API + 'spec = "gone.json"', "gone.json does not exist"),
        ("api", API + 'dockerfile = "a"', "a file, not a folder"),
        ("api", API + 'classes = ["a"]', "classes is for a plain command"),
        ("api", API + 'base_path = "/v2"', "belongs in restmeter.toml"),
        ("api", API + 'ready_path = "health"', '"/health"'),
        ("tool", TOOL + "repetitions = 2", "above the first table"),
        ("tool", TOOL + "privileged = true", "is for a container"),
        ("tool", TOOL + "outbound_network = false", "cannot be kept off the network"),
        ("tool", TOOL + 'restart = "no"', "true or false"),
        ("tool", TOOL + 'env = {PORT = "1"}', "restmeter sets PORT"),
        ("tool", TOOL + 'env = {K = "1"}\npass_env = ["K"]', "both env and pass_env"),
        ("tool", TOOL + "api_args = {pest = ['-x']}", "has 'pest', but the APIs are pets"),
        ("tool", TOOL + 'use = "schemathesis"', "both use and command"),
        ("tool", '[tools.t]\nuse = "restler"', "are apifuzzer, schemathesis"),
        ("tool", '[tools.t]\nuse = "apifuzzer"\nversion = "1 --index-url=x"', "must be like"),
        ("tool", '[tools.t]\nuse = "apifuzzer"', "needs an OpenAPI file, and pets has none"),
        ("tool", '[tools.t]\ncommand = ["fuzz", 1]', "every item in quotes"),
        ("tool", '[tools.t]\ncommand = "a ${API_PORT}"', "A tool calls"),
        ("tool", '[tools.t]\ncommand = "a && b"', "For a shell"),
        ("tool", '[tools.t]\ncommand = "a \'b"', "quotes are all closed"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, part, text, message):
    with pytest.raises(RestmeterError, match=message) as error:
        experiment(tmp_path, **{part: text})
    assert str(tmp_path) in str(error.value)


def test_a_secret_put_in_pass_env_is_not_repeated(tmp_path):
    with pytest.raises(RestmeterError, match="names without values") as error:
        experiment(tmp_path, tool=TOOL + 'pass_env = ["KEY=hunter2"]')
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        TOOL + 'pass_env = ["sk/hunter2"]',
        TOOL + 'pass_env = {KEY = "hunter2"}',
        TOOL + 'env = "KEY=hunter2"',
        TOOL + 'env = {KEY = ["hunter2"]}',
        TOOL + 'env = {"KEY=hunter2" = ""}',
        '[[tools.fuzz]]\nenv = {KEY = "hunter2"}',
    ],
)
def test_no_slip_around_a_secret_repeats_it(tmp_path, text):
    with pytest.raises(RestmeterError) as error:
        experiment(tmp_path, tool=text)
    assert "hunter2" not in str(error.value)


def test_only_the_keys_of_a_disabled_program_are_checked(tmp_path):
    disabled = TOOL + '[tools.off]\nenabled = false\ndockerfile = "gone"\ncpus = "many"\n'
    assert [tool.name for tool in experiment(tmp_path, tool=disabled).tools] == ["fuzz"]
    with pytest.raises(RestmeterError, match="Did you mean image"):
        experiment(tmp_path, tool=disabled + 'imag = "x"')


@pytest.mark.parametrize("name", ["", "gone"])
def test_no_experiment_points_to_init(tmp_path, name):
    with pytest.raises(RestmeterError, match="restmeter init"):
        load(tmp_path / name)


def test_a_checkout_is_read_as_it_is(checkout):
    before = snapshot(checkout)
    found = load(checkout)
    assert snapshot(checkout) == before
    assert (found.budget_s, found.results) == (3600, checkout / "results")
    assert found.apis_folder == checkout / "apis"
    (api,) = found.apis
    assert (api.dockerfile, api.context) == (checkout / "apis/scs/Dockerfile", checkout)
    assert api.spec == checkout / "apis/scs/specifications/scs-openapi.json"
    assert [(t.name, t.restart, t.privileged) for t in found.tools] == [
        ("llm", True, False),
        ("rtg", True, False),
    ]
    assert {(p.cpus, p.memory_gb) for p in (api, *found.tools)} == {(0.5, 0.5)}
    assert (api.max_cpus, api.memory_limit_gb) == (8, 16)
    assert load(checkout / "restgym-config.yml") == found


@pytest.mark.parametrize(("word", "count"), [("yes", 2), ("On", 2), ("no", 1), ("false", 1)])
def test_enabled_is_read_as_restgym_reads_it(checkout, word, count):
    write(checkout, {"apis/blog/restgym-api-config.yml": f"enabled: {word}"})
    assert len(load(checkout).apis) == count


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("restgym-config.yml", "minimum_cpus: 1\nminimum_ram_gb: 1", "has no time_budget_mins"),
        ("restgym-config.yml", CONFIG + "m", "without quotes or a unit"),
        ("restgym-config.yml", "- 1", "must have lines such as"),
        ("apis/scs/restgym-api-config.yml", "enabled: maybe", "true or false"),
        ("apis/scs/restgym-api-config.yml", "", "has no enabled"),
        ("apis/scs/restgym-api-config.yml", "enabled: false", "true for one of blog, scs"),
        ("apis/new/restgym-api-config.yml", "enabled: true", "Dockerfile does not exist"),
        ("experiment.toml", "checkout = '.'\n[tools.rgt]\ngpu = true", "only llm, old, rtg"),
    ],
)
def test_a_mistake_in_a_checkout(checkout, name, text, message):
    with pytest.raises(RestmeterError, match=message):
        load(write(checkout, {name: text}))


def test_an_experiment_overrides_its_checkout(checkout, tmp_path, caplog):
    found = experiment(
        tmp_path,
        'checkout = "gym"\n# its budget\nskip = [["scs", "old"]]\nlimits.memory_gb = 16',
        '[apis.blog]\nenabled = true\nimage = "blog:2"',
        f"{TOOL}[tools.llm]\noutbound_network = true\nmemory_gb = 3\n[tools.old]\ngpu = true",
    )
    assert (found.budget_s, found.results) == (3600, tmp_path / "results")
    assert [(a.name, a.image, bool(a.dockerfile)) for a in found.apis] == [
        ("blog", "blog:2", False),
        ("scs", None, True),
    ]
    assert [(t.name, t.outbound_network, t.memory_gb, t.context) for t in found.tools] == [
        ("llm", True, 3, checkout),
        ("rtg", False, 16, checkout),
        ("fuzz", False, 16, None),
    ]
    assert "[tools.old] is disabled in the checkout" in caplog.text
