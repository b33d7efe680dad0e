import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from builders import restmeter, rows
from experiments import (
    PATIENCE,
    WALKER,
    has_traffic,
    marked,
    processes_of,
    started,
    until,
    write_experiment,
)

from restmeter import experiment

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def nothing_is_left(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine.sock")
    yield
    until(lambda: not processes_of(tmp_path))


def test_runs_in_parallel_to_a_report_and_then_only_adds(tmp_path):
    path = write_experiment(tmp_path, top="repetitions = 2", budget="2s")
    result = restmeter("run", path)
    assert result.exit_code == 0, result.stderr
    assert re.findall(r": (started|done)", result.stderr) == ["started"] * 2 + ["done"] * 2
    assert "report.html" in result.stdout
    first = marked(tmp_path, "verified")
    assert all(re.fullmatch(r"run-\d{8}-\d{6}", folder.name) for folder in first)

    outcome = experiment.run(path, repetitions=3)
    assert not outcome.missing
    assert marked(tmp_path, "started")[:2] == first
    found = rows("metrics", outcome.study)
    assert [(r["operations_covered"], r["operations_total"]) for r in found] == [(2, 4)] * 3
    assert "walker" in outcome.report.read_text()


def test_a_pair_that_always_fails_holds_up_no_other(tmp_path):
    tools = {"walker": WALKER, "lost": ["${PYTHON}", "tool.py", "/nowhere"]}
    (tmp_path / "restmeter.toml").write_text('[check.severity]\nunmatched = "error"')
    path = write_experiment(tmp_path, tools, top="repetitions = 2\nretries = 1")
    result = restmeter("run", path)
    assert result.exit_code == 1, result.stderr
    assert "gave up on lost against pets. unmatched" in result.stderr
    failed = marked(tmp_path, "errors", "pets/lost")
    assert len(failed) in (2, 3)  # a third may be under way as the second fails
    assert "unmatched" in (failed[0] / "errors.txt").read_text()
    assert [folder.parent.name for folder in marked(tmp_path, "verified")] == ["walker"] * 2
    assert (tmp_path / "results/report.html").exists()
    assert rows("run", path, "--dry-run") == [{"api": "pets", "tool": "lost"}] * 2


def test_five_retries(tmp_path):
    path = write_experiment(tmp_path)
    (tmp_path / "api.py").write_text("raise SystemExit('no database')")
    outcome = experiment.run(path)
    assert outcome.missing == list(outcome.failures) == [("pets", "walker")]
    assert len(marked(tmp_path, "errors")) == 6
    assert outcome.report is None


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_resumes(tmp_path, number):
    path = write_experiment(tmp_path)
    with started("run", path, "--budget=1h") as runner:
        until(lambda: has_traffic(tmp_path), runner)
        runner.send_signal(number)
        assert runner.wait(PATIENCE) == (-9 if number == signal.SIGKILL else 130)
        assert number == signal.SIGKILL or not processes_of(tmp_path)
    (stopped,) = marked(tmp_path, "started")
    assert not experiment.run(path).missing
    assert marked(tmp_path, "errors") == [stopped]
    assert len(marked(tmp_path, "verified")) == 1


def test_a_terminal_shows_the_counts_so_far(tmp_path):
    path = write_experiment(tmp_path, budget="1h")
    screen, terminal = os.openpty()
    os.set_blocking(screen, False)
    shown = bytearray()

    def counts_are_shown():
        with suppress(BlockingIOError):
            shown.extend(os.read(screen, 2**16))
        counts = rb"\d+ +2 +~1 +1"  # requests, operations, estimated causes, buckets
        return re.search(rb"pets +walker .* %b [\s\S]*0 of 1 done, about (59m|1h)" % counts, shown)

    env = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    with started("run", path, stderr=terminal, env=env) as runner:
        assert until(counts_are_shown, runner)
    os.close(screen)
    os.close(terminal)


def test_a_dead_worker_costs_a_retry(tmp_path):
    from distributed import LocalCluster

    path = write_experiment(tmp_path, budget="3s")
    with ExitStack() as stack:
        cluster = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
        address = stack.enter_context(cluster).scheduler_address

        def worker():
            options = ["--no-nanny", "--no-dashboard", "--host=127.0.0.1", "--nthreads=1"]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            return stack.enter_context(started("worker", address, *options, module="dask", **quiet))

        first = worker()
        runner = stack.enter_context(started("run", path, "--scheduler", address))
        until(lambda: has_traffic(tmp_path), runner)
        first.kill()
        worker()
        _, messages = runner.communicate(timeout=PATIENCE)
    assert runner.returncode == 0, messages
    (lost,) = marked(tmp_path, "errors")
    assert "was lost" in (lost / "errors.txt").read_text()
    assert len(marked(tmp_path, "verified")) == 1


def test_an_experiment_measures_the_code_of_a_plain_command(tmp_path):
    path = write_experiment(tmp_path)
    measured = 'code = "."\ncode_exclude = ["tool.py"]\nper_request = true\n'
    path.write_text(path.read_text().replace("[apis.pets]\n", f"[apis.pets]\n{measured}"))
    with started("run", path) as process:
        assert process.wait(PATIENCE) == 0, process.communicate()
    (run,) = rows("metrics", tmp_path / "results")
    assert (run["line_coverage_at_start"], run["line_coverage"]) == (9 / 10, 9 / 10)
    lines = rows("sql", tmp_path / "results", "select distinct file from request_lines")
    assert lines == [{"file": "api.py"}]


def test_from_a_skipped_pair_and_an_edited_script_to_a_package(tmp_path):
    (bench := tmp_path / "bench").mkdir()
    tools = {"walker": WALKER, "reader": WALKER[:3]}
    path = write_experiment(bench, tools, ("pets", "zoo"), 'skip = [["zoo", "walker"]]')
    assert "significant" in restmeter("run", path, "--dry-run").stderr
    study = experiment.run(path).study
    assert not [row for row in rows("check", study) if row["check"] == "mixed-setups"]

    (bench / "tool.py").write_text((bench / "tool.py").read_text().replace("0.02", "0.01"))
    experiment.run(path, repetitions=2, tool="walker")
    [found] = [row for row in rows("check", study) if row["check"] == "mixed-setups"]
    assert (found["tool"], found["severity"]) == ("walker", "warning")
    assert "tool.py" in found["message"]
    seeds = rows("sql", study, "select distinct value from provenance where fact = 'seed'")
    assert len(seeds) == len(marked(bench, "verified")) == 4
    assert rows("league", study)[0]["tool"] == "walker"

    assert restmeter("export", study, "--to=package", "-o", tmp_path / "all.zip").exit_code == 0
    shutil.rmtree(bench)
    shutil.unpack_archive(tmp_path / "all.zip", tmp_path / "unpacked")
    [script] = tmp_path.glob("unpacked/**/rebuild.sh")
    search = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", script], env=os.environ | {"PATH": search}, check=True)
    packed, rebuilt = (sorted(script.parent.glob(f"{at}/**/*.tex")) for at in ("paper", "rebuilt"))
    assert [file.read_bytes() for file in rebuilt] == [file.read_bytes() for file in packed] != []
    assert {"api.py", "tool.py", "pets.json", "experiment.toml"} <= {
        file.name for file in script.parent.glob("experiment/*")
    }
