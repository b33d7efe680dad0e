"""Keeps the traces in an API's output as it arrives, while the output itself stays off the disk."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from restmeter.faults.traces import Trace, find_records
from restmeter.ingest.server_logs import trace_file
from restmeter.ingest.server_logs.margins import without_margins

# A server logs an error before it answers, and a request's secrets are known only after that.
HOLD_S = 1.0
_TICK_S = 0.2
_MOST_WAITING = 32 << 20  # bytes
_MOST_SEARCHED = 2 << 20  # of new bytes at once
_LONGEST_TRACE = 4 << 20
_CONTEXT_LINES = 250  # a message may have many lines before the first frame


class TraceAppender:
    """One run's `traces.jsonl`, which it starts or continues. Several threads may write to it."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(0)
            # A recorder that was killed may have left half a line.
            size = sum(len(line) for line in file if line.endswith(b"\n"))
            file.truncate(size)
            if not size:
                file.write(trace_file.first_line().encode())

    def write(self, entries: list[str], replacing: str = "") -> None:
        """Append all of the entries or none, and take out a recent one that they complete."""
        with self._lock, self._path.open("r+b", buffering=0) as file:
            start, kept = file.seek(0, 2), b""
            if old := replacing.encode():
                first = file.seek(max(0, start - len(old) - _LONGEST_TRACE))
                before, found, after = file.readall().rpartition(old)
                if found:
                    start, kept = first + len(before), after
            data = kept + "".join(entries).encode()
            file.truncate(file.seek(start))
            if file.write(data) != len(data):
                file.truncate(start)
                raise OSError("the disk is full")


class _Written(NamedTuple):
    """The latest trace that was written, of which more may come."""

    trace: Trace
    entry: str
    last_line: int  # among the lines that are still held


class TraceSink:
    """An OutputSink that writes only traces. Its own thread looks for them, until `close`."""

    def __init__(self, file: TraceAppender, redact: Callable[[Trace], Trace]) -> None:
        self._file, self._redact = file, redact
        self._lock = threading.Lock()
        self._waiting: deque[tuple[bytes, float, float]] = deque()  # with its time, and when due
        self._waiting_bytes = 0
        self._lines: list[str] = []
        self._times: list[float] = []
        self._written: _Written | None = None
        self._has_warned = False
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="traces", daemon=True)
        self._thread.start()

    def write(self, data: bytes, at: float) -> None:
        with self._lock:
            if self._waiting_bytes < _MOST_WAITING:
                self._waiting.append((data, at, time.monotonic() + HOLD_S))
                self._waiting_bytes += len(data) + 200  # and what an entry costs
                return
        self._warn("the output comes too fast")

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _work(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._closing.wait(_TICK_S)
            while self._take_due(everything=is_last):
                try:
                    self._search()
                except Exception as error:  # its message might quote the output
                    self._lines, self._times, self._written = [], [], None
                    self._warn(type(error).__name__)

    def _take_due(self, *, everything: bool) -> bool:
        pieces, size, now = [], 0, time.monotonic()
        with self._lock:
            while self._waiting and size < _MOST_SEARCHED:
                if self._waiting[0][2] > now and not everything:
                    break
                pieces.append(self._waiting.popleft())
                size += len(pieces[-1][0]) + 200
            self._waiting_bytes -= size
        for data, at, _ in pieces:
            lines = data.decode(errors="replace").removesuffix("\n").split("\n")
            self._lines += lines
            self._times += [at] * len(lines)
        return bool(pieces)

    def _search(self) -> None:
        """Write each new trace at once. One that turns out to go on is written again, whole."""
        text, _ = without_margins("\n".join(["", *self._lines, ""]))
        earlier, entries, outdated = self._written, [], ""
        line = counted = keep_from = 0
        for record in find_records(text):
            line, counted = line + text.count("\n", counted, record.start), record.start
            first = line - 1
            is_again = earlier is not None and first <= earlier.last_line
            if earlier and is_again and record.trace == earlier.trace:
                entry = earlier.entry
            else:
                outdated = earlier.entry if earlier and is_again else outdated
                at = self._times[first]
                entries.append(
                    entry := trace_file.error_line(self._redact(record.trace).to_json(), time=at)
                )
            last = first + text.count("\n", record.start, record.end)
            self._written, keep_from = _Written(record.trace, entry, last), first
        if entries:
            self._file.write(entries, outdated)
        self._forget_lines(keep_from)

    def _forget_lines(self, start: int) -> None:
        """Hold only the latest trace, which begins at `start`, or what may begin the next one."""
        written, floor = self._written, len(self._lines) - _CONTEXT_LINES
        if not written or written.last_line < floor:
            start, written = max(0, floor), None
        if sum(map(len, self._lines[start:])) > _LONGEST_TRACE:
            start, written = len(self._lines), None
        del self._lines[:start], self._times[:start]
        self._written = written and written._replace(last_line=written.last_line - start)

    def _warn(self, why: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            logging.getLogger("restmeter").warning(
                "some of the API's traces are not kept: %s.", why
            )
