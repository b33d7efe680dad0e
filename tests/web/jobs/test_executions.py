"""Real supervisors that run real commands against an API on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime

import psutil
import pytest
from builders import rows
from experiments import has_traffic, processes_of, until, write_experiment
from python_shop import SPECIFICATION, write_shop, write_suite
from tiny_jvm import free_port

from restmeter import RestmeterError

LEAGUE = '[jobs.league]\nexperiment = "experiment.toml"\n'


def supervisor_of(execution):
    (found,) = (each for each in psutil.Process().children() if f'"{execution.id}"' in words(each))
    return found


def words(process):
    with suppress(psutil.Error):
        return process.cmdline()
    return []


def test_a_replay_leaves_its_tests_report_and_verdict(open_jobs, ended, api, tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit('a file was taken for a module')")
    jobs = open_jobs("[jobs.shop.gate]")
    before = jobs.stamp()
    started = jobs.start("shop", {"operation": ["GET /look", "GET /bug"]})
    assert (started.state, started.trigger, started.ended_at) == ("running", "page", None)
    during = jobs.stamp()
    done = ended(jobs, started)
    assert len({before, during, jobs.stamp()}) == 3
    assert (done.state, done.gate) == ("failed", "passed"), done.output()
    assert done.summary == "1 of 2 tests failed, and the gate passed."
    assert done.chosen == {"operation": ["GET /bug", "GET /look"]}
    assert api.got == ["/look", "/bug"]
    assert [row["result"] for row in done.tests()] == ["passed", "failed"]
    assert [row["passed"] for row in done.checks()] == [True]
    assert "Tests: 1 failed, 1 passed." in done.output()
    assert "<html" in done.report.read_text()
    assert [row["run"] for row in rows("metrics", done.run_folder.parent)] == [f"shop-{done.id}"]
    assert (open_jobs().history("shop"), jobs.running()) == ([done], [])


@pytest.mark.parametrize("name", ["shop", "league"])
def test_a_missing_file_is_an_error_of_the_execution(open_jobs, ended, tmp_path, name):
    (tmp_path / "suite.json").unlink()
    jobs = open_jobs(f"[jobs.shop.gate]\n{LEAGUE}")
    done = ended(jobs, jobs.start(name))
    assert (done.state, done.gate, done.report, done.run_folder) == ("error", None, None, None)
    assert done.summary.startswith("It could not run: ")
    assert "does not exist" in done.summary


def test_a_job_with_tests_that_were_not_run_is_not_called_passed(open_jobs, ended, tmp_path):
    write_suite(tmp_path / "suite.json", [["GET /a", "GET /b", "GET /c"], "GET /look"])
    jobs = open_jobs('budget = "200ms"\nrate = 4\n[jobs.shop.gate]')
    done = ended(jobs, jobs.start("shop"))
    assert (done.state, done.summary) == (
        "partial",
        "1 of 2 tests (1 skipped) passed, and the gate passed.",
    )


def test_a_job_starts_once_and_stops_at_once(open_jobs, ended, api):
    servers = [open_jobs(), open_jobs()]

    def start(jobs):
        try:
            return jobs.start("shop").state
        except RestmeterError as error:
            return str(error)

    with ThreadPoolExecutor(8) as pool:
        said = sorted(pool.map(start, servers * 4))
    assert said == ["running", *["the job shop is already running. Wait, or stop it."] * 7]
    (started,) = servers[0].history("shop")
    servers[1].stop("shop")
    assert ended(servers[0], started).state == "stopped"
    assert "Traceback" not in started.output()
    with pytest.raises(RestmeterError, match="is not running"):
        servers[0].stop("shop")


def test_a_job_outlives_a_server_that_ignored_ctrl_c(open_jobs, ended, api, tmp_path):
    jobs = open_jobs()
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)\n"
        "from restmeter.config.settings import Settings\n"
        "from restmeter.web.jobs import Jobs\n"
        "Jobs(Settings({'config': 'ours.toml'})).start('shop')"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    until(lambda: "/wait" in api.got)
    (started,) = jobs.running()
    before = jobs.stamp()
    jobs.stop("shop")
    assert jobs.stamp() != before
    api.door.set()
    done = ended(jobs, started)
    assert (done.state, done.summary, done.report) == ("stopped", "It was stopped.", None)
    assert "Aborted!" in done.output()


def test_a_second_stop_does_no_more_and_a_kill_does(open_jobs, ended, api):
    jobs = open_jobs()
    started = jobs.start("shop")
    until(lambda: "/wait" in api.got)
    supervisor_of(started).children()[0].suspend()
    jobs.stop("shop")
    jobs.stop("shop")
    assert [each.state for each in jobs.running()] == ["stopping"]
    until(lambda: supervisor_of(started).children()[0].status() == "stopped")
    jobs.stop("shop", kill=True)
    assert ended(jobs, started).state == "stopped"


def test_a_job_runs_until_its_last_process_has_died(open_jobs, ended, api):
    jobs = open_jobs()
    started = jobs.start("shop")
    until(lambda: "/wait" in api.got)
    supervisor = supervisor_of(started)
    supervisor.kill()
    until(lambda: not supervisor.is_running())
    with pytest.raises(RestmeterError, match="already running"):
        jobs.start("shop")
    os.killpg(supervisor.pid, signal.SIGKILL)
    assert ended(jobs, started).state == "interrupted"
    with pytest.raises(RestmeterError, match="is not running"):
        jobs.stop("shop")
    jobs.start("shop")
    assert [each.state for each in jobs.history("shop")] == ["running", "interrupted"]


def test_two_servers_start_a_due_job_once_and_catch_nothing_up(open_jobs):
    now, looks = datetime(2027, 1, 4, 1, 59, 58), []

    def clock():
        looks.append(now)
        return now.timestamp()

    def states_at(*moment):
        nonlocal now
        now = datetime(*moment)
        until(lambda: looks.count(now) >= 4)
        time.sleep(0.3)
        return [(each.trigger, each.state) for each in first.history("shop")]

    first, second = (open_jobs('schedule = "0 2 * * *"', clock=clock) for _ in range(2))
    assert first.next_due("shop") == datetime(2027, 1, 4, 2).astimezone()
    with first.keeping_schedule(), second.keeping_schedule():
        assert states_at(2027, 1, 4, 1, 59, 59, 900_000) == []
        assert states_at(2027, 1, 4, 2, 0, 1) == [("schedule", "running")]
        assert states_at(2027, 1, 6, 9) == [("schedule", "running")]
        assert states_at(2027, 1, 7, 2) == [("schedule", "skipped"), ("schedule", "running")]
    assert first.next_due("shop") == datetime(2027, 1, 8, 2).astimezone()


@pytest.fixture
def own_api(tmp_path):
    """The start of a job's table, which starts the API itself."""
    command = write_shop(tmp_path, str(port := free_port()))
    command[2] = str(tmp_path / "server.py")
    table = f'[jobs.own]\nreplay = "own.json"\ntarget = "http://127.0.0.1:{port}"\n'
    return f"{table}command = {json.dumps(command)}\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gate", "state"),
    [
        ('min = { line_coverage = "10%" }', "passed"),
        ("min = { line_coverage = 0.99, operations_covered = 1 }", "failed"),
        ('baseline = "missing.json"', "error"),
    ],
)
def test_the_gate_decides_when_the_tests_pass(open_jobs, ended, own_api, tmp_path, gate, state):
    write_suite(tmp_path / "own.json", ["GET /look"], SPECIFICATION)
    jobs = open_jobs(f'{own_api}code = "shop"\nper_request = true\n[jobs.own.gate]\n{gate}')
    done = ended(jobs, jobs.start("own"))
    assert (done.state, done.gate) == (state, state), done.output()


