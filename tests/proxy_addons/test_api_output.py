"""The API's log and its `.times`, and the reading of a child's pipes into them."""

import os
import subprocess
import sys
import zlib
from contextlib import closing

import pytest
from proxy_harness import timed_lines, wait_for

from restmeter.proxy_addons.api_output import LONGEST_HELD_LINE, TimedLog, WholeLines
from restmeter.proxy_addons.output_pipes import PipeReader

HEADER = "restmeter-times 1\n"


def entry(count, line, at):
    return f"{count} {zlib.crc32(line)} {at}.000000\n"


def pipe():
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb", buffering=0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "api.log"


def test_each_piece_gets_its_line_count_checksum_and_time(path):
    pieces = [b"a\nb\r\n", b"\n", b"\xff\rx\n", b"no end"]
    with closing(TimedLog(path)) as log:
        for at, piece in enumerate(pieces):
            log.write(piece, at)
    assert path.read_bytes() == b"".join(pieces)
    entries = entry(2, b"b", 0) + entry(3, b"", 1) + entry(4, b"\xff\rx", 2)
    assert path.with_name("api.log.times").read_text() == HEADER + entries


FIRST = HEADER + entry(1, b"a", 1)


@pytest.mark.parametrize(
    ("earlier", "times", "expected"),
    [
        pytest.param(b"a\n", FIRST, FIRST + entry(2, b"new", 9), id="an earlier recording"),
        pytest.param(b"a\nb\n", None, HEADER + entry(3, b"new", 9), id="no times"),
        pytest.param(b"a\nb\r", FIRST, FIRST + entry(2, b"b\rnew", 9), id="an unfinished line"),
        pytest.param(b"a\nb\n", FIRST + "2 19", FIRST + entry(3, b"new", 9), id="a cut entry"),
        pytest.param(b"", FIRST, HEADER + entry(1, b"new", 9), id="a log that was emptied"),
        pytest.param(b"a\n", "restm", HEADER + entry(2, b"new", 9), id="a cut header"),
    ],
)
def test_a_log_is_continued(path, earlier, times, expected):
    path.write_bytes(earlier)
    if times:
        path.with_name("api.log.times").write_text(times)
    with closing(TimedLog(path)) as log:
        log.write(b"new\n", 9)
    assert path.read_bytes() == earlier + b"new\n"
    assert path.with_name("api.log.times").read_text() == expected


def test_a_second_writer_is_refused(path):
    with closing(TimedLog(path)), pytest.raises(BlockingIOError):
        TimedLog(path)


def test_times_stay_true_to_what_a_full_disk_took(path):
    program = """
import pathlib, resource, sys
from restmeter.proxy_addons.api_output import TimedLog
log, (_, most) = TimedLog(pathlib.Path(sys.argv[1])), resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (50, most))
for at in range(9):
    log.write(b"1234567\\n", at)
resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
log.write(b"room again\\n", 99)
"""
    subprocess.run([sys.executable, "-c", program, path], check=True)
    assert timed_lines(path)[-1] == (b"12room again", 99)


def test_an_endless_line_is_not_held(path):
    with closing(TimedLog(path)) as log:
        lines = WholeLines(log)
        lines.add(b"x" * LONGEST_HELD_LINE, 1)
        assert path.stat().st_size == LONGEST_HELD_LINE
        lines.add(b"y\n", 2)
    assert [at for _, at in timed_lines(path)] == [2]


def test_a_failing_sink_is_reported_once_and_still_fed(caplog):
    class Failing(list):
        def write(self, data, at):
            self.append(data)
            raise ValueError(data)

    lines = WholeLines(sink := Failing())
    lines.add(b"a\n", 1)
    lines.add(b"b\n", 2)
    assert sink == [b"a\n", b"b\n"]
    assert caplog.messages == ["some of the API's output is not kept: ValueError."]


def test_two_pipes_do_not_mix_inside_a_line(path):
    (out, to_out), (err, to_err) = pipe(), pipe()
    with closing(TimedLog(path)) as log, closing(PipeReader({out: log, err: log})), to_out, to_err:
        to_out.write(b"one\nha")
        wait_for(lambda: path.read_bytes() == b"one\n")
        to_err.write(b"error\n")
        wait_for(lambda: b"error" in path.read_bytes())
        to_out.write(b"lf\nlast")
    assert path.read_bytes() == b"one\nerror\nhalf\nlast"
    assert len(timed_lines(path)) == 3


def test_a_stalled_terminal_delays_nothing_and_misses_nothing(path):
    (out, to_out), (terminal, to_terminal) = pipe(), pipe()
    output = b"a line\n" * 100_000
    with closing(TimedLog(path)) as log, terminal, to_terminal:
        reader = PipeReader({out: log}, {out: to_terminal.fileno()})
        with closing(reader), to_out:
            to_out.write(output)
            wait_for(lambda: path.stat().st_size == len(output))
            assert terminal.read(len(output)) == output


def test_the_rest_is_kept_though_a_daemon_holds_the_pipe(path):
    out, to_out = pipe()
    with to_out, closing(TimedLog(path)) as log, closing(PipeReader({out: log})):
        to_out.write(b"last words")
    assert path.read_bytes() == b"last words"
