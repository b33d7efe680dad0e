"""A cache for what is made of logged messages, which differ too much in size to go by count."""

from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

_ENTRY_BYTES = 200  # so that the number of small entries is bounded too


class ParseCache(Generic[T]):
    """Remembers values until their sources add up to `most_bytes`, and then starts afresh.

    Unlike the redactor's `Recent`, it keeps the last one whatever its size: that is asked for next.
    """

    def __init__(self, most_bytes: int) -> None:
        self._values: dict[Hashable, T] = {}
        self._most_bytes = self._room = most_bytes
        self.get = self._values.get

    def put(self, key: Hashable, value: T, size: int) -> T:
        """Keep a value that was made of `size` bytes, and return it."""
        if size + _ENTRY_BYTES > self._room:
            self._values.clear()
            self._room = self._most_bytes
        self._room -= size + _ENTRY_BYTES
        self._values[key] = value
        return value
