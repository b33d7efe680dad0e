"""Temporary folders that do not outlast a killed process for good.

Each is locked for as long as its process lives, since the system drops a lock however that ends.
Whoever makes the next one deletes those beside it that are this user's and have no lock.
"""

import os
import shutil
import socket
import sys
import tempfile
import weakref
import zlib
from contextlib import suppress
from pathlib import Path

_open_folders: "weakref.WeakSet[ScratchFolder]" = weakref.WeakSet()


class ScratchFolder:
    """A new folder, in `parent` or else among the system's temporary files.

    It lasts until `close`, the end of its `with` block, or the loss of the last reference to it.
    """

    def __init__(self, parent: Path | None = None) -> None:
        place = parent or Path(tempfile.gettempdir())
        sweep(place)
        while True:
            self.path = Path(tempfile.mkdtemp(prefix="." * bool(parent) + _prefix(), dir=place))
            try:
                lock = _lock(self.path)
            except (BlockingIOError, FileNotFoundError):  # another sweep took it for a dead one's
                continue
            except OSError:  # no locks here, and so no sweeps either
                lock = None
            break
        self.close = weakref.finalize(self, _delete, self.path, lock)
        _open_folders.add(self)

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.close()


def sweep(place: Path) -> None:
    """Delete the scratch folders that this user's dead processes have left in a folder."""
    prefix = _prefix()
    with suppress(OSError):
        for name in os.listdir(place):  # noqa: PTH208 (there may be very many)
            if name.removeprefix(".").startswith(prefix):
                with suppress(OSError):
                    _delete(place / name, _lock(place / name))


def delete_open_folders() -> None:
    """Delete this process's scratch folders, as it is about to be ended."""
    for folder in list(_open_folders):
        folder.close()


def _prefix() -> str:
    # With the machine in it, since a shared disk may not show one machine's locks to another.
    return f"restmeter-scratch-{zlib.crc32(os.fsencode(socket.gethostname())):08x}-"


def _lock(path: Path) -> int:
    """A descriptor that holds the lock of a folder of this user's. OSError if there can be none."""
    if sys.platform == "win32":
        raise OSError("folders have no locks")
    import fcntl

    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        status = os.fstat(descriptor)
        if status.st_uid != os.geteuid():
            raise PermissionError(path)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if not os.path.samestat(status, path.lstat()):
            raise FileNotFoundError(path)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _delete(path: Path, lock: int | None) -> None:
    shutil.rmtree(path, ignore_errors=True)
    if lock is not None:
        os.close(lock)
