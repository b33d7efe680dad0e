"""Lines up cells in a given width. rich's tables cut numbers, and are slow on many rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, zip_longest

from restmeter.output.text import width, wrap

GAP = "  "
_NARROWEST_TEXT = 24


@dataclass(frozen=True)
class Strip:
    """One column, ready to print."""

    heading: list[str]
    cells: list[str]
    align_right: bool
    may_wrap: bool

    @cached_property
    def widest(self) -> int:
        return max(map(width, {*self.heading, *self.cells}))

    @property
    def narrowest(self) -> int:
        floor = max(_NARROWEST_TEXT, *map(width, self.heading))
        return min(self.widest, floor) if self.may_wrap else self.widest


def fit_widths(strips: list[Strip], room: int) -> list[int] | None:
    """Column widths within `room`, taken from the widest text first. None if there are none."""
    spare = room - len(GAP) * (len(strips) - 1)
    for cap in range(room, -1, -1):
        widths = [max(strip.narrowest, min(strip.widest, cap)) for strip in strips]
        if sum(widths) <= spare:
            return widths
    return None


def grid_lines(strips: list[Strip], widths: list[int], sections: Strip | None) -> Iterator[str]:
    """The rows under one heading. Each new value of `sections` gets a line above its rows."""

    def line(cells: tuple[str, ...]) -> str:
        padded = []
        for cell, strip, room in zip(cells, strips, widths, strict=True):
            padding = " " * (room - width(cell))
            padded.append(padding + cell if strip.align_right else cell + padding)
        return GAP.join(padded).rstrip()

    height = max(len(strip.heading) for strip in strips)
    headings = ([""] * (height - len(strip.heading)) + strip.heading for strip in strips)
    yield from map(line, zip(*headings, strict=True))
    yield GAP.join("-" * room for room in widths)
    wraps = any(strip.widest > room for strip, room in zip(strips, widths, strict=True))
    rows = enumerate(zip(*(strip.cells for strip in strips), strict=True))
    for section, members in groupby(rows, lambda row: sections and sections.cells[row[0]]):
        if sections:
            yield f"{' '.join(sections.heading)}: {section}"
        for _, cells in members:
            if wraps:
                yield from map(line, zip_longest(*map(wrap, cells, widths), fillvalue=""))
            else:
                yield line(cells)


def record_lines(strips: list[Strip], room: int) -> Iterator[str]:
    """One row after another, each value on a line of its own."""
    labels = [" ".join(strip.heading) for strip in strips]
    margin = min(max(map(width, labels)), room // 3)
    text_room = max(room - margin - len(GAP), _NARROWEST_TEXT)
    for number, cells in enumerate(zip(*(strip.cells for strip in strips), strict=True), 1):
        yield f"-- row {number} ".ljust(min(room, 40), "-")
        for label, strip, cell in zip(labels, strips, cells, strict=True):
            parts = wrap(cell, text_room) if strip.may_wrap else [cell]
            for name, part in zip_longest(wrap(label, max(margin, 1)), parts, fillvalue=""):
                yield f"{name}{' ' * (margin - width(name))}{GAP}{part}".rstrip()
