import json
from contextlib import closing

import pytest
from builders import rows
from logged_runs import Bug, traceback_of
from proxy_harness import Api, recording, wait_for

from restmeter.anonymize.live import LiveRedaction
from restmeter.proxy_addons.journal import Row

JAVA = b"java.lang.IllegalStateException: Zq\n\tat a.Cart.total(Cart.java:7)\n"
CAUSE = b"Caused by: java.io.IOException: Zq\n\tat a.Disk.read(Disk.java:9)\n"


@pytest.fixture
def redaction(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    redaction = LiveRedaction()
    redaction.redact = redaction.make_redactor(None)
    return redaction


def kept(folder):
    """The time and the types of each whole line."""
    header, *lines = (folder / "traces.jsonl").read_text().split("\n")[:-1]
    assert json.loads(header) == {"format": 1}
    entries = map(json.loads, lines)
    return [(entry["time"], [kind for kind, _ in entry["trace"]]) for entry in entries]


def test_a_trace_is_written_early_and_completed_later(redaction, tmp_path):
    api, server = (redaction.open_output(tmp_path / name) for name in ("api.log", "server.log"))
    with closing(api), closing(server):
        api.write(b"listening\n", 1)
        for at, line in enumerate(JAVA.splitlines(keepends=True), 2):
            api.write(line, at)
        wait_for(lambda: kept(tmp_path))
        server.write(traceback_of(Bug(1)).encode(), 5)
        wait_for(lambda: len(kept(tmp_path)) == 2)
        api.write(CAUSE, 6)
        api.write(JAVA, 7)
    outer, root = "java.lang.IllegalStateException", "java.io.IOException"
    assert kept(tmp_path) == [(5, ["KeyError"]), (2, [outer, root]), (7, [outer])]
    assert [path.name for path in tmp_path.iterdir()] == ["traces.jsonl"]


def test_much_output_loses_and_repeats_no_trace(redaction, tmp_path):
    with closing(redaction.open_output(tmp_path / "api.log")) as sink:
        for at in range(3000):
            for line in (b"INFO " + b"x" * 999 + b"\n", *(JAVA + CAUSE).splitlines(keepends=True)):
                sink.write(line, at)
    assert [(at, len(kinds)) for at, kinds in kept(tmp_path)] == [(at, 2) for at in range(3000)]


def test_a_torn_file_is_continued(redaction, tmp_path):
    (tmp_path / "traces.jsonl").write_text('{"format": 1}\n{"time": 1, "trace": []}\n{"ti')
    with closing(redaction.open_output(tmp_path / "api.log")) as sink:
        sink.write(b"".join(b"api-1  | " + line for line in JAVA.splitlines(keepends=True)), 2)
    assert kept(tmp_path) == [(1, []), (2, ["java.lang.IllegalStateException"])]


def test_a_secret_of_a_row_is_no_type(redaction, tmp_path):
    with closing(redaction.open_output(tmp_path / "api.log")) as sink:
        redaction.redact(Row(0, path=b"/?token=Zqhushhush"))
        sink.write(traceback_of(Bug(1, "Zqhushhush: denied"), "/home/Zq/app").encode(), 1)
    assert len(kept(tmp_path)) == 1
    assert "Zq" not in (tmp_path / "traces.jsonl").read_text()


def test_a_followed_log_reaches_the_run_only_as_traces(tmp_path):
    log, run = tmp_path / "server.log", tmp_path / "run"
    log.touch()
    with Api() as api, recording(api.url, run, "--redact", "--server-log", log) as proxy:
        proxy.call("/echo")
        log.write_bytes(JAVA + CAUSE)
        wait_for(lambda: kept(run / "logs"))
        proxy.call("/echo")
        proxy.stop()
    assert [path.name for path in (run / "logs").iterdir()] == ["traces.jsonl"]
    errors = rows("sql", run, "select description, message from logged_errors")
    assert errors == [{"description": "IOException at Disk.read (Disk.java:9)", "message": None}]
