"""Raises the process's limit of open files, and keeps a few of them back for the log."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_RESERVED = 16
_WANTED = (1 << 16, 10240)  # macOS says that it has no hard limit, and may refuse the first
_ceiling = 0  # the most that the system allows; 0 until the limit has been raised


def raise_limit() -> int:
    """Raise the limit as far as the system allows, less the reserve, and return it.

    Processes that are started afterwards inherit it, so start the API first.
    """
    import resource  # here, so that runs can be read on systems that lack it

    global _ceiling
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return _WANTED[0]
    _ceiling = soft
    for wanted in _WANTED:
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        with suppress(ValueError, OSError):
            _set_limit(max(allowed, soft))
            _ceiling = max(allowed, soft)
            break
    _set_limit(_ceiling - _RESERVED)
    return _ceiling - _RESERVED


def count_open() -> int:
    """How many files the process has open."""
    try:
        return len(os.listdir("/dev/fd"))  # noqa: PTH208
    except OSError:
        return 32


@contextmanager
def reserve() -> Iterator[None]:
    """Let the block open files even if connections have taken all the others.

    Only for the event loop's thread, and without an `await`, or connections would take these too.
    """
    if not _ceiling:
        yield
        return
    _set_limit(_ceiling)
    try:
        yield
    finally:
        _set_limit(_ceiling - _RESERVED)


def _set_limit(soft: int) -> None:
    import resource

    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
