import sys

import containers
import pytest
from builders import restmeter, rows, snapshot

from restmeter.experiment.loading import load


def test_what_init_writes_needs_no_container(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = restmeter("init")
    assert (result.exit_code, "restmeter run experiment.toml" in result.stdout) == (0, True)
    found = load(tmp_path)
    programs = [(p.name, p.is_container) for p in (*found.apis, *found.tools)]
    assert programs == [("calls", False), ("guesser", False), ("reader", False)]


def with_templates(folder):
    restmeter("init", folder)
    file = folder / "experiment.toml"
    file.write_text(file.read_text().replace("enabled = false", "enabled = true"))
    return load(file)


def test_the_templates_have_all_that_they_copy(tmp_path):
    found = with_templates(tmp_path)
    copied = [
        program.context / line.split()[1]
        for program in (found.apis[-1], found.tools[-1])
        for line in program.dockerfile.read_text().splitlines()
        if line.startswith("COPY")
    ]
    assert [path.name for path in copied if path.exists()] == ["recorder", "hello.py", "guess.py"]
    assert (copied[0] / "mitmdump_script.py").is_file()


@pytest.mark.parametrize("name", ["experiment.toml", "tools/my-tool/Dockerfile", "apis"])
def test_nothing_is_written_when_a_file_is_in_the_way(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = snapshot(tmp_path)
    result = restmeter("init", tmp_path)
    assert result.exit_code == 2
    assert f"{name} already exists" in result.stderr
    assert snapshot(tmp_path) == before


@pytest.mark.slow
def test_what_init_writes_runs_as_it_is(tmp_path):
    restmeter("init", tmp_path)
    result = restmeter("run", tmp_path, "--repetitions", 1, "--budget", "4s")
    assert result.exit_code == 0, result.stderr
    query = "select tool, count_if(status = 401 and path <> '/login') as refused from interactions"
    assert rows("sql", tmp_path / "results/study.duckdb", f"{query} group by all order by all") == [
        {"tool": "guesser", "refused": 0},
        {"tool": "reader", "refused": 0},
    ]
    assert (tmp_path / "results/report.html").is_file()


@pytest.mark.slow
def test_the_templates_build_and_run(tmp_path):
    with_templates(tmp_path)
    for file in tmp_path.glob("*/*/Dockerfile"):
        text = file.read_text().replace("python:3.12-slim", containers.python_image())
        # That stand-in does not have pip's scripts on its PATH.
        file.write_text(f"{text}ENV PATH=/bin:{sys.base_prefix}/bin\n")
    with containers.in_use("podman"):
        pair = ("--api", "my-api", "--tool", "my-tool")
        result = restmeter("run", tmp_path, *pair, "--repetitions", 1, "--budget", "4s")
    assert result.exit_code == 0, result.stderr
    run = rows("metrics", tmp_path / "results/study.duckdb")[-1]
    assert (run["operations_covered"], run["responses_4xx"]) == (1, 0)
