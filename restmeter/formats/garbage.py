"""Spares work on many rows most of Python's searches for circular garbage."""

import gc

_NEW_OBJECTS = 50_000  # between two searches, in place of Python's own 700


def collect_rarely() -> None:
    """Only for a process of our own, and one that ends with its work."""
    gc.set_threshold(_NEW_OBJECTS)
