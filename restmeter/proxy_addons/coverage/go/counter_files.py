"""Reads what a Go program writes to GOCOVERDIR, in the format of Go 1.20 and later.

`go tool covdata` reads it too, but an API's image has no Go. Go's own source describes the format,
in internal/coverage/defs.go.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

_META = struct.Struct("<4sIQQ16s16x")  # mark, version, length, packages, hash
_PACKAGE = struct.Struct("<16x16s8xI")  # hash, functions
_COUNTERS = struct.Struct("<4sI16sB7xQII")  # mark, version, meta's hash, flavour; then a segment's
_VARIABLE_LENGTH = 2


class Block(NamedTuple):
    """Statements that run together, as a line of a cover profile names them."""

    file: str
    start_line: int
    start_column: int
    end_line: int
    end_column: int
    statements: int


class Meta:
    """A `covmeta` file: the blocks of one binary, by package and function. Raises ValueError."""

    def __init__(self, data: bytes) -> None:
        self.packages: list[list[list[Block]]] = []
        self.package_hashes: list[bytes] = []
        try:
            mark, version, _, count, self.hash = _META.unpack_from(data)
            _check_format(mark, b"\0cvm", version)
            for start in struct.unpack_from(f"<{count}Q", data, _META.size):
                self._read_package(data, start)
        except (struct.error, IndexError) as error:
            raise ValueError(f"Go's list of blocks is cut short: {error}") from None

    def hits(self, package: int, function: int, counters: list[int]) -> Iterator[Block]:
        """The blocks of a function that ran. Raises ValueError if it has no such counters."""
        functions = self.packages[package] if package < len(self.packages) else []
        if function >= len(functions) or len(counters) != len(functions[function]):
            raise ValueError("Go's counters do not fit its list of blocks")
        return (block for block, count in zip(functions[function], counters) if count)

    def _read_package(self, data: bytes, start: int) -> None:
        digest, count = _PACKAGE.unpack_from(data, start)
        offsets = struct.unpack_from(f"<{count}I", data, start + _PACKAGE.size)
        table = _Numbers(data, start + _PACKAGE.size + 4 * count)
        texts = [table.text() for _ in range(table.next())]
        functions = []
        for offset in offsets:
            numbers = _Numbers(data, start + offset)
            blocks, _, file = numbers.take(3)
            functions.append([Block(texts[file], *numbers.take(5)) for _ in range(blocks)])
        self.packages.append(functions)
        self.package_hashes.append(digest)


def read_counters(data: bytes, metas: dict[bytes, Meta]) -> set[Block]:
    """The blocks that a `covcounters` file says ran. Raises ValueError."""
    try:
        mark, version, meta, flavour, functions, texts, arguments = _COUNTERS.unpack_from(data)
        _check_format(mark, b"\0cwm", version if flavour == _VARIABLE_LENGTH else 0)
        numbers = _Numbers(data, (_COUNTERS.size + texts + arguments + 3) // 4 * 4)
        hits: set[Block] = set()
        for _ in range(functions):
            count, package, function = numbers.take(3)
            hits.update(metas[meta].hits(package, function, numbers.take(count)))
        return hits
    except (struct.error, LookupError) as error:
        raise ValueError(f"Go's counters cannot be read: {error!r}") from None


def _check_format(mark: bytes, expected: bytes, version: int) -> None:
    if mark != expected or version != 1:
        raise ValueError("this Go writes its coverage in a format that restmeter does not know")


class _Numbers:
    """Reads unsigned LEB128 numbers, one after another."""

    def __init__(self, data: bytes, at: int) -> None:
        self._data, self._at = data, at

    def next(self) -> int:
        value = shift = 0
        while True:
            byte, self._at = self._data[self._at], self._at + 1
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return value

    def take(self, count: int) -> list[int]:
        return [self.next() for _ in range(count)]

    def text(self) -> str:
        size = self.next()
        self._at += size
        return self._data[self._at - size : self._at].decode(errors="replace")
