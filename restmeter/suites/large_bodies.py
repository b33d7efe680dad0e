"""Lets a run's calls be held together, although their bodies would not fit in memory."""

import tempfile
import weakref
from collections.abc import Callable
from itertools import islice
from typing import IO, Any

from restmeter.errors import warn

_LARGE_BYTES = 16 << 10
_HELD_BYTES = 16 << 20  # of large request bodies; parsed, they take several times as much
_BULKY_CHARS = 64 << 10
_KEPT_CHARS, _KEPT_ITEMS, _KEPT_FIELDS = 1000, 10, 200


class LargeBodies:
    """Sets aside the large bodies of one reading of calls. It lasts as long as any of those."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._request_bytes = 0

    def response(self, body: bytes | None) -> bytes | Callable[[], bytes] | None:
        """A small body itself. A large one goes to disk, and this is what reads it back."""
        if body is None or len(body) <= _LARGE_BYTES:
            return body
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it outlasts this call)
            weakref.finalize(self, self._file.close)
        start, size = self._file.seek(0, 2), self._file.write(body)
        return lambda: self._read(start, size)

    def request(self, body: Any, size: int) -> Any:
        """A parsed body of `size` bytes. Once many large ones are held, the others are abridged."""
        if not is_large(size):
            return body
        self._request_bytes += size
        if self._request_bytes <= _HELD_BYTES:
            return body
        warn(
            "there are over %d MB of large request bodies. Of the later ones, only the first "
            "%d characters of each text and %d items of each list are used.",
            *(_HELD_BYTES >> 20, _KEPT_CHARS, _KEPT_ITEMS),
        )
        return _abridged(body)

    def _read(self, start: int, size: int) -> bytes:
        assert self._file
        self._file.seek(start)
        return self._file.read(size)


def is_large(size: int) -> bool:
    """Whether a body of so many bytes is one to set aside."""
    return size > _LARGE_BYTES


def is_bulky(value: Any) -> bool:
    """Whether a body, or a value of one, is too large to be written into test after test."""
    return len(str(value)) > _BULKY_CHARS


def _abridged(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _abridged(inner) for name, inner in islice(value.items(), _KEPT_FIELDS)}
    if isinstance(value, list):
        return [_abridged(inner) for inner in value[:_KEPT_ITEMS]]
    return value[:_KEPT_CHARS] if isinstance(value, str) else value
