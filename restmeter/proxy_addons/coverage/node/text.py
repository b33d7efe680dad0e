"""The lines of a JavaScript or TypeScript text, in V8's offsets."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from functools import cached_property

_IGNORE = re.compile(
    r"/\* (?:[cv]8|node:coverage) ignore next(?: (?P<count>\d+))?"
    r"|/\* (?:[cv]8 ignore|node:coverage) (?P<switch>start|stop|disable|enable)"
)


class Text:
    """Where each line starts and ends, in UTF-16 units. Lines are numbered from 0 here."""

    def __init__(self, content: str) -> None:
        self.content = content
        lines = content.rstrip().split("\n")
        self.starts: list[int] = []
        self.ends: list[int] = []  # without the line break
        at = 0
        for line in lines:
            size = len(line.encode("utf-16-le", "surrogatepass")) // 2
            self.starts.append(at)
            self.ends.append(at + size - line.endswith("\r"))
            at += size + 1
        self.ignored = _ignored_lines(lines) if _IGNORE.search(content) else set()

    @cached_property
    def by_offset(self) -> str:
        """The content with one character for each offset."""
        return re.sub("[\U00010000-\U0010ffff]", "__", self.content)

    def touched(self, start: int, end: int) -> range:
        """The lines that have a character from `start` on, and begin by `end`."""
        return range(bisect_right(self.ends, start), bisect_right(self.starts, end))

    def spanned(self, start: int, end: int) -> range:
        """Those of them that lie wholly between the two offsets."""
        first = max(bisect_left(self.starts, start), self.touched(start, end).start)
        return range(first, bisect_right(self.ends, end))

    def offset(self, line: int, column: int) -> int:
        """The offset of a position, or the nearest before it that the text has."""
        if line >= len(self.starts):
            return self.ends[-1]
        return min(self.starts[line] + column, self.ends[line])


def _ignored_lines(lines: list[str]) -> set[int]:
    """The lines that a comment such as `/* c8 ignore next */` has count as covered."""
    ignored, is_off = set(), False
    for number, line in enumerate(lines):
        found = _IGNORE.search(line)
        if found or is_off:
            ignored.add(number)
        if found and found["switch"]:
            is_off = found["switch"] in ("start", "disable")
        elif found and not re.search(r"\w", line[: found.start()]):
            ignored.update(range(number, min(len(lines), number + 1 + int(found["count"] or 1))))
    return ignored
