"""Keeps the API's output in a log, and beside it the time at which each piece arrived.

docs/recording.md describes the `.times` format.
"""

from __future__ import annotations

import logging
import threading
import zlib
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path
from typing import Protocol

API_LOG, SERVER_LOG = "logs/api.log", "logs/server.log"  # in a run folder
TIMES_SUFFIX = ".times"
TIMES_HEADER = "restmeter-times 1"
LONGEST_HELD_LINE = 4 << 20  # bytes; a longer line is passed on in parts


class OutputSink(Protocol):
    """Takes the API's output in whole lines, until `close`.

    Only the last bytes of a stream, and the parts of an overlong line, come without a line end.
    """

    def write(self, data: bytes, at: float) -> None:
        """Take lines that arrived at `at`, in epoch seconds."""

    def close(self) -> None:
        """Nothing more will come."""


class TimedLog:
    """Appends to a log and to its `.times`, from any thread, until `close`.

    Opening raises OSError, which is BlockingIOError if another TimedLog has the file. Writing
    raises nothing: what a full disk does not take is left out, and the times stay true to the rest.
    """

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._line_count = 0
        self._open_line = _LineChecksum()
        path.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as files:
            self._log = files.enter_context(FileIO(path, "a+"))
            _keep_other_writers_out(self._log)
            self._log.seek(0)
            while earlier := self._log.read(1 << 20):
                self._count_lines(earlier)
            self._times = files.enter_context(FileIO(f"{path}{TIMES_SUFFIX}", "a"))
            self._times_size = _sound_size(Path(f"{path}{TIMES_SUFFIX}"), self._line_count)
            self._times.truncate(self._times_size)
            self._files = files.pop_all()
        self._add_to_times("")

    def write(self, data: bytes, at: float | None) -> None:
        """Append a piece that arrived at `at`, if known. One without a line end gets no time."""
        with self._lock:
            if not self._log.closed:
                checksum = self._count_lines(data[: _write_what_fits(self._log, data)])
                if checksum is not None and at is not None:
                    self._add_to_times(f"{self._line_count} {checksum} {at:.6f}\n")

    def close(self) -> None:
        with self._lock, suppress(OSError):
            self._files.close()

    def _count_lines(self, data: bytes) -> int | None:
        """Note bytes that are in the log. Returns the checksum of the last line that they end."""
        end, checksum = data.rfind(b"\n"), None
        if end >= 0:
            self._line_count += data.count(b"\n")
            start = data.rfind(b"\n", 0, end) + 1
            line = _LineChecksum() if start else self._open_line
            line.add(data[start:end])
            checksum, self._open_line = line.value, _LineChecksum()
        self._open_line.add(data[end + 1 :])
        return checksum

    def _add_to_times(self, entry: str) -> None:
        """Append all of an entry or none of it, after the header if that is still missing."""
        data = (entry if self._times_size else f"{TIMES_HEADER}\n{entry}").encode()
        if _write_what_fits(self._times, data) == len(data):
            self._times_size += len(data)
        else:
            with suppress(OSError):
                self._times.truncate(self._times_size)


class WholeLines:
    """Holds back the unfinished line of one stream, so that streams never mix inside a line."""

    def __init__(self, sink: OutputSink) -> None:
        self._sink, self._held, self._held_at = sink, bytearray(), 0.0
        self._has_failed = False

    def add(self, data: bytes, at: float) -> None:
        if end := data.rfind(b"\n") + 1:
            self._held += data[:end]
            self._held_at = at
            self.flush()
        if end < len(data):
            self._held += data[end:]
            self._held_at = at
            if len(self._held) >= LONGEST_HELD_LINE:
                self.flush()

    def flush(self) -> None:
        """Pass on what is held, as at the end of the stream."""
        if self._held:
            data, self._held = bytes(self._held), bytearray()
            try:
                self._sink.write(data, self._held_at)
            except Exception as error:  # the stream must still be read, or the API would block
                if not self._has_failed:
                    logging.getLogger("restmeter").warning(
                        "some of the API's output is not kept: %s.", type(error).__name__
                    )
                self._has_failed = True


class _LineChecksum:
    """The CRC-32 of one line that may come in parts, without the CRs at its end."""

    def __init__(self) -> None:
        self.value = self._with_returns = 0

    def add(self, part: bytes) -> None:
        text = part.rstrip(b"\r")
        if text:
            self.value = self._with_returns = zlib.crc32(text, self._with_returns)
        self._with_returns = zlib.crc32(part[len(text) :], self._with_returns)


def _keep_other_writers_out(log: FileIO) -> None:
    """Lock the log, since a second writer would make both count its lines wrongly."""
    try:
        import fcntl

        fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except (ImportError, OSError):  # a system or a disk without locks
        pass


def _sound_size(times: Path, line_count: int) -> int:
    """How many bytes of an earlier `.times` are whole entries for lines that the log still has."""
    with times.open("rb") as file:
        if file.readline(100) != f"{TIMES_HEADER}\n".encode():
            return 0
        size = file.tell()
        while (entry := file.readline(100)).endswith(b"\n"):
            number = entry.partition(b" ")[0]
            if not number.isdigit() or int(number) > line_count:
                break
            size += len(entry)
    return size


def _write_what_fits(file: FileIO, data: bytes) -> int:
    written = 0
    with suppress(OSError):
        while written < len(data):
            written += file.write(data[written:])
    return written
