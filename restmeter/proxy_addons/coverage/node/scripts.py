"""Turns a script's counters into the lines, branches and functions of its source files.

It counts as c8 does: every line of a file is a line, every range that V8 lists is a branch, and
every function that has a name is a method.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .ranges import FunctionCounts
from .source_map import SourceMap
from .text import Text


class Function(NamedTuple):
    """A function as V8 lists it."""

    name: str
    has_blocks: bool
    ranges: Sequence[Sequence[int]]  # start, end and count: its own, then its blocks'


class Original(NamedTuple):
    """A source file that counts."""

    name: str
    text: Text


@dataclass
class FileCoverage:
    """Whether each line, branch and function of a source file ran. Lines count from 0."""

    text: Text
    lines: list[bool]
    branches: dict[tuple[int, str], bool] = field(default_factory=dict)  # by line and name
    functions: dict[tuple[int, str], bool] = field(default_factory=dict)

    @classmethod
    def never_loaded(cls, text: Text) -> FileCoverage:
        """V8 knows nothing of such a file, so it is one function with one branch."""
        lines = [number in text.ignored for number in range(len(text.starts))]
        return cls(text, lines, {(0, "file"): lines[0]}, {(0, "(never loaded)"): lines[0]})

    def absorb(self, other: FileCoverage) -> None:
        """Add what another script ran of the same text."""
        self.lines = [one or two for one, two in zip(self.lines, other.lines)]
        for own, others in ((self.branches, other.branches), (self.functions, other.functions)):
            own.update({key: ran or own.get(key, False) for key, ran in others.items()})

    def as_lcov(self) -> str:
        functions, branches = sorted(self.functions.items()), sorted(self.branches.items())
        return "".join(
            [
                *(f"FN:{n + 1},{name}\nFNDA:{ran:d},{name}\n" for (n, name), ran in functions),
                *(f"DA:{number},{ran:d}\n" for number, ran in enumerate(self.lines, 1)),
                *(f"BRDA:{n + 1},0,{name},{ran:d}\n" for (n, name), ran in branches),
            ]
        )


class Script:
    """One text that V8 compiled, in however many processes, and the sum of its counters.

    `originals` are by their number in the source map. Without a map, number 0 is the script.
    """

    def __init__(
        self, text: Text, source_map: SourceMap | None, originals: Mapping[int, Original]
    ) -> None:
        self.originals = originals
        self._text, self._map = text, source_map
        self._sums: dict[tuple[int, int, str], FunctionCounts] = {}
        self._places: dict[tuple[int, int], tuple[int, int, int] | None] = {}

    def add(self, functions: Iterable[Function]) -> None:
        for name, has_blocks, ranges in functions:
            start, end, _ = ranges[0]
            if (key := (start, -end, name)) not in self._sums:
                self._sums[key] = FunctionCounts(self._text.by_offset, start, end)
            self._sums[key].has_blocks |= has_blocks
            self._sums[key].add(ranges)

    def total(self) -> dict[str, FileCoverage]:
        """What all readings together cover, by file."""
        sums = sorted(self._sums.items())
        functions = (Function(key[2], each.has_blocks, each.ranges()) for key, each in sums)
        return self._apply(functions, is_loaded=True)

    def lines_of(self, functions: Sequence[Function]) -> dict[str, set[int]]:
        """The lines that one reading ran, from 1, with the first of each called function."""
        start, end, count = functions[0].ranges[0]
        files = self._apply(functions, start == 0 and end >= self._text.ends[-1] and count > 0)
        for function in functions:
            start, end, count = function.ranges[0]
            if count and (place := self._place(start, end)):
                name, text = self.originals[place[0]]
                for number in text.touched(*place[1:])[:1]:
                    files[name].lines[number] = True
        return {
            name: {n + 1 for n, ran in enumerate(file.lines) if ran and n not in file.text.ignored}
            for name, file in files.items()
        }

    def _apply(self, functions: Iterable[Function], is_loaded: bool) -> dict[str, FileCoverage]:
        """A line has the count of the innermost range that holds all of it."""
        files = {
            name: FileCoverage(text, [is_loaded] * len(text.starts))
            for name, text in self.originals.values()
        }
        for function in functions:
            for index, (start, end, count) in enumerate(function.ranges):
                if not (place := self._place(start, end)):
                    continue
                file = files[self.originals[place[0]].name]
                if not (touched := file.text.touched(*place[1:])):
                    continue
                line, ran = touched[0], count > 0 or touched[0] in file.text.ignored
                if function.has_blocks:
                    _enter(file.branches, line, f"{place[1]}-{place[2]}", ran)
                if function.name and index == 0:
                    _enter(file.functions, line, re.sub(r"[\s,]+", " ", function.name).strip(), ran)
                for number in file.text.spanned(*place[1:]):
                    file.lines[number] = count > 0
        for file in files.values():
            for number in file.text.ignored:
                file.lines[number] = True
        return files

    def _place(self, start: int, end: int) -> tuple[int, int, int] | None:
        """A range's original, with its offsets there. None if it has none that counts."""
        if (start, end) not in self._places:
            self._places[start, end] = self._find_place(start, min(end, self._text.ends[-1]))
        return self._places[start, end]

    def _find_place(self, start: int, end: int) -> tuple[int, int, int] | None:
        if not self._map:
            return 0, start, end
        found = self._map.locate(self._text, start, end)
        if not found or found[0].source not in self.originals:
            return None
        first, last = found
        text = self.originals[first.source].text
        return first.source, text.offset(*first[1:]), text.offset(*last[1:])


def _enter(units: dict[tuple[int, str], bool], line: int, name: str, ran: bool) -> None:
    name = name or "?"
    while (line, name) in units:
        name += "'"
    units[line, name] = ran
