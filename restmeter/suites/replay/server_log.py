"""Follows the API's log file, and reads errors out of it."""

import re
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from restmeter.errors import RestmeterError
from restmeter.faults.application import Application
from restmeter.faults.traces import Frame, Trace, find_records
from restmeter.faults.traces.lines import LEVELS
from restmeter.ingest.server_logs.margins import COLOURS
from restmeter.proxy_addons.api_output import SERVER_LOG, OutputSink, TimedLog, WholeLines
from restmeter.proxy_addons.file_follower import FileFollower, check_followable, is_log_of_run
from restmeter.proxy_addons.folder import RecordingError, open_output

_ERRORS = "ERROR|SEVERE|FATAL|CRITICAL"
_LEVEL = re.compile(
    rf"(?:^|[\s\[|])({LEVELS})(?=[\s\]:|]|$)"
    rf'|(?i:(?:(?<![?&\w])(?:level|levelname|severity)"?\s*[=:]\s*"?|\[(?=\w+\])|^(?=\w+:))({LEVELS})\b)'
)
_MOST_BYTES = 4 << 20  # of one test's text
_LONGEST_WAIT_S = 2.0  # for a log that never falls quiet
_LAST_QUIET_S = 0.2


class Finding(NamedTuple):
    """An error in a log or in an answer, with its stack and the API's own frame if known."""

    error: str
    stack: str | None = None
    frame: Frame | None = None


class ServerLog:
    """Reads what is added to the API's log, from now until close().

    It follows the file even if that is rotated or truncated.
    """

    def __init__(self, path: Path) -> None:
        try:
            check_followable(path)
        except RecordingError as error:
            raise RestmeterError(str(error)) from None
        self._path = path
        self._arrived: deque[tuple[bytes, float]] = deque()
        self._copy: OutputSink | None = None
        self._lines: WholeLines | None = None
        self._follower = FileFollower(path, lambda data, at: self._arrived.append((data, at)))

    def keep_in(self, run: Path, mask: Callable[[bytes], bytes]) -> None:
        """Copy what arrives into a run folder, through `mask`, unless it is written there anyway.

        Lines get their times as they arrive. They are masked and written only when they are read,
        since a line about a login may come before `mask` knows its token.
        """
        if not is_log_of_run(self._path, run):
            self._copy = _MaskedLog(open_output(TimedLog, run / SERVER_LOG), mask)
            self._lines = WholeLines(self._copy)

    def read(self, quiet_s: float, patience_s: float = 0) -> str:
        """The new text, once none has come for `quiet_s`. Waits `patience_s` more for an error."""
        data, found = b"", False
        began = changed = time.monotonic()
        while True:
            now = time.monotonic()
            if more := self._read_new_bytes():
                data, changed = (data + more)[:_MOST_BYTES], now
                found = found or bool(patience_s and _has_stack(data))
            is_quiet = now - changed >= quiet_s and data[-1:] in (b"", b"\n")
            is_over = now - began >= quiet_s + patience_s + _LONGEST_WAIT_S
            if is_over or (is_quiet and (found or now - began >= patience_s)):
                return data.decode(errors="replace")
            time.sleep(0.005)

    def close(self) -> None:
        self._follower.close(_LAST_QUIET_S if self._copy else 0)
        self._read_new_bytes()
        if self._copy and self._lines:
            self._lines.flush()
            self._copy.close()

    def _read_new_bytes(self) -> bytes:
        self._follower.catch_up()
        pieces = [self._arrived.popleft() for _ in range(len(self._arrived))]
        if self._lines:
            for data, at in pieces:
                self._lines.add(data, at)
        return b"".join(data for data, _ in pieces)


class _MaskedLog(NamedTuple):
    """A sink that takes secrets out of the lines before another keeps them."""

    sink: OutputSink
    mask: Callable[[bytes], bytes]

    def write(self, data: bytes, at: float) -> None:
        self.sink.write(self.mask(data), at)

    def close(self) -> None:
        self.sink.close()


def find_error(log: str) -> Finding | None:
    """The first exception in the text, else its first line at the level of an error."""
    text = COLOURS.sub("", log)
    if found := find_stack(text):
        return found
    for line in text.splitlines():
        level = _LEVEL.search(line[:2000])  # only the first is the line's; others are quoted
        if level and (level[1] or level[2]).upper() in _ERRORS.split("|"):
            return Finding(line.strip())
    return None


def find_stack(text: str) -> Finding | None:
    """The first stack trace that has a frame of the API's own code, else the first of all."""
    records = find_records("\n" + text.replace("\r\n", "\n"))
    found = [finding_of(record.trace) for record in records]
    return next((finding for finding in found if finding.frame), found[0] if found else None)


def finding_of(trace: Trace) -> Finding:
    """A trace's root exception, its frames from there outwards, and the API's own among them."""
    error = ": ".join(filter(None, (trace.root.kind, trace.root.message))) or "an exception"
    stack = "\n".join(map(str, trace.frames_from_root()))
    return Finding(error, stack or None, Application().innermost_frame(trace))


def _has_stack(data: bytes) -> bool:
    return find_stack(data.decode(errors="replace")) is not None
