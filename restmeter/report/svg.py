"""Draws a plot for a page, in the colours of its light or dark theme."""

from collections.abc import Iterable, Iterator
from html import escape

from restmeter.report.drawing import themed
from restmeter.report.shapes import (
    EDGE,
    FONT_SIZE,
    GRID,
    SOFT_INK,
    TITLE_SIZE,
    Area,
    Axis,
    Dots,
    Line,
    Mark,
    Plot,
    Point,
)

_POINTS_AN_INCH = 72
_TICK, _THIN = 3.5, 0.8
_LINE_HEIGHT, _CAPITAL_HEIGHT = 1.2 * FONT_SIZE, 0.75 * FONT_SIZE


def inline_svg(plot: Plot) -> str:
    """The plot as an element. It has no ids, which would repeat from figure to figure."""
    sheet = _Sheet(plot)
    width, height = (f"{size * _POINTS_AN_INCH:.6g}" for size in (plot.width, plot.height))
    elements = [
        *sheet.axes(),
        *map(sheet.mark, plot.marks),
        _text(plot.title, sheet.left, sheet.top - 6, f"font-size:{TITLE_SIZE}px"),
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
        f'viewBox="0 0 {width} {height}" style="font:{FONT_SIZE}px \'DejaVu Sans\',sans-serif;'
        f'stroke-linejoin:round">{" ".join(elements)}</svg>'
    )


class _Sheet:
    """Places one plot's values in SVG's units, which count down from the top."""

    def __init__(self, plot: Plot) -> None:
        left, bottom, width, height = (inches * _POINTS_AN_INCH for inches in plot.frame)
        self.left, self.bottom = left, plot.height * _POINTS_AN_INCH - bottom
        self.right, self.top = self.left + width, self.bottom - height
        self._x, self._y = plot.x, plot.y

    def axes(self) -> Iterator[str]:
        """The grid, the edges, and the ticks with their labels."""
        left, right, top, bottom = self.left, self.right, self.top, self.bottom
        xs = [(_between(left, right, self._x, at), label) for at, label in self._x.ticks]
        ys = [(_between(bottom, top, self._y, at), label) for at, label in self._y.ticks]
        grid = [[(x, bottom), (x, top)] for x, _ in xs if self._x.has_grid]
        grid += [[(left, y), (right, y)] for y, _ in ys if self._y.has_grid]
        ticks = [[(x, bottom), (x, bottom + _TICK)] for x, _ in xs]
        ticks += [[(left, y), (left - _TICK, y)] for y, _ in ys]
        edges = [[(left, top), (left, bottom), (right, bottom)]]
        for lines, colour in ((grid, GRID), (ticks, SOFT_INK), (edges, EDGE)):
            yield _path(lines, f"fill:none;stroke:{themed(colour)};stroke-width:{_THIN}")
        soft, below = f"fill:{themed(SOFT_INK)}", bottom + 2 * _TICK + _CAPITAL_HEIGHT
        for x, label in xs:
            yield _text(label, x, below, f"{soft};text-anchor:middle")
        for y, label in ys:
            parts = label.split("\n")
            first = y + (_CAPITAL_HEIGHT - _LINE_HEIGHT * (len(parts) - 1)) / 2
            for number, part in enumerate(parts):
                place = left - 2 * _TICK, first + number * _LINE_HEIGHT
                yield _text(part, *place, f"{soft};text-anchor:end")
        if self._x.label:
            yield _text(self._x.label, (left + right) / 2, below + 12.5, "text-anchor:middle")

    def mark(self, mark: Mark) -> str:
        points = [
            (
                _between(self.left, self.right, self._x, x),
                _between(self.bottom, self.top, self._y, y),
            )
            for x, y in mark.points
        ]
        match mark:
            case Line(_, (colour, dashes), width, is_blunt):
                style = f"fill:none;stroke:{themed(colour)};stroke-width:{width}"
                if dashes:
                    style += ";stroke-dasharray:" + ",".join(f"{d * width:g}" for d in dashes)
                elif not is_blunt:
                    style += ";stroke-linecap:square"
                return _path([points], style)
            case Area(_, colour, opacity, edge_width):
                fill = f"fill:{themed(colour)};fill-opacity:{opacity}"
                edge = f"stroke:{themed(colour)};stroke-width:{edge_width}"
                return _path([[*points, points[0]]], f"{fill};{edge}")
            case Dots(_, colour, diameter):  # a line of no length, with round ends, is a dot
                style = f"stroke:{themed(colour)};stroke-width:{diameter};stroke-linecap:round"
                return _path([[point, point] for point in points], style)
        raise TypeError(mark)


def _between(start: float, end: float, axis: Axis, value: float) -> float:
    return start + (end - start) * (value - axis.start) / (axis.end - axis.start)


def _path(lines: Iterable[Iterable[Point]], style: str) -> str:
    data = "".join("M" + "L".join(f"{x:.2f} {y:.2f}" for x, y in line) for line in lines)
    return f'<path d="{data}" style="{style}"/>'


def _text(text: str, x: float, y: float, style: str) -> str:
    return f'<text x="{x:.2f}" y="{y:.2f}" style="{style}">{escape(text, quote=False)}</text>'
