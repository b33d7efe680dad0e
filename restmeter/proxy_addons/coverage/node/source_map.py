"""Reads a source map (ECMA-426), to find the original of a stretch of generated code."""

from __future__ import annotations

import base64
import json
import os
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from .text import Text

_COMMENT = re.compile(
    r"/[/*][#@] ?sourceMappingURL=([^\s'\"`*]+)\s*(?:\*/)?[ \t\r]*$", re.MULTILINE
)
_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_VALUES = {digit: value for value, digit in enumerate(_DIGITS)}
_LINE_END = 1 << 40  # a column beyond any


class Position(NamedTuple):
    """A place in an original file. All three are counted from 0."""

    source: int
    line: int
    column: int


class SourceMap:
    """The map of one generated file, whose folder is `folder`."""

    def __init__(self, document: dict[str, Any], folder: Path) -> None:
        self._mappings: str = document["mappings"]
        root = document.get("sourceRoot") or ""
        self.paths = [_original_path(root, name or "", folder) for name in document["sources"]]
        self._contents = dict(enumerate(document.get("sourcesContent") or ()))

    @classmethod
    def of(cls, path: Path, content: str) -> SourceMap | None:
        """The map that a generated file names, if it does and that can be read."""
        if "sourceMappingURL=" not in content or not (urls := _COMMENT.findall(content)):
            return None
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            kind, _, data = urls[-1].partition(",")
            if not kind.startswith("data:"):
                path = path.parent / unquote(urls[-1])
                return cls(json.loads(path.read_bytes()), path.parent)
            text = base64.b64decode(data) if kind.endswith("base64") else unquote(data)
            return cls(json.loads(text), path.parent)
        return None

    def content_of(self, source: int) -> str | None:
        """An original's text, from the map or else from the disk."""
        if isinstance(content := self._contents.get(source), str):
            return content
        return read_source(self.paths[source])

    def locate(self, generated: Text, start: int, end: int) -> tuple[Position, Position] | None:
        """Where a stretch begins and ends in the original, by the rules that c8 has for that."""
        if not (lines := generated.touched(start - 1, end)):
            return None
        first = self._original(lines[0], max(0, start - generated.starts[lines[0]]))
        last = self._original(lines[-1], max(1, end - generated.starts[lines[-1]] - 1))
        if not first or not last or first.source != last.source:
            return None
        # A mapping has only a start. It ends where the next one of its original line begins.
        columns = self._columns[last.source, last.line]
        after = bisect_right(columns, last.column)
        return first, last._replace(column=columns[after] if columns[after:] else _LINE_END)

    def _original(self, line: int, column: int) -> Position | None:
        """The mapping at or before a column, or else the one after it."""
        if line >= len(self._lines) or not self._lines[line][0]:
            return None
        columns, positions = self._lines[line]
        at = bisect_left(columns, column)
        before = at if columns[at : at + 1] == [column] else at - 1
        found = positions[before] if before >= 0 else None
        found = found or (positions[at] if at < len(columns) else None)
        # Some compilers map the middle of a line to an earlier line than its start.
        at_start = positions[0] if columns[0] == 0 else None
        return at_start if at_start and (not found or at_start.line > found.line) else found

    @cached_property
    def _lines(self) -> list[tuple[list[int], list[Position | None]]]:
        """For each generated line, its mappings' columns in order, and where they lead."""
        lines, place = [], Position(0, 0, 0)
        for text in self._mappings.split(";"):
            column, entries = 0, []
            for segment in filter(None, text.split(",")):
                step, *moves = _numbers(segment)
                column += step
                if len(moves) >= 3:
                    place = Position(*(old + move for old, move in zip(place, moves)))
                entries.append((column, place if len(moves) >= 3 else None))
            entries.sort(key=lambda entry: entry[0])
            lines.append(([entry[0] for entry in entries], [entry[1] for entry in entries]))
        return lines

    @cached_property
    def _columns(self) -> dict[tuple[int, int], list[int]]:
        """For each source and original line, the columns that something maps to."""
        columns = defaultdict(set)
        for _, positions in self._lines:
            for source, line, column in filter(None, positions):
                columns[source, line].add(column)
        return {key: sorted(each) for key, each in columns.items()}


def read_source(path: Path) -> str | None:
    try:
        return path.read_bytes().decode(errors="replace")
    except (OSError, ValueError):
        return None


def _original_path(root: str, name: str, folder: Path) -> Path:
    if name.startswith("file://"):
        return Path(unquote(name[len("file://") :]))
    if bundled := re.match(r"webpack://[^/]*/(.*)", name):  # from where webpack was started
        places = (parent / bundled[1] for parent in (folder, *folder.parents))
        return next(filter(os.path.exists, places), folder / bundled[1]).resolve()
    return (folder / root.replace("file://", "") / name).resolve()


def _numbers(segment: str) -> Iterator[int]:
    """The signed numbers of a segment in base-64 VLQ."""
    value = shift = 0
    for digit in segment:
        bits = _VALUES.get(digit, 0)
        value, shift = value | (bits & 31) << shift, shift + 5
        if bits < 32:
            yield -(value >> 1) if value & 1 else value >> 1
            value = shift = 0
