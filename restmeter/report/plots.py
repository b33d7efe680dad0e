"""Curves, box plots and the critical-difference diagram."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import median, quantiles

from restmeter.queries.registry import SHARES
from restmeter.report.drawing import ToolStyle, axis_label
from restmeter.report.parts import Row
from restmeter.report.shapes import INK, Area, Axis, Dots, Line, Mark, Plot, Point, round_ticks

_WIDTH = 3.4  # inches: one column of a two-column paper
_LETTER_WIDTH = 0.072  # inches that a letter of a label takes
_DOT_HEIGHT = 0.048  # inches from one dot of a stack to the next
_HALF_BOX = 0.3  # of a row


def draw_curves(
    metric: str, axis: str, rows: Sequence[Row], looks: Mapping[str, ToolStyle]
) -> Plot:
    """Each tool's median curve, in a band that holds the middle half of its runs.

    `rows` are those of select/median_curves.sql for one API and axis.
    """
    minutes = axis == "time" and max(row["x"][-1] for row in rows) > 300
    bands: list[Mark] = []
    curves: list[Mark] = []
    for row in rows:
        steps = [
            (x / 60 if minutes else x, *q) for x, q in zip(row["x"], row[metric], strict=True) if q
        ]
        changes = [s for n, s in enumerate(steps[:-1]) if n == 0 or s[1:] != steps[n - 1][1:]]
        x, low, middle, high = zip(*changes, steps[-1], strict=True)
        look = looks[row["tool"]]
        if low != high:
            bands.append(Area([*_stairs(x, low), *reversed(_stairs(x, high))], look.colour, 0.16))
        points = _stairs(x, middle)
        curves.append(Line(points, look) if points[1:] else Dots(points, look.colour, 7))
    xs, ys = zip(*(point for mark in bands + curves for point in mark.points), strict=True)
    end = max(xs) + 0.05 * (max(xs) - min(xs) or 1.1 * (max(xs) or 1))
    top = (max(ys) or 1) if metric in SHARES else max(*ys, 1)
    label = "requests" if axis == "requests" else "minutes" if minutes else "seconds"
    across = _number_axis(axis, 0, end)._replace(label=label)
    upwards = _number_axis(metric, -0.03 * top, 1.06 * top)
    return Plot(_title(metric), across, upwards, bands + curves, _WIDTH, 2.3, 0.55, 0.45)


def draw_boxes(
    metric: str, values: Mapping[str, Sequence[float]], looks: Mapping[str, ToolStyle]
) -> Plot:
    """A box for each tool, whose whiskers span all its runs, and a dot for each run."""
    names = [axis_label(tool) for tool in values]
    most_equal = max(max(Counter(sample).values()) for sample in values.values())
    row = min(max(_row_height(names), _DOT_HEIGHT * most_equal / 0.8), 0.6)
    step = min(_DOT_HEIGHT / row, 0.8 / most_equal)
    marks: list[Mark] = []
    for place, (tool, sample) in enumerate(values.items()):
        if len(sample) > 1:
            marks += _box(sample, place, looks[tool])
        dots = [
            (value, place + step * (n - (equal - 1) / 2))
            for value, equal in Counter(sample).items()
            for n in range(equal)
        ]
        marks.append(Dots(dots, looks[tool].colour, 3 if sample[1:] else 6))
    least, most = min(map(min, values.values())), max(map(max, values.values()))
    span = max(most - least, 0.02 if metric in SHARES else 2)
    start = max(0, (least + most - span) / 2)
    across = _number_axis(metric, start - 0.07 * span, start + 1.07 * span, most=3)
    tools = Axis(len(names) - 0.4, -0.6, list(enumerate(names)))
    height = 0.75 + row * len(names)
    return Plot(_title(metric), across, tools, marks, _WIDTH, height, _room_for(names), 0.3)


def draw_critical_difference(
    metric: str,
    ranks: Mapping[str, float],
    difference: float | None,
    looks: Mapping[str, ToolStyle],
) -> Plot:
    """Average ranks, with a bar over each group of tools that Nemenyi's test cannot tell apart."""
    tools = sorted(ranks, key=ranks.__getitem__)
    bars = cliques([ranks[tool] for tool in tools], difference) if difference else []
    names = [f"{axis_label(tool)}  {ranks[tool]:.2f}" for tool in tools]
    top = -0.5 * len(bars) - 0.7
    marks: list[Mark] = []
    for place, tool in enumerate(tools):
        corner = ranks[tool], place
        marks.append(Line([(0.8, place), corner, (ranks[tool], top)], looks[tool], is_blunt=True))
        marks.append(Dots([corner], looks[tool].colour, 6))
    for place, (low, high) in enumerate(bars):
        level = top + 0.3 + 0.5 * place
        marks.append(Line([(low - 0.03, level), (high + 0.03, level)], ToolStyle(INK, ()), 3))
    label = "average rank" + (f" (CD = {difference:.2f})" if difference else "")
    across = Axis(0.8, len(tools) + 0.2, [(n, str(n)) for n in range(1, len(tools) + 1)], label)
    downwards = Axis(len(tools) - 0.4, top, list(enumerate(names)), has_grid=False)
    height = 0.9 + _row_height(names) * (len(tools) + len(bars) / 2)
    return Plot(_title(metric), across, downwards, marks, 3.8, height, _room_for(names), 0.45)


