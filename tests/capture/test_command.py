"""`restmeter record -- COMMAND`, with a small Python API."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import proxy_harness as harness
import pytest
from builders import restmeter, rows

from restmeter.proxy_addons.coverage.jvm.runtime import Jvm
from restmeter.proxy_addons.coverage.runtime import Coverage

API = """
import http.server, os, signal, sys, time
def stop(number, frame):
    print("got", signal.Signals(number).name, flush=True)
    os._exit(7)
signal.signal(signal.SIGTERM, stop)
signal.signal(signal.SIGINT, stop)
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.send_response(200); self.end_headers(); self.wfile.write(str(os.getpid()).encode())
print("starting", flush=True)
sys.stdin.readline()
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def started(out, *options, wrapper=()):
    """The API listens once it is sent a line."""
    port = free_port()
    api = [*wrapper, sys.executable, "-c", API, port]
    command = harness.command(f"http://127.0.0.1:{port}", out, *options, "--", *api)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "starting\n"
            yield process
        finally:
            process.kill()


def ready(process, out):
    print(file=process.stdin, flush=True)
    return harness.Proxy(process, out)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return bool(state.strip()) and not state.strip().startswith(b"Z")


def test_proxy_opens_after_the_api_and_ends_with_its_status(tmp_path):
    port = free_port()
    with started(tmp_path, "--listen", f"127.0.0.1:{port}") as process:
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))
        assert ready(process, tmp_path).call("/a")[0] == 200
        process.send_signal(signal.SIGINT)
        assert process.wait(harness.PATIENCE) == 7
        assert process.stdout.read() == "got SIGINT\n"
    log = (tmp_path / "logs/api.log").read_text()
    assert all(text in log for text in ("starting", "POST /a", "got SIGINT"))
    assert len(harness.timed_lines(tmp_path / "logs/api.log")) == log.count("\n")
    assert [row["status"] for row in harness.rows(tmp_path)] == [200]
    assert harness.manifest(tmp_path)["ending"] == "stopped"


@pytest.mark.parametrize(("given", "seen"), [(None, "[1]"), ("", "[]")])
def test_python_is_unbuffered_unless_the_user_chose(tmp_path, monkeypatch, given, seen):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    if given is not None:
        monkeypatch.setenv("PYTHONUNBUFFERED", given)
    target, api = f"http://127.0.0.1:{free_port()}", ["sh", "-c", 'printf "[$PYTHONUNBUFFERED]"']
    restmeter("record", "--target", target, "--out", tmp_path, "--", *api)
    assert (tmp_path / "logs/api.log").read_text() == seen


def test_what_is_logged_before_an_answer_has_a_time_before_the_next_request(tmp_path):
    with started(tmp_path) as process:
        proxy = ready(process, tmp_path)
        for number in range(20):
            proxy.call(f"/{number}")
        proxy.stop()
    times = [at for line, at in harness.timed_lines(tmp_path / "logs/api.log") if b"POST" in line]
    starts = [row["started_at"] for row in harness.rows(tmp_path)]
    in_turn = [at for pair in zip(starts, times, strict=True) for at in pair]
    assert in_turn == sorted(in_turn)


def test_a_shell_does_not_keep_the_signal_from_its_server(tmp_path):
    with started(tmp_path, wrapper=["sh", "-c", '"$@"; true', "sh"]) as process:
        assert ready(process, tmp_path).stop()[0] == 128 + signal.SIGTERM
    assert "got SIGTERM" in (tmp_path / "logs/api.log").read_text()


def test_a_crash_ends_the_recording(tmp_path):
    with started(tmp_path) as process:
        proxy = ready(process, tmp_path)
        os.kill(int(proxy.call("/a")[1]), signal.SIGKILL)
        status, said = proxy.ended()
    assert status == 137
    assert "the API ended by itself, with status 137" in said
    assert len(harness.rows(tmp_path)) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a child of its parent's end")
def test_the_api_does_not_outlive_a_killed_recorder(tmp_path):
    with started(tmp_path, wrapper=["sh", "-c", 'echo starting; exec "$@" >&2', "sh"]) as process:
        assert process.stderr.readline() == "starting\n"
        proxy = ready(process, tmp_path)
        pid = int(proxy.call("/a")[1])
        assert is_running(pid)
        proxy.kill()
    harness.wait_for(lambda: not is_running(pid))


def test_the_api_is_stopped_if_the_proxy_cannot_listen(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        started(tmp_path, "--listen", taken.getsockname()[1]) as process,
    ):
        shown, said = process.communicate("\n", harness.PATIENCE)
    assert (process.returncode, shown) == (2, "got SIGTERM\n")
    assert "cannot listen on" in said


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--", "sh", "-c", "exit 3"], 3, "ended with status 3 before it listened"),
        (["--", "true"], 2, "ended with status 0 before it listened"),
        (["--", "no-such-api"], 2, "cannot start no-such-api"),
        (["--jacoco", "127.0.0.1:6300"], 2, "Add --classes"),
        (["--classes", "."], 2, "--classes needs --jacoco"),
        (["--classes", ".", "--jacoco", "6300x"], 2, "--jacoco is '6300x'"),
        (["--classes", ".", "--jacoco", "0.0.0.0:6300", "--", "true"], 2, "only on loopback"),
        (["--classes", ".", "--", "true", "-javaagent:jacoco.jar"], 2, "needs --jacoco"),
        (["--interval", "5"], 2, "--interval is '5'"),
        (["--auth-user", "ann"], 2, "Add --auth FILE"),
    ],
)
def test_a_failed_start_leaves_no_run(tmp_path, options, status, message):
    target = f"http://127.0.0.1:{free_port()}"
    result = restmeter("record", "--target", target, "--out", tmp_path, *options)
    assert (result.exit_code, message in result.stderr) == (status, True), result.stderr
    assert not (tmp_path / "run.json").exists()


def test_an_api_left_over_from_earlier_is_not_recorded(tmp_path):
    with harness.Api() as api:
        result = restmeter("record", "--target", api.url, "--out", tmp_path, "--", "true")
    assert result.exit_code == 2
    assert "something already listens" in result.stderr


def test_the_agent_joins_the_options_that_are_there():
    before = {"JAVA_TOOL_OPTIONS": "-Xmx1g", "A": "b"}
    coverage = Coverage(5, agent_jar=Path("/my jars/a.jar"), agent=("127.0.0.1", 7))
    assert Jvm(coverage).start(before) == {
        "JAVA_TOOL_OPTIONS": '"-javaagent:/my jars/a.jar=output=tcpserver,address=127.0.0.1,port=7"'
        " -XX:-OmitStackTraceInFastThrow -Xmx1g",
        "A": "b",
    }


@pytest.mark.slow
def test_the_last_dump_is_taken_before_the_api_stops(tmp_path):
    import spring_example

    jar, port = spring_example.build_jar(), free_port()
    api = spring_example.command(port)
    out = tmp_path / "run"
    options = ["--classes", jar, "--interval", "1h", "--", *api]
    command = harness.command(f"http://127.0.0.1:{port}", out, *options)
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            for said in ("counts these classes", "inner jars", "JAVA_TOOL_OPTIONS"):
                assert said in process.stderr.readline()
            proxy = harness.Proxy(process, out)
            harness.wait_for(lambda: list(out.glob("code-coverage/*.exec")))
            assert proxy.call("/books", method="GET")[0] == 200
            assert proxy.stop()[0] == 143
        finally:
            process.kill()
    query = "select line_coverage from coverage_samples order by elapsed_s"
    first, *_, last = [row["line_coverage"] for row in rows("sql", out, query)]
    assert 0 < first < last
