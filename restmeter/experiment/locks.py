"""Keeps a second runner out of a results folder."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from restmeter.errors import RestmeterError


@contextmanager
def sole_runner(results: Path) -> Iterator[None]:
    """Hold the lock of a results folder while the block lasts, or say who has it.

    The system releases the lock with its process, so none is left by a kill or a reboot.
    """
    try:
        import fcntl
    except ImportError:
        raise RestmeterError("experiments need Linux or macOS. On Windows, use WSL.") from None
    try:
        results.mkdir(parents=True, exist_ok=True)
        file = (results / ".runner.lock").open("a+b", buffering=0)
    except OSError as error:
        raise _unusable_folder_error(results, error) from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            file.truncate(0)
            file.write(f"process {os.getpid()} on {socket.gethostname()}".encode())
        except BlockingIOError:
            file.seek(0)
            holder = file.read(200).decode(errors="replace") or "just starting"
            raise RestmeterError(
                f"another `restmeter run` ({holder}) is working in {results}. Wait for it or stop "
                "it, and run this again. To see what is left, add --dry-run."
            ) from None
        except OSError as error:
            raise _unusable_folder_error(results, error) from None
        yield


def _unusable_folder_error(results: Path, error: OSError) -> RestmeterError:
    return RestmeterError(
        f"cannot use {results} for results: {error.strerror}. Choose a folder that is writable, "
        "has room and supports file locks."
    )
