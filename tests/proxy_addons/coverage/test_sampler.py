import json
import re
import shutil
import socket
import threading
import time

import pytest
import tiny_jvm
from tiny_jvm import covered, free_port, running

from restmeter.proxy_addons.coverage.jvm import agent
from restmeter.proxy_addons.coverage.jvm.runtime import Jvm
from restmeter.proxy_addons.coverage.runtime import Coverage
from restmeter.proxy_addons.coverage.sampler import CoverageSampler

SOLD, REFUSED, LOOKED = 11, 12, 16  # lines of the program
# A session "s", then the class "A" with nine probes. Their last byte looks like the reply's end.
REPLY = (
    b"\x01\xc0\xc0\x10\x07\x10\x00\x01s" + bytes(16) + b"\x11" + bytes(8) + b"\x00\x01A\x09\x01  "
)


def sampler_for(run, port, classes, answered=lambda: 0, interval_s=3600):
    cli_jar = tiny_jvm.jars()[1] if classes else None
    coverage = Coverage(interval_s, classes, cli_jar=cli_jar, agent=("127.0.0.1", port))
    sampler = CoverageSampler(run, Jvm(coverage), coverage, answered)
    sampler.start({})
    return sampler


def lines(run):
    path = run / "code-coverage/dumps.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def dump_of(reply):
    def answer():
        with server.accept()[0] as connection:
            connection.makefile("rb").read()
            connection.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer).start()
        return agent.dump(server.getsockname(), 60)


def test_only_a_whole_reply_is_a_dump():
    assert dump_of(REPLY).data == REPLY[:-1]
    for length in range(len(REPLY)):
        with pytest.raises(ConnectionError):
            dump_of(REPLY[:length])
    with pytest.raises(ValueError, match="not a JaCoCo agent"):
        dump_of(b"HTTP/1.1 400 Bad Request\r\n\r\n")


def test_an_agent_that_never_came_is_reported(tmp_path, caplog):
    sampler = sampler_for(tmp_path, free_port(), [])
    sampler.running()
    sampler.done()
    assert "No code coverage was recorded" in caplog.text
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_every_dump_is_noted_and_changed_ones_are_rendered(tmp_path, classes, monkeypatch, caplog):
    port, orders, run = free_port(), [], tmp_path / "a rün"
    sampler = sampler_for(run, port, [classes], lambda: len(orders))
    for session in (["buy 1", "buy 2", "buy 3", "buy 0"], ["look"]):
        monkeypatch.delenv("JAVA_TOOL_OPTIONS", raising=False)
        sampler.sample_now()  # while no agent is up
        with running(classes, port) as order:
            monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-javaagent:not-for-the-renderer.jar")
            for text in session:
                order(text)
                orders.append(text)
                sampler.sample_now()
    sampler.done()
    monkeypatch.delenv("JAVA_TOOL_OPTIONS")

    folder, noted = run / "code-coverage", [line for line in lines(run) if "stem" in line]
    assert [line["problem"] for line in lines(run) if line not in noted] == ["coverage-reset"]
    stems = [line["stem"] for line in noted]
    assert [line["requests"] for line in noted] == [1, 2, 3, 4, 5]
    assert stems[1] == stems[2]
    assert re.fullmatch(r"jacoco_\d{4}-\d\d-\d\dT\d\d\.\d\d\.\d\d\.\d{3}", stems[0])
    files = {f"{stem}.{suffix}" for stem in stems for suffix in ("exec", "xml.gz")}
    assert {path.name for path in folder.iterdir()} == {"dumps.jsonl", *files}
    reports = [folder / f"{stem}.xml.gz" for stem in stems]
    reached = [covered(report) & {SOLD, REFUSED, LOOKED} for report in reports]
    assert reached == [{SOLD}, {SOLD}, {SOLD}, {SOLD, REFUSED}, {SOLD, REFUSED, LOOKED}]
    dump = shutil.copy(folder / f"{stems[3]}.exec", tmp_path)
    expected = tiny_jvm.cli_report(dump, classes, tmp_path / "cli.xml")
    assert tiny_jvm.content(reports[3]) == tiny_jvm.content(expected)
    assert "WARNING" not in caplog.text


@pytest.mark.slow
def test_it_waits_for_the_agent_and_keeps_dumps_without_classes(tmp_path, classes, caplog):
    port, answered = free_port(), []
    sampler = sampler_for(tmp_path, port, [], lambda: len(answered), interval_s=0.05)
    sampler.running()
    with running(classes, port):
        deadline = time.monotonic() + 120
        while len(lines(tmp_path)) < 3 and time.monotonic() < deadline:
            time.sleep(0.02)
    sampler.sample_now()  # waits out a dump that was under way
    answered.append("after the JVM's end")
    sampler.done()
    assert len(lines(tmp_path)) >= 3
    assert {path.suffix for path in (tmp_path / "code-coverage").iterdir()} == {".exec", ".jsonl"}
    assert caplog.text.count(f"restmeter render {tmp_path} --classes") == 1
    assert "leaves out the last 1 of the requests" in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "cause"), [("", "such as shop.Till"), ("shop/Shelf.class", "none of them ran")]
)
def test_other_classes_are_reported_once(tmp_path, classes, other_build, caplog, given, cause):
    port = free_port()
    sampler = sampler_for(tmp_path, port, [other_build / given])
    with running(classes, port) as order:
        order("buy 1")
        sampler.sample_now()
        order("buy 0")
        sampler.done()
    (problem,) = [line for line in lines(tmp_path) if "problem" in line]
    assert problem["problem"] == "class-mismatch"
    assert cause in problem["message"]
    assert [r.message for r in caplog.records if r.levelname == "WARNING"] == [problem["message"]]
