"""Adds up V8's counters, which start from zero each time that they are read.

V8 lists a block of a function only where its count differs from that of the code around it, and
joins neighbours of one count. So two readings cut a function differently, and their sum has to be
cut as V8 would have cut it.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence


class FunctionCounts:
    """How often each stretch of one function has run, over all readings."""

    def __init__(self, start: int, end: int) -> None:
        self.has_blocks = False  # V8 has none for a function that was never called
        self._start, self._end, self._calls = start, end, 0
        self._cuts, self._counts = [start, end], [0]  # a count for each stretch between two cuts
        self._seen: set[tuple[int, int]] = set()
        self._blocks: set[tuple[int, int]] = set()  # any two are apart, or one is inside the other

    def add(self, ranges: Sequence[Sequence[int]]) -> None:
        """Add a reading: start, end and count of the function, then of its blocks, outer first."""
        for start, end, _ in ranges[1:]:
            if (start, end) not in self._seen:
                self._seen.add((start, end))
                self._cut_at(start)
                self._cut_at(end)
                self._add_block(start, end)
        self._calls += ranges[0][2]
        added = [ranges[0][2]] * len(self._counts)
        for start, end, count in ranges[1:]:
            first, last = bisect_left(self._cuts, start), bisect_left(self._cuts, end)
            added[first:last] = [count] * len(added[first:last])
        self._counts = [old + new for old, new in zip(self._counts, added)]

    def ranges(self) -> list[list[int]]:
        """The sum, as one reading of the whole time would have listed it."""
        listed = [[self._start, self._end, self._calls]]
        around = listed[:]
        for start, end in sorted(self._blocks):
            while len(around) > 1 and around[-1][1] <= start:
                around.pop()
            count = self._counts[min(bisect_left(self._cuts, start), len(self._counts) - 1)]
            if count == around[-1][2]:
                continue
            if listed[-1][1:] == [start, count] and self._is_sibling(listed, around):
                listed[-1][1] = end
            else:
                listed.append([start, end, count])
            around.append(listed[-1])
        return listed

    @staticmethod
    def _is_sibling(listed: list[list[int]], around: list[list[int]]) -> bool:
        """Whether the last listed block lies directly inside the innermost open one."""
        start, end, _ = listed[-1]
        outer = next((each for each in listed[-2::-1] if each[0] <= start and end <= each[1]), None)
        return outer is around[-1]

    def _cut_at(self, offset: int) -> None:
        at = bisect_right(self._cuts, offset)
        if 0 < at < len(self._cuts) and self._cuts[at - 1] != offset:
            self._cuts.insert(at, offset)
            self._counts.insert(at, self._counts[at - 1])

    def _add_block(self, start: int, end: int) -> None:
        """Ranges that start together, or that overlap, are rows of neighbours and come apart."""
        waiting = [(start, end)]
        while waiting:
            start, end = block = waiting.pop()
            if start >= end or block in self._blocks:
                continue
            for other in self._blocks:
                (first, first_end), (second, second_end) = sorted((block, other))
                if first == second or second < first_end < second_end:
                    self._blocks.remove(other)
                    waiting += [(first, second), (second, first_end), (first_end, second_end)]
                    break
            else:
                self._blocks.add(block)
