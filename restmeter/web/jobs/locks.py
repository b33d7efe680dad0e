"""The locks by which all processes agree on whether a job is running.

The system releases a lock with its last process, so none is left by a kill or a reboot.
"""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from restmeter.errors import RestmeterError

try:
    import fcntl
except ImportError:
    HAS_LOCKS = False
else:
    HAS_LOCKS = True


class Holder(NamedTuple):
    """The execution that is running, and where."""

    id: str
    group: int | None  # of its processes. None if they are not known to be on this machine


class JobLock:
    """One job's lock, which its supervisor and the supervisor's child hold while they live.

    All else is done inside `turn`, so that a look at the lock is never taken for a running job.
    """

    def __init__(self, root: Path, job: str) -> None:
        self._folder = root / "locks" / job
        self._path = self._folder / "running"

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keep other threads and processes from this job, for a moment."""
        if not HAS_LOCKS:
            yield
            return
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / "turn").open("ab") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                try:
                    yield
                finally:
                    release(file.fileno())
        except OSError as error:
            raise unusable_folder_error(self._folder, error) from None

    def take(self, execution_id: str) -> BinaryIO:
        """The locked file, for a supervisor to inherit. There must be no `holder`."""
        file = self._path.open("a+b", buffering=0)
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        file.truncate(0)
        file.write(f"{execution_id}\n{socket.gethostname()}\n".encode())
        return file

    def name_group(self, group: int) -> None:
        """Say which process group has the lock. While it does, no other can get that number."""
        with self._path.open("a") as file:
            file.write(str(group))

    def holder(self) -> Holder | None:
        if not (HAS_LOCKS and self._path.exists()):
            return None
        with self._path.open(errors="replace") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                execution_id, host, group, *_ = [*file.read().split("\n"), "", ""]
                is_here = host == socket.gethostname() and group.isdecimal() and int(group) > 1
                return Holder(execution_id, int(group) if is_here else None)
            release(file.fileno())
        return None

    def claim(self, due: str) -> bool:
        """Whether nobody has yet seen to this time of the schedule."""
        path = self._folder / "due"
        if path.exists() and path.read_bytes() == due.encode():
            return False
        path.write_text(due)
        return True


def release(descriptor: int) -> None:
    """Unlock at once. Closing would not, while a process that was just forked has the file too."""
    fcntl.flock(descriptor, fcntl.LOCK_UN)


def unusable_folder_error(folder: os.PathLike[str], error: OSError) -> RestmeterError:
    return RestmeterError(
        f"cannot use {error.filename or folder} for jobs: {error.strerror}. Keep the settings file "
        "in a folder that is writable, has room and supports file locks."
    )
