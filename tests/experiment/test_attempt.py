"""One run of plain commands, behind the real recorder."""

import json
import pickle
import socket
import subprocess
import sys
import threading
from dataclasses import replace

import psutil
import pytest
from attempts import API, attempt_of, facts, logged, run, tool, until
from proxy_harness import timed_lines

from restmeter.errors import RestmeterError
from restmeter.experiment.attempt import carry_out, remove_leftovers
from restmeter.experiment.definition import Api, Tool
from restmeter.experiment.preparing import prepare
from restmeter.ingest.traffic import recorded

TRACE = "print('BindException: Address already in use' + '\\n\\tat A.b(A.java:1)' * 99); exit(1)"


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


def working_in(folder):
    return [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(folder)]


@pytest.fixture(autouse=True)
def _nothing_is_left(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/missing.sock")
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        yield
    until(lambda: not working_in(tmp_path))
    assert not list(tmp_path.glob("results/*/*/.*"))


def test_a_tool_that_finishes_early_completes_the_run(tmp_path, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "hush-hush")
    code = (
        "get('/${API}/${TOOL}/${RUN}/${TIME_BUDGET}/${OTHER}'); print(len(os.environ['MODEL_KEY']))"
    )
    attempt, phases = attempt_of(tmp_path, API, tool(code, pass_env=("MODEL_KEY",)), 90), []
    assert prepare(attempt.experiment) == {}
    assert carry_out(attempt, threading.Event(), phases.append) is None

    assert phases == ["starting", "running", "stopping"]
    [row] = logged(attempt)
    assert (row["path"], row["status"]) == (b"/shop/fuzz/run-1/1.5/${OTHER}", 200)
    assert facts(attempt)["tool_started_at"] < row["started_at"]
    assert (attempt.folder / "time-budget.txt").read_text() == "Time budget: 1.5 minutes.\n"
    assert (attempt.folder / "logs/fuzz-stdout.log").read_text() == "9\n"
    line, at = timed_lines(attempt.folder / "logs/api.log")[-1]
    assert row["path"] in line
    assert at > row["started_at"]
    assert [p.name for p in attempt.folder.glob("logs/*") if line in p.read_bytes()] == ["api.log"]
    assert (attempt.folder / "completed.txt").exists()
    assert recorded.read_info(attempt.folder).ending
    assert not any(b"hush" in p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())


@pytest.mark.slow
def test_the_budget_ends_a_tool_that_was_restarted(tmp_path):
    code = (
        "get('/')\nif not os.path.exists('again'): open('again', 'w'); sys.exit(1)\ntime.sleep(600)"
    )
    attempt = attempt_of(tmp_path, API, tool(code, restart=True), budget_s=5)
    assert run(attempt) is None
    assert (len(logged(attempt)), facts(attempt)["tool_statuses"]) == (2, [1])


@pytest.mark.parametrize(
    ("api", "tool", "words"),
    [
        (API, tool("get('/'); sys.exit('oh no')"), ["the tool ended with status 1", "oh no"]),
        slow(API, tool("", restart=True), ["sent no request", "It must call"]),
        slow(API, tool("sys.exit(2)", restart=True), ["sent no request", "ended with status 2"]),
        slow(API, tool("get('/die'); time.sleep(600)"), ["API ended with status 9 during the run"]),
        (Api("a", command=("no-such-api",)), tool(""), ["before it answered", "no-such-api"]),
        (Api("a", command=("sleep", "600"), start_timeout_s=0.2), tool(""), ["did not answer"]),
        (API, tool("print('the cause'); sys.exit('noise')"), ["the cause", "noise"]),
        (Api("a", command=("${PYTHON}", "-c", TRACE)), tool(""), ["Address already in use"]),
    ],
)
def test_a_failed_run_is_marked_with_its_cause(tmp_path, api, tool, words):
    attempt = attempt_of(tmp_path, api, tool)
    cause = run(attempt)
    assert all(word in cause for word in words), cause
    assert (attempt.folder / "errors.txt").read_text() == f"{cause}\n"
    assert facts(attempt)["cause"] == cause
    assert not (attempt.folder / "completed.txt").exists()


@pytest.mark.slow
def test_an_api_may_get_the_tools_host_header(tmp_path):
    code = "get('/'); print('for {HOST}:{PORT}'.format(**os.environ))"
    attempt = attempt_of(tmp_path, replace(API, keep_host=True), tool(code))
    assert run(attempt) is None
    logs = attempt.folder / "logs"
    assert (logs / "fuzz-stdout.log").read_text() in (logs / "api.log").read_text()


def test_stop_interrupts(tmp_path):
    attempt, stop = attempt_of(tmp_path, API, tool("time.sleep(600)")), threading.Event()
    assert (
        carry_out(attempt, stop, lambda phase: phase == "running" and stop.set()) == "interrupted"
    )


@pytest.mark.slow
def test_commands_die_with_a_killed_runner(tmp_path):
    waits = "os.fork(); open('up', 'w'); time.sleep(600)"
    attempt = attempt_of(tmp_path, API, tool(waits, shares_folder=True))
    code = (
        "import pickle, sys, threading; from restmeter.experiment.attempt import carry_out; "
        "carry_out(pickle.load(sys.stdin.buffer), threading.Event(), print)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as runner:
        runner.stdin.write(pickle.dumps(attempt))
        runner.stdin.close()
        try:
            until((tmp_path / "up").exists)
        finally:
            runner.kill()
    until(lambda: working_in(tmp_path) == [psutil.Process()])
    remove_leftovers(attempt.experiment)


def test_a_leftover_is_known_by_its_id_and_start_time(tmp_path):
    attempt = attempt_of(tmp_path, API, tool(""))
    attempt.folder.mkdir(parents=True)
    record = attempt.folder.with_name(".run-1.tool.process")
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as child:
        started = psutil.Process(child.pid).create_time()
        known = {"format": 1, "host": socket.gethostname(), "run": "run-1", "pid": child.pid}
        outcomes = []
        for started_at, runs in [(started - 5, None), (started, ["run-2"]), (started, ["run-1"])]:
            record.write_text(json.dumps(known | {"started_at": started_at}))
            remove_leftovers(attempt.experiment, runs)
            outcomes.append(child.poll())
        child.kill()
    assert outcomes == [None, None, -15]


def test_prepare_names_what_is_missing(tmp_path):
    needy = attempt_of(tmp_path, API, tool("", pass_env=("NO_SUCH_KEY",)))
    assert "NO_SUCH_KEY" in prepare(needy.experiment)["tools/fuzz"]
    with pytest.raises(RestmeterError, match=r"no container engine: .*missing.sock does not"):
        prepare(attempt_of(tmp_path, API, Tool("boxed", image="any")).experiment)
