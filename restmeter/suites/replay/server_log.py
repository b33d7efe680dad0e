"""Follows the API's log file, and reads errors out of it."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from restmeter.errors import RestmeterError
from restmeter.faults.frames import Frame
from restmeter.faults.traces import find_traces

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_ERRORS = "ERROR|SEVERE|FATAL|CRITICAL"
_LEVELS = rf"{_ERRORS}|WARN|WARNING|NOTICE|INFO|DEBUG|TRACE"
_LEVEL = re.compile(
    rf"(?:^|[\s\[|])({_LEVELS})(?=[\s\]:|]|$)"
    rf'|(?i:(?:(?<![?&\w])(?:level|levelname|severity)"?\s*[=:]\s*"?|\[(?=\w+\])|^(?=\w+:))({_LEVELS})\b)'
)
_TAIL_BYTES = 256
_MOST_BYTES = 4 << 20  # of one test's text
_LONGEST_WAIT_S = 2.0  # for a log that never falls quiet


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
        if not path.is_file():
            raise RestmeterError(
                f"--server-log is {path}, which is not a file. Name the API's log."
            )
        try:
            self._path, self._file = path, FileIO(path)
        except OSError as error:
            raise RestmeterError(f"cannot read {path}: {error.strerror}.") from None
        self._file.seek(max(0, self._file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        self._tail = self._file.readall()[-_TAIL_BYTES:]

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
        self._file.close()

    def _read_new_bytes(self) -> bytes:
        self._file.seek(-len(self._tail), os.SEEK_CUR)
        if self._file.read(len(self._tail)) != self._tail:  # truncated, and perhaps grown again
            self._file.seek(0)
            self._tail = b""
        data = self._file.readall()
        self._tail = (self._tail + data)[-_TAIL_BYTES:]
        with suppress(OSError):  # between a rotation's two steps, there is no file
            if not os.path.samestat(self._path.stat(), os.fstat(self._file.fileno())):
                old, self._file, self._tail = self._file, FileIO(self._path), b""
                with old:
                    data += old.readall()
                data += self._read_new_bytes()
        return data


def find_error(log: str) -> Finding | None:
    """The first exception in the text, else its first line at the level of an error."""
    text = _COLOUR_CODE.sub("", log)
    if found := find_stack(text):
        return found
    for line in text.splitlines():
        level = _LEVEL.search(line[:2000])  # only the first is the line's; others are quoted
        if level and (level[1] or level[2]).upper() in _ERRORS.split("|"):
            return Finding(line.strip())
    return None


def find_stack(text: str) -> Finding | None:
    """The first stack trace that has a frame of the API's own code, else the first of all."""
    traces = list(find_traces(_lines_with_json_strings(text)))
    if not traces:
        return None
    trace = next((trace for trace in traces if trace.own_frame), traces[0])
    error = ": ".join(filter(None, trace.thrown)) or "an exception"
    return Finding(error, "\n".join(map(str, trace.frames)), trace.own_frame)


def _has_stack(data: bytes) -> bool:
    return find_stack(data.decode(errors="replace")) is not None


def _lines_with_json_strings(text: str) -> Iterator[str]:
    """Each line, and the lines within its JSON strings.

    A line of JSON, as structured logs and error pages write it, holds its stack in a string.
    """
    for line in text.splitlines():
        yield line
        if line.startswith("{"):
            for string in re.findall(r'"(?:[^"\\]|\\.)*+"', line):
                with suppress(ValueError):
                    yield from json.loads(string).splitlines() if "\\n" in string else ()
