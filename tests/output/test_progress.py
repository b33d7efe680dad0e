import os
import sys
import threading
from contextlib import contextmanager

import pyarrow as pa
import pytest

from restmeter.output import progress, write_rows


class Screen:
    """What a terminal shows. Each carriage return starts its line again."""

    def __init__(self, descriptor):
        self.descriptor, self.received = descriptor, ""

    def wait_for(self, text):
        while text not in self.received:
            self.received += os.read(self.descriptor, 4096).decode()

    def lines(self):
        print("end", file=sys.stderr, flush=True)
        self.wait_for("end")
        while not self.received.endswith("\n"):
            self.received += os.read(self.descriptor, 4096).decode()
        lines = []
        for line in self.received.split("\r\n")[:-1]:
            shown = ""
            for part in line.split("\r"):
                shown = part + shown[len(part) :]
            lines.append(shown.rstrip())
        return lines[:-1] if lines[-1] == "end" else lines


@contextmanager
def terminal(quiet_s):
    ours, theirs = os.openpty()
    with os.fdopen(theirs, "w") as stream, pytest.MonkeyPatch.context() as patch:
        patch.setenv("TERM", "xterm")
        for name in ("stdout", "stderr"):
            patch.setattr(sys, name, stream)
        patch.setattr(progress, "_QUIET_S", quiet_s)
        patch.setattr(progress, "_REDRAW_S", 0.005)
        yield Screen(ours)
    os.close(ours)


def test_slow_work_is_counted_on_a_line_that_leaves_no_trace():
    with terminal(quiet_s=0) as screen, progress.working("Measuring"):
        screen.wait_for("Measuring (")
        for number in progress.track(range(2), "Reading runs"):
            with progress.working("Requests") as step:
                step.done = 5000
                screen.wait_for(f"Reading runs: {number} of 2. Requests: 5,000 (")
        write_rows(pa.table({"a": [1]}), "csv", None)
        screen.wait_for("1\r\n")
        with progress.hidden():
            assert screen.lines() == ["a", "1"]


def test_the_line_is_wiped_when_the_work_fails():
    def fail():
        with progress.working("Measuring"):
            runs = progress.track([1, 2], "Reading runs")  # the traceback keeps this alive
            for _ in runs:
                screen.wait_for("0 of 2")
                raise ValueError("no run")

    with terminal(quiet_s=0) as screen:
        with pytest.raises(ValueError, match="no run") as kept:
            fail()
        assert screen.lines() == []
        assert kept.tb


def test_quick_work_and_other_threads_write_nothing():
    def work():
        with progress.working("Measuring"):
            threading.Event().wait(0.05)

    with terminal(quiet_s=600) as screen:
        work()
        screen.lines()
        assert screen.received == "end\r\n"
    with terminal(quiet_s=0) as screen:
        (thread := threading.Thread(target=work)).start()
        thread.join()
        screen.lines()
        assert screen.received == "end\r\n"


def test_a_pipe_gets_no_line(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_S", 0)
    monkeypatch.setattr(progress, "_REDRAW_S", 0.005)
    with progress.working("Measuring"):
        threading.Event().wait(0.05)
    assert capsys.readouterr().err == ""
