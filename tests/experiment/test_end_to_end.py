"""Whole experiments. test_attempt_containers.py has each way to fail on both engines."""

import json
import shutil
from contextlib import closing

import containers
import docker
import pytest
from builders import PETS, restmeter, rows
from containers import on, on_engine
from experiments import API, PATIENCE, TOOL, has_traffic, marked, processes_of, started, until

pytestmark = pytest.mark.slow
SCHEMATHESIS = ["schemathesis", "run", "${SPEC}", "--url=http://${HOST}:${PORT}"]
WALK = ["python3", "/tool.py", "/pets", "/pets/0", "/books"]


@pytest.fixture(scope="module")
def engine(request):
    with containers.in_use(request.param) as address:
        yield address


@pytest.fixture(scope="module")
def images(engine, tmp_path_factory):
    """A small API that records itself, and a tool."""
    folder = tmp_path_factory.mktemp("images")
    (folder / "api.py").write_text(API)
    (folder / "tool.py").write_text(TOOL)
    start = f"FROM {containers.python_image()}\nCOPY *.py /\n"
    files = {path.name: path for path in sorted(folder.iterdir())}
    serve = 'EXPOSE 8080\nCMD ["python3", "/api.py", "8080"]\n'
    pets = containers.attached("pets-attached", containers.build("pets", start + serve, files))
    walker = containers.build("walker", f"{start}CMD {json.dumps(WALK)}\n", files)
    return on_engine(pets), on_engine(walker)


@pytest.fixture(autouse=True)
def running(engine, tmp_path):
    """Lists this test's containers, of which none may be left."""
    with closing(docker.APIClient(engine, timeout=PATIENCE)) as client:

        def listed():
            return [c for c in client.containers(all=True) if str(tmp_path) in json.dumps(c)]

        try:
            yield listed
            assert not listed()
            assert not processes_of(tmp_path)
        finally:
            for left in sorted(listed(), key=lambda c: "walker" not in c["Image"]):
                client.remove_container(left["Id"], force=True)


def write_checkout(root, images):
    (root / "restgym-config.yml").write_text(
        "minimum_cpus: 2\nminimum_ram_gb: 2\ntime_budget_mins: 60\n"
    )
    for kind, name, image, enabled in [
        ("api", "pets", images[0], True),
        ("api", "#template", "missing", True),
        ("tool", "walker", images[1], True),
        ("tool", "off", "missing", False),
    ]:
        folder = root / f"{kind}s" / name
        folder.mkdir(parents=True)
        (folder / "Dockerfile").write_text(f"FROM {image}\n")
        (folder / f"restgym-{kind}-config.yml").write_text(f"enabled: {enabled}\n")
    (root / "apis/pets/specifications").mkdir()
    (root / "apis/pets/specifications/pets-openapi.json").write_text(json.dumps(PETS))


@on(*containers.ENGINES)
def test_two_apis_and_two_tools_end_in_a_report(tmp_path, images):
    shutil.copy(containers.ROOT / "examples/spring-api/openapi.yaml", tmp_path)
    (tmp_path / "pets.json").write_text(json.dumps(PETS))
    library = on_engine(containers.attached_spring_image())
    (tmp_path / "experiment.toml").write_text(f"""
        budget = "8s"
        limits = {{memory_gb = 1, cpus = 1}}
        apis.library = {{image = "{library}", spec = "openapi.yaml"}}
        apis.pets = {{image = "{images[0]}", spec = "pets.json"}}
        [tools.schemathesis]
        image = "{on_engine(containers.schemathesis_image())}"
        command = {json.dumps(SCHEMATHESIS)}
        restart = true
        [tools.brief]
        image = "{images[1]}"
        command = ["python3", "-c", "import urllib.request as u, sys; u.urlopen(sys.argv[1])",
            "http://${{HOST}}:${{PORT}}/books"]
    """)
    result = restmeter("run", tmp_path / "experiment.toml")
    assert result.exit_code == 0, result.stderr
    sound = {folder.name for folder in marked(tmp_path, "verified")}
    runs = [r for r in rows("metrics", tmp_path / "results/study.duckdb") if r["run"] in sound]
    pairs = [(api, tool) for api in ("library", "pets") for tool in ("brief", "schemathesis")]
    assert sorted((r["api"], r["tool"]) for r in runs) == pairs
    assert all(r["operations_total"] and r["requests"] for r in runs)
    assert all(r["line_coverage"] > 0 for r in runs if r["api"] == "library")
    assert {r["requests"] for r in runs if r["tool"] == "brief"} == {1}  # and no probe
    assert "schemathesis" in (tmp_path / "results/report.html").read_text()


@on("docker")
def test_an_api_that_is_killed_costs_a_retry(tmp_path, engine, images, running):
    write_checkout(tmp_path, images)
    with started("run", tmp_path, "--budget=8s") as runner:
        until(lambda: has_traffic(tmp_path), runner)
        [api] = [c["Id"] for c in running() if c["Labels"]["restmeter.role"] == "api"]
        with closing(docker.APIClient(engine)) as client:
            client.kill(api)
        _, messages = runner.communicate(timeout=PATIENCE)
    assert runner.returncode == 0, messages
    (failed,) = marked(tmp_path, "errors")
    assert "the API ended" in (failed / "errors.txt").read_text()
    assert len(marked(tmp_path, "verified")) == 1


@on("docker")
def test_a_checkout_resumes_after_the_runner_is_killed(tmp_path, images, running):
    write_checkout(tmp_path, images)
    with started("run", tmp_path) as runner:
        until(lambda: has_traffic(tmp_path), runner)
        assert "another `restmeter run`" in restmeter("run", tmp_path).stderr
        assert len(running()) >= 2
        runner.kill()
    result = restmeter("run", tmp_path, "--budget=2s")
    assert result.exit_code == 0, result.stderr
    assert len(marked(tmp_path, "errors")) == 1
    assert marked(tmp_path, "verified") == marked(tmp_path, "completed", "pets/walker")
    assert rows("run", tmp_path, "--dry-run") == []
    assert rows("metrics", tmp_path / "results/study.duckdb")[-1]["operations_total"] == 4


@on("docker")
def test_a_failed_build_is_reported_and_the_rest_is_done(tmp_path, images):
    write_checkout(tmp_path, images)
    (tmp_path / "tools/off/restgym-tool-config.yml").write_text("enabled: true")
    (tmp_path / "tools/off/Dockerfile").write_text(f"FROM {images[1]}\nCOPY no-such-file /\n")
    result = restmeter("run", tmp_path, "--budget=1s")
    assert result.exit_code == 1
    assert "gave up on off against pets" in result.stderr
    assert "no-such-file" in result.stderr
    assert len(marked(tmp_path, "verified", "pets/walker")) == 1
