"""Runs the SQL box's queries, each in a process of its own that can be ended at a limit."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import pyarrow as pa

from restmeter.errors import RestmeterError

_SCRIPT = Path(__file__).with_name("sql_process.py")
_PASSED_ON = ("SYSTEMROOT", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "HOME", "LD_LIBRARY_PATH")
_WATCH_S = 0.01
_AT_ONCE = 2
_ELSEWHERE = "`restmeter sql` has no such limit."


class Limits(NamedTuple):
    """What one query may use."""

    seconds: float = 30
    memory_bytes: int = 1 << 30
    result_bytes: int = 200 << 20


class _Process:
    """One process with the files for its output. It waits for a single query."""

    def __init__(self) -> None:
        self.rows, self.errors = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self.popen = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", _SCRIPT],
            stdin=subprocess.PIPE,
            stdout=self.rows,
            stderr=self.errors,
            env={name: os.environ[name] for name in _PASSED_ON if name in os.environ},
            start_new_session=True,  # or Ctrl-C would have it print a trace
        )

    def close(self) -> None:
        self.popen.kill()
        with suppress(OSError), self.popen, self.rows, self.errors:
            pass


class SqlBox:
    """Lives as long as the server, and keeps one process ready, since starting takes a while."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._ready: _Process | None = _Process()
        self._is_closed = False
        self._lock, self._turns = threading.Lock(), threading.Semaphore(_AT_ONCE)

    def close(self) -> None:
        self._is_closed = True
        if process := self._take_ready():
            process.close()

    def ask(self, study: Path, variables: Mapping[str, object], query: str, most: int) -> pa.Table:
        """The first `most` rows of a query that only reads."""
        task = {"study": str(study), "variables": variables, "query": query, "most_rows": most}
        # DuckDB's own limit gives the better message, but does not count all that it allocates.
        task["memory_bytes"] = self.limits.memory_bytes * 3 // 4
        task["result_bytes"] = self.limits.result_bytes
        with self._turns:
            process = self._take_ready() or _Process()
            try:
                return self._answer(process, json.dumps(task).encode() + b"\n")
            finally:
                process.close()
                self._get_ready()

    def _get_ready(self) -> None:
        with self._lock:
            if not (self._ready or self._is_closed):
                self._ready = _Process()

    def _take_ready(self) -> _Process | None:
        with self._lock:
            process, self._ready = self._ready, None
        return process

    def _answer(self, process: _Process, task: bytes) -> pa.Table:
        assert process.popen.stdin
        with suppress(OSError, psutil.Error):  # it has ended, and its output says why
            process.popen.stdin.write(task)
            process.popen.stdin.flush()
            self._watch(process)
        if process.popen.wait():
            process.errors.seek(0)
            message = process.errors.read(4000).decode(errors="replace").strip()
            if "Out of Memory Error" in message[:100]:
                raise self._too_much_memory()
            raise RestmeterError(message or "The query's process ended without an answer.")
        if process.rows.seek(0, os.SEEK_END) > self.limits.result_bytes:
            size = f"{self.limits.result_bytes >> 20} MB"
            raise RestmeterError(f"The result is larger than {size}. {_ELSEWHERE}")
        process.rows.seek(0)
        return pa.ipc.open_stream(process.rows.read()).read_all()

    def _watch(self, process: _Process) -> None:
        deadline, usage = time.monotonic() + self.limits.seconds, psutil.Process(process.popen.pid)
        while process.popen.poll() is None:
            if usage.memory_info().rss > self.limits.memory_bytes:
                raise self._too_much_memory()
            if time.monotonic() > deadline:
                raise RestmeterError(
                    f"The query was stopped after {self.limits.seconds:g} seconds. {_ELSEWHERE}"
                )
            time.sleep(_WATCH_S)

    def _too_much_memory(self) -> RestmeterError:
        size = f"{self.limits.memory_bytes >> 20:,} MB"
        return RestmeterError(f"The query was stopped at {size} of memory. {_ELSEWHERE}")
