"""Follows a log file that the API writes, and notes when each part of it appeared."""

from __future__ import annotations

import os
import stat
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from io import FileIO
from pathlib import Path

from .api_output import API_LOG, SERVER_LOG, TIMES_SUFFIX
from .folder import RecordingError

_POLL_S = 0.002
_READ_BYTES = 1 << 16
_READS_AT_ONCE = 256  # so that a flood cannot hold up whoever catches up
_TAIL_BYTES = 256
_LONGEST_WAIT_S = 2.0  # for a log that never falls quiet


def check_followable(path: Path, may_be_missing: bool = False) -> None:
    """Refuse a --server-log that is no readable file."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            kind = "a folder" if path.is_dir() else "not a plain file"
            raise RecordingError(f"--server-log is {path}, which is {kind}. Name the API's log.")
        FileIO(path).close()
    except FileNotFoundError:
        if not may_be_missing:
            raise RecordingError(
                f"--server-log is {path}, which does not exist. "
                "Start the API first, or correct the path."
            ) from None
    except OSError as error:
        raise RecordingError(
            f"cannot read {path}: {error.strerror}. Give --server-log a file that you may read."
        ) from None


def is_log_of_run(path: Path, run: Path) -> bool:
    """Whether `path` is, or would be, one of the logs that a recording writes into `run`."""
    names = [log + suffix for log in (API_LOG, SERVER_LOG) for suffix in ("", TIMES_SUFFIX)]
    for own in map(run.joinpath, names):
        with suppress(OSError):
            if os.path.realpath(path) == os.path.realpath(own) or path.samefile(own):
                return True
    return False


class FileFollower:
    """Passes on what is added to a file, with its time, from now until `close`.

    It polls on a thread of its own. The file may be rotated or truncated, or not exist yet.
    """

    def __init__(self, path: Path, take: Callable[[bytes, float], object]) -> None:
        """`take` gets bytes as they are found, which need not end a line. Calls never overlap."""
        self._path, self._take = path, take
        self.problem: str | None = None  # why the file could not be opened, if it never was
        self._lock = threading.Lock()
        self._file: FileIO | None = None
        self._position, self._tail = 0, b""  # the tail is what came before the position
        self._is_closed = False
        self._changed_at = time.monotonic()
        self._open(at_end=True)
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    def catch_up(self) -> None:
        """Pass on what the file holds by now, without waiting for the next poll."""
        with self._lock, suppress(OSError):  # between a rotation's two steps, there is no file
            if self._is_closed:
                return
            self._read_on()
            if self._is_replaced():
                self._read_on()
                self._open(at_end=False)
                self._read_on()

    def close(self, quiet_s: float = 0) -> None:
        """Take the rest, once nothing has been added for `quiet_s`."""
        began = time.monotonic()
        latest = began + _LONGEST_WAIT_S
        while time.monotonic() < min(max(began, self._changed_at) + quiet_s, latest):
            time.sleep(_POLL_S)
        self.catch_up()
        with self._lock:
            self._is_closed = True
            if self._file:
                self._file.close()
        self._thread.join()

    def _poll(self) -> None:
        while not self._is_closed:
            time.sleep(_POLL_S)
            self.catch_up()

    def _is_replaced(self) -> bool:
        """Whether the path names another file. Until that has content, the old one is in use."""
        named = self._path.stat()
        if self._file is None:
            return stat.S_ISREG(named.st_mode)
        is_in_use = stat.S_ISREG(named.st_mode) and named.st_size > 0
        return is_in_use and not os.path.samestat(named, self._identity)

    def _open(self, *, at_end: bool) -> None:
        try:
            file = FileIO(self._path)
        except OSError as error:
            self.problem = None if self._file else error.strerror
            return
        if self._file:
            self._file.close()
        self._file, self._identity, self.problem = file, os.fstat(file.fileno()), None
        file.seek(max(0, self._identity.st_size - _TAIL_BYTES) if at_end else 0)
        self._tail = file.read(_TAIL_BYTES) if at_end else b""
        self._position = file.tell()

    def _read_on(self) -> None:
        for _ in range(_READS_AT_ONCE):
            if self._file is None:
                return
            known = len(self._tail)
            self._file.seek(self._position - known)
            data = self._file.read(known + _READ_BYTES)
            at = time.time()
            if not data.startswith(self._tail):  # truncated, and perhaps grown again
                self._position, self._tail = 0, b""
                continue
            if len(data) == known:
                return
            self._position += len(data) - known
            # A writer that does not append leaves a hole of zeros at the start of a truncated file.
            new = data[known:] if known else data.lstrip(b"\0")
            self._tail = data[-_TAIL_BYTES:] if new else b""
            self._changed_at = time.monotonic()
            if new:
                self._take(new, at)
