"""Tells the lines of a JVM's single requests, from dumps that reset its counters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..runtime import Ran
from .agent import HEADER, class_name
from .renderer import Covered, Renderer


class Tracer:
    """Analyses the classes in one recording's dumps, each pattern of probes only once."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._covered: dict[bytes, Covered | None] = {}
        self._foreign: set[bytes] = set()  # checksums of classes that do not count
        self._branches: dict[tuple[str, int], dict[str, int]] = defaultdict(dict)  # by class
        self._methods: set[tuple[str, int, str]] = set()

    def trace(self, blocks: Iterable[bytes], grown: Iterable[bytes]) -> Ran:
        """`blocks` are the classes of a dump, and `grown` those of the sum that it added to."""
        lines: dict[str, set[int]] = defaultdict(set)
        for block in blocks:
            if covered := self._analyse(block):
                lines[covered.file].update(covered.branches)
        return Ran(lines, [unit for block in grown for unit in self._gains(block)])

    def _analyse(self, block: bytes) -> Covered | None:
        if (checksum := block[1:9]) in self._foreign:
            return None
        if block not in self._covered:
            self._covered[block] = self._renderer.covered(HEADER + block)
        if not (covered := self._covered[block]):
            self._foreign.add(checksum)
        return covered

    def _gains(self, block: bytes) -> Iterator[tuple[str, str, int, str]]:
        """A line's branches have no names in JaCoCo's XML, so the n-th to be covered is n."""
        if not (covered := self._analyse(block)):
            return
        for line, count in covered.branches.items():
            by_class = self._branches[covered.file, line]
            before = sum(by_class.values())
            by_class[class_name(block)] = count
            for number in range(before, sum(by_class.values())):
                yield "BRANCH", covered.file, line, str(number + 1)
        for line, name in covered.methods:
            if (covered.file, line, name) not in self._methods:
                self._methods.add((covered.file, line, name))
                yield "METHOD", covered.file, line, name