def cliques(ranks: Sequence[float], difference: float) -> list[tuple[float, float]]:
    """The widest spans of two or more sorted ranks that differ by less than `difference`."""
    spans, reached = [], 0
    for first, rank in enumerate(ranks):
        last = max(n for n, other in enumerate(ranks) if other - rank < difference)
        if last > max(first, reached):
            spans.append((rank, ranks[last]))
            reached = last
    return spans


def _room_for(names: Sequence[str]) -> float:
    """The margin, in inches, that these labels need."""
    return 0.25 + _LETTER_WIDTH * max(len(line) for name in names for line in name.split("\n"))


def _row_height(names: Sequence[str]) -> float:
    return 0.34 if any("\n" in name for name in names) else 0.25


def _stairs(xs: Sequence[float], ys: Sequence[float]) -> list[Point]:
    """The corners of a curve that keeps each value until the next."""
    points = list(zip(xs, ys, strict=True))
    corners = (each for (_, old), new in pairwise(points) for each in ((new[0], old), new))
    return [points[0], *corners]


def _box(sample: Sequence[float], place: int, look: ToolStyle) -> Iterator[Mark]:
    low, _, high = quantiles(sample, method="inclusive")
    middle, above, below = median(sample), place - _HALF_BOX, place + _HALF_BOX
    yield Area([(low, above), (high, above), (high, below), (low, below)], look.colour, 0.2, 0.5)
    yield Line([(low, place), (min(sample), place)], look, 1)
    yield Line([(high, place), (max(sample), place)], look, 1)
    # Where all runs are equal, a thick median would hide their dots.
    width = 2 if sample.count(middle) < 2 else 0.5
    yield Line([(middle, above), (middle, below)], look._replace(dashes=()), width, is_blunt=True)


def _title(metric: str) -> str:
    return metric.replace("_", " ").capitalize().replace("auc", "AUC")


def _number_axis(quantity: str, start: float, end: float, most: int = 5) -> Axis:
    share = quantity in SHARES
    ticks = round_ticks(start, end, most, whole=not share and quantity != "time")
    labels = [f"{100 * tick:g}%" if share else _abbreviate_number(tick) for tick in ticks]
    return Axis(start, end, list(zip(ticks, labels, strict=True)))


def _abbreviate_number(value: float) -> str:
    return (
        f"{value / 1e6:g}M"
        if value >= 1e6
        else f"{value / 1e3:g}k"
        if value >= 1e3
        else f"{value:g}"
    )
