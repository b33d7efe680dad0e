"""Workers on this machine.

They are loky's: those of `multiprocessing` would run the user's script again as they start.
"""

import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Any

from restmeter.formats.garbage import collect_rarely
from restmeter.ingest.workers import spool
from restmeter.ingest.workers.spool import Task

# Starting workers takes about as long as reading this much.
_WORTHWHILE_BYTES = 64 << 20
# One writer cannot keep up with more, and each takes memory.
_MOST_BY_DEFAULT = 4


class WorkerDied(Exception):
    """A worker ended before its run was read. The run may be sound, so try it again."""


def default_size(tasks: Sequence[Task]) -> int:
    """How many workers to use without `--jobs`. It is 1 where more would not pay."""
    if sum(sorted(task.size for task in tasks)[:-1]) < _WORTHWHILE_BYTES:
        return 1
    from loky import cpu_count  # it knows a container's limits

    return min(int(cpu_count()), _MOST_BY_DEFAULT)


class ProcessPool:
    """Reads runs in other processes during one load. They start on demand and end at `close`."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._executors: dict[bool, Any] = {}

    def submit(self, task: Task, path: Path, *, alone: bool = False) -> Any:
        from loky import ProcessPoolExecutor

        if alone in self._executors:
            try:
                return self._executors[alone].submit(spool.write_spool, task, path)
            except BrokenExecutor:
                self._executors.pop(alone).shutdown(kill_workers=True)
        self._executors[alone] = ProcessPoolExecutor(
            1 if alone else self.size, initializer=_start_worker, initargs=(os.getpid(),)
        )
        return self._executors[alone].submit(spool.write_spool, task, path)

    def collect(self, future: Any, path: Path) -> None:
        try:
            future.result()
        except BrokenExecutor:
            # Its fellows may still be writing, and must be gone before their runs start again.
            for alone, executor in list(self._executors.items()):
                if not _accepts_work(executor):
                    self._executors.pop(alone).shutdown(kill_workers=True)
            raise WorkerDied from None

    def close(self) -> None:
        for executor in self._executors.values():
            executor.shutdown(kill_workers=True)


def _accepts_work(executor: Any) -> bool:
    try:
        executor.submit(int)
    except BrokenExecutor:
        return False
    return True


def _start_worker(parent: int) -> None:
    collect_rarely()
    _exit_with_parent(parent)


def _exit_with_parent(parent: int) -> None:
    """End this worker once its parent is gone, so that a killed ingest leaves none behind."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