@pytest.mark.slow
@pytest.mark.parametrize("stops", [1, 2])
def test_a_stop_ends_the_api_too(open_jobs, ended, own_api, tmp_path, stops):
    write_suite(tmp_path / "own.json", ["GET /stream"])
    jobs = open_jobs(f'{own_api}timeout = "3s"')
    started = jobs.start("own")
    until(lambda: list(tmp_path.glob("restmeter-jobs/runs/*/run.json")))
    for _ in range(stops):
        jobs.stop("own")
    assert ended(jobs, started).state == "stopped"
    until(lambda: not processes_of(tmp_path))


@pytest.mark.slow
def test_an_experiment_runs_for_the_chosen_apis(open_jobs, ended, tmp_path):
    write_experiment(tmp_path, apis=("pets", "vets"))
    jobs = open_jobs(f"{LEAGUE}repetitions = 1\ngate.min.operations_covered = 2")
    assert jobs.choices("league") == {"api": ["pets", "vets"], "tool": ["walker"]}
    done = ended(jobs, jobs.start("league", {"api": ["vets"], "tool": []}))
    assert done.summary == "All runs are done, and the gate passed.", done.output()
    assert {row["api"] for row in done.checks()} == {"vets"}
    assert (done.state, done.chosen) == ("passed", {"api": ["vets"]})
    assert done.report.is_file()


@pytest.mark.slow
def test_a_stopped_experiment_leaves_no_process(open_jobs, ended, tmp_path):
    write_experiment(tmp_path)
    jobs = open_jobs(f'{LEAGUE}budget = "10m"')
    started = jobs.start("league")
    until(lambda: has_traffic(tmp_path))
    jobs.stop("league")
    assert ended(jobs, started).state == "stopped"
    assert "The same command goes on from here." in started.output()
    until(lambda: not processes_of(tmp_path))
