"""A cache that is bounded by bytes, since one text may be a million times as long as another."""

from __future__ import annotations

from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")

_ENTRY_BYTES = 200  # what a dict and a few tuples take for each entry
_LARGEST_SHARE = 16  # one entry may not push all the others out


class Recent(Generic[K, V]):
    """Keeps the values that were used lately. When it is full, it forgets the older half."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self.clear()

    def clear(self) -> None:
        self._newer: dict[K, tuple[V, int]] = {}
        self._older: dict[K, tuple[V, int]] = {}
        self._newer_bytes = 0

    def get(self, key: K) -> V | None:
        found = self._newer.get(key)
        if found is None:
            found = self._older.pop(key, None)
            if found is None:
                return None
            self.put(key, *found)
        return found[0]

    def put(self, key: K, value: V, size: int) -> None:
        """`size` is that of the key and the value together, in bytes."""
        if size * _LARGEST_SHARE >= self._most_bytes:
            return
        if self._newer_bytes * 2 > self._most_bytes:
            self._older, self._newer, self._newer_bytes = self._newer, {}, 0
        self._newer[key] = value, size
        self._newer_bytes += size + _ENTRY_BYTES
