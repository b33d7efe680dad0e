"""A plot as plain data, which `svg` draws for a page and `paper_figures` for a paper.

Places are in the units of the plot's axes, the sheet is in inches, and strokes are in points.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from restmeter.report.drawing import ToolStyle

Point = tuple[float, float]

INK, SOFT_INK, GRID, EDGE = "#1f2933", "#4b5563", "#e6e9ed", "#8a929c"
FONT_SIZE, TITLE_SIZE = 8.5, 9.5
_RIGHT, _TOP = 0.2, 0.3


class Line(NamedTuple):
    points: Sequence[Point]
    style: ToolStyle
    width: float = 1.5
    is_blunt: bool = False  # it ends at its last point, and not half its width beyond


class Area(NamedTuple):
    """A polygon in a tint of its colour."""

    points: Sequence[Point]
    colour: str
    opacity: float
    edge_width: float = 0


class Dots(NamedTuple):
    points: Sequence[Point]
    colour: str
    diameter: float


Mark = Line | Area | Dots


class Axis(NamedTuple):
    """One side of a plot. It runs from `start` to `end`, rightwards or upwards."""

    start: float
    end: float
    ticks: Sequence[tuple[float, str]]
    label: str = ""
    has_grid: bool = True


class Plot(NamedTuple):
    """One pair of axes on a sheet, with its marks from the back to the front."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    width: float
    height: float
    left: float  # the margins that hold the labels
    bottom: float

    @property
    def frame(self) -> tuple[float, float, float, float]:
        """The left, bottom, width and height of the axes."""
        width, height = self.width - self.left - _RIGHT, self.height - self.bottom - _TOP
        return self.left, self.bottom, width, height


def round_ticks(start: float, end: float, most: int, *, whole: bool) -> list[float]:
    """The multiples in a span of the least step that cuts it into at most `most` parts.

    A step is 1, 2 or 5 times a power of ten. A smaller one is taken if there would be no two ticks.
    """
    least = (end - start) / most
    power = math.floor(math.log10(least))
    steps = [digit * 10.0**each for each in range(power - 1, power + 2) for digit in (1, 2, 5)]
    ticks: list[float] = []
    first = next(at for at, step in enumerate(steps) if step >= least)
    for step in steps[first::-1]:
        step = max(step, 1) if whole else step
        numbers = range(math.ceil(start / step - 1e-9), math.floor(end / step + 1e-9) + 1)
        if len(ticks := [number * step for number in numbers]) > 1:
            break
    return ticks
