"""Keeps Python from searching a run's calls for garbage over and over while they pile up."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 100_000  # between two searches. The default is 700 before Python 3.13


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Search seldom within the block. That holds for the whole process, so it is for commands."""
    before = gc.get_threshold()
    gc.set_threshold(_NEW_OBJECTS, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)
