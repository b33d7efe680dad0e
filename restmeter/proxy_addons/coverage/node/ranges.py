"""Adds up V8's counters, which start from zero each time that they are read.

V8 lists a block of a function only where its count differs from that of the code around it, and
joins neighbours of one count. So two readings cut a function differently. The count of each
character adds up exactly. The blocks are then put together as V8 would have listed them.
"""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

_TOKEN = re.compile(
    r"""//.*|/\*[\s\S]*?\*/|(["'`])(?:\\[\s\S]|(?!\1)[^\\])*\1|(?P<open>[({[])|(?P<close>[)}\]])"""
)
_OPERAND = re.compile(r"\s*(?:\?|\|\||&&)")
_ELSE = re.compile(r"\s*else\b")


class FunctionCounts:
    """How often each stretch of one function has run, over all readings.

    `source` is the script's text, with one character for each of V8's offsets.
    """

    def __init__(self, source: str, start: int, end: int) -> None:
        self.has_blocks = False  # V8 has none for a function that was never called
        self._source, self._start, self._end, self._calls = source, start, end, 0
        self._cuts, self._counts = [start, end], [0]  # a count for each stretch between two cuts
        self._seen: set[tuple[int, int]] = set()
        self._nested: set[tuple[int, int]] = set()  # an inner block's start, and its outer's end
        self._blocks: list[tuple[int, int]] | None = None

    def add(self, ranges: Sequence[Sequence[int]]) -> None:
        """Add a reading: start, end and count of the function, then of its blocks, outer first."""
        ends: list[int] = []
        for start, end, _ in ranges[1:]:
            ends = [each for each in ends if each > start]
            if ends and (start, ends[-1]) not in self._nested:
                self._nested.add((start, ends[-1]))
                self._blocks = None
            ends.append(end)
            if (start, end) not in self._seen:
                self._seen.add((start, end))
                self._cut_at(start)
                self._cut_at(end)
                self._blocks = None
        self._calls += ranges[0][2]
        added = [ranges[0][2]] * len(self._counts)
        for start, end, count in ranges[1:]:
            first, last = bisect_left(self._cuts, start), bisect_left(self._cuts, end)
            added[first:last] = [count] * len(added[first:last])
        self._counts = [old + new for old, new in zip(self._counts, added)]

    def ranges(self) -> list[list[int]]:
        """The sum, as one reading of the whole time would have listed it."""
        if self._blocks is None:
            self._blocks = self._find_blocks()
        listed = [[self._start, self._end, self._calls]]
        around, parent_of_last = listed[:], listed[0]
        for start, end in self._blocks:
            while len(around) > 1 and around[-1][1] <= start:
                around.pop()
            count = self._counts[min(bisect_left(self._cuts, start), len(self._counts) - 1)]
            if count == around[-1][2]:
                continue
            if listed[-1][1:] == [start, count] and parent_of_last is around[-1]:
                listed[-1][1] = end
            else:
                listed.append([start, end, count])
            parent_of_last = around[-1]
            around.append(listed[-1])
        return listed

    def _cut_at(self, offset: int) -> None:
        at = bisect_right(self._cuts, offset)
        if 0 < at < len(self._cuts) and self._cuts[at - 1] != offset:
            self._cuts.insert(at, offset)
            self._counts.insert(at, self._counts[at - 1])

    def _find_blocks(self) -> list[tuple[int, int]]:
        """The single blocks, in order. Any two are apart, or one lies inside the other."""
        blocks: set[tuple[int, int]] = set()
        waiting = sorted(part for each in self._seen for part in self._neighbours_in(*each))
        while waiting:
            start, end = block = waiting.pop()
            if start >= end or block in blocks:
                continue
            for other in blocks:  # two that start together, or that overlap, are rows as well
                (first, first_end), (second, second_end) = sorted((block, other))
                if first == second or second < first_end < second_end:
                    blocks.remove(other)
                    waiting += [(first, second), (second, first_end), (first_end, second_end)]
                    break
            else:
                blocks.add(block)
        return sorted(blocks)

    def _neighbours_in(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """A listed range may be a row of blocks, which meet at the cuts outside any bracket."""
        depth, at, own_start = 0, start, start
        for cut in self._cuts[bisect_right(self._cuts, start) : bisect_left(self._cuts, end)]:
            for token in _TOKEN.finditer(self._source, at, cut):
                depth += bool(token["open"]) - bool(token["close"])
            at = cut
            if depth <= 0 and not self._is_inner(own_start, cut, end):
                yield own_start, cut
                own_start, depth = cut, 0
        yield own_start, end

    def _is_inner(self, start: int, cut: int, end: int) -> bool:
        """Whether the block from `start` goes on past a cut, though no bracket says so."""
        if (start, cut) in self._seen:
            return False
        is_chain = _ELSE.match(self._source, start) and (
            _ELSE.match(self._source, cut) or self._source[start:cut].rstrip().endswith(")")
        )
        was_listed_so = (start < inner <= cut < outer <= end for inner, outer in self._nested)
        return bool(is_chain or _OPERAND.match(self._source, cut) or any(was_listed_so))
