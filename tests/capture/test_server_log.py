"""`restmeter record --server-log`, and what --redact keeps of the API's logs."""

import os
import socket

import proxy_harness as harness
import pytest
from builders import restmeter

from restmeter.capture import recording


@pytest.fixture
def target():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"http://127.0.0.1:{server.getsockname()[1]}"


def test_new_lines_are_kept_over_two_recordings(tmp_path):
    log, out = tmp_path / "shop.log", tmp_path / "run"
    with harness.Api() as api, log.open("ab", buffering=0) as writer:
        for word in (b"one", b"two"):
            writer.write(b"not while recording\n")
            with harness.recording(api.url, out, "--server-log", log) as proxy:
                writer.write(word + b"\n")
                proxy.call("/a")
                writer.write(b"last\n")
                assert proxy.stop()[0] == 0
    lines = harness.timed_lines(out / "logs/server.log")
    assert [line for line, _ in lines] == [b"one", b"last", b"two", b"last"]
    assert not (out / "logs/api.log").exists()


def record_a_command(tmp_path, target, script, *options):
    log, out = tmp_path / "shop.log", tmp_path / "run"
    given = ["--target", target, "--out", out, "--server-log", log, *options]
    return restmeter("record", *given, "--", "sh", "-c", script, "sh", log)


def test_the_command_may_create_the_file(tmp_path, target):
    record_a_command(tmp_path, target, 'echo shown; printf "filed\\nno end" > "$1"')
    assert (tmp_path / "run/logs/api.log").read_text() == "shown\n"
    assert (tmp_path / "run/logs/server.log").read_text() == "filed\nno end"


def test_a_file_that_never_appears_is_named(tmp_path, target):
    assert "shop.log was never read" in record_a_command(tmp_path, target, "true").stderr


def test_redact_keeps_the_text_of_neither_log(tmp_path, target):
    record_a_command(tmp_path, target, 'echo secret | tee "$1"', "--redact")
    kept = {path.name: path.read_text() for path in (tmp_path / "run/logs").iterdir()}
    assert kept == {"traces.jsonl": '{"format": 1}\n'}


def test_redact_may_send_both_logs_through_a_filter(tmp_path, target):
    log, out, got = tmp_path / "shop.log", tmp_path / "run", {}

    class Sink:
        def __init__(self, path):
            self.seen = got[path] = []

        def write(self, data, at):
            self.seen.append(data)

        def close(self):
            self.seen.append("closed")

    recording.record(
        target,
        listen="127.0.0.1:0",
        max_body="1MB",
        listening=print,
        out=out,
        command=["sh", "-c", 'printf sec; echo ret; echo filed > "$1"', "sh", str(log)],
        server_log=log,
        make_redactor=lambda api: lambda row: row,
        redacted_output=Sink,
    )
    assert got == {
        out / "logs/api.log": [b"secret\n", "closed"],
        out / "logs/server.log": [b"filed\n", "closed"],
    }
    assert not list((out / "logs").iterdir())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (".", "which is a folder"),
        ("pipe", "which is not a plain file"),
        ("absent.log", "which does not exist"),
        ("run/logs/api.log", "the run's own log"),
        ("link", "the run's own log"),
        ("loop", "cannot read"),
    ],
)
def test_what_cannot_be_followed_is_refused(tmp_path, target, name, message):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to(tmp_path / "run/logs/server.log")
    (tmp_path / "loop").symlink_to(tmp_path / "loop")  # which not even root can read
    options = ["--out", tmp_path / "run", "--server-log", tmp_path / name]
    result = restmeter("record", "--target", target, *options)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    assert not (tmp_path / "run").exists()
