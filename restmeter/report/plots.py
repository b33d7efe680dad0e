"""Curves, box plots and the critical-difference diagram."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from restmeter.queries.registry import SHARES
from restmeter.report.drawing import ToolStyle, axis_label
from restmeter.report.parts import Row

_WIDTH = 3.4  # inches: one column of a two-column paper
_LETTER_WIDTH = 0.072  # inches that a letter of a label takes
_DOT_HEIGHT = 0.048  # inches from one dot of a stack to the next


def draw_curves(
    metric: str, axis: str, rows: Sequence[Row], looks: Mapping[str, ToolStyle]
) -> Figure:
    """Each tool's median curve, in a band that holds the middle half of its runs.

    `rows` are those of select/median_curves.sql for one API and axis.
    """
    figure, axes = _new_figure(metric, height=2.3, left=0.55, bottom=0.45)
    minutes = axis == "time" and max(row["x"][-1] for row in rows) > 300
    for row in rows:
        steps = [
            (x / 60 if minutes else x, *q) for x, q in zip(row["x"], row[metric], strict=True) if q
        ]
        changes = [s for n, s in enumerate(steps[:-1]) if n == 0 or s[1:] != steps[n - 1][1:]]
        x, low, middle, high = zip(*changes, steps[-1], strict=True)
        look = looks[row["tool"]]
        if low != high:
            axes.fill_between(x, low, high, step="post", color=look.colour, alpha=0.16, linewidth=0)
        marker = "o" if len(x) == 1 else ""
        axes.plot(x, middle, drawstyle="steps-post", marker=marker, linewidth=1.5, **look.line)
    axes.set_xlabel("requests" if axis == "requests" else "minutes" if minutes else "seconds")
    axes.set_xlim(left=0)
    top = (axes.dataLim.y1 or 1) if metric in SHARES else max(axes.dataLim.y1, 1)
    axes.set_ylim(-0.03 * top, 1.06 * top)
    _set_ticks(axes.xaxis, axis)
    _set_ticks(axes.yaxis, metric)
    return figure


def draw_boxes(
    metric: str, values: Mapping[str, Sequence[float]], looks: Mapping[str, ToolStyle]
) -> Figure:
    """A box for each tool, whose whiskers span all its runs, and a dot for each run."""
    names = [axis_label(tool) for tool in values]
    most_equal = max(max(Counter(sample).values()) for sample in values.values())
    row = min(max(_row_height(names), _DOT_HEIGHT * most_equal / 0.8), 0.6)
    step = min(_DOT_HEIGHT / row, 0.8 / most_equal)
    figure, axes = _new_figure(metric, 0.75 + row * len(names), _room_for(names), bottom=0.3)
    for place, (tool, sample) in enumerate(values.items()):
        colour = looks[tool].colour
        if len(sample) > 1:
            axes.boxplot(
                sample,
                positions=[place],
                orientation="horizontal",
                widths=0.6,
                whis=(0, 100),
                showcaps=False,
                showfliers=False,
                manage_ticks=False,
                patch_artist=True,
                boxprops={"facecolor": colour + "33", "edgecolor": colour, "linewidth": 0.5},
                whiskerprops=looks[tool].line,
                # Where all runs are equal, a thick median would hide their dots.
                medianprops={
                    "color": colour,
                    "linewidth": 2 if sample.count(median(sample)) < 2 else 0.5,
                },
            )
        dots = [
            (value, place + step * (n - (equal - 1) / 2))
            for value, equal in Counter(sample).items()
            for n in range(equal)
        ]
        size = 3 if sample[1:] else 6
        axes.plot(*zip(*dots, strict=True), "o", color=colour, markersize=size, markeredgewidth=0)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    least, most = axes.dataLim.intervalx
    span = max(most - least, 0.02 if metric in SHARES else 2)
    start = max(0, (least + most - span) / 2)
    axes.set_xlim(start - 0.07 * span, start + 1.07 * span)
    _set_ticks(axes.xaxis, metric, most=3)
    return figure


def draw_critical_difference(
    metric: str,
    ranks: Mapping[str, float],
    difference: float | None,
    looks: Mapping[str, ToolStyle],
) -> Figure:
    """Average ranks, with a bar over each group of tools that Nemenyi's test cannot tell apart."""
    tools = sorted(ranks, key=ranks.__getitem__)
    bars = cliques([ranks[tool] for tool in tools], difference) if difference else []
    names = [f"{axis_label(tool)}  {ranks[tool]:.2f}" for tool in tools]
    height = 0.9 + _row_height(names) * (len(tools) + len(bars) / 2)
    figure, axes = _new_figure(metric, height, _room_for(names), bottom=0.45, width=3.8)
    top = -0.5 * len(bars) - 0.7
    for place, tool in enumerate(tools):
        axes.plot([0.8, ranks[tool], ranks[tool]], [place, place, top], **looks[tool].line)
        axes.plot(ranks[tool], place, "o", color=looks[tool].colour, markersize=5)
    for place, (low, high) in enumerate(bars):
        axes.plot([low - 0.03, high + 0.03], [top + 0.3 + 0.5 * place] * 2, "#1f2933", linewidth=3)
    axes.set_yticks(range(len(tools)), names)
    axes.set_xticks(range(1, len(tools) + 1))
    axes.set(xlim=(0.8, len(tools) + 0.2), ylim=(len(tools) - 0.4, top))
    axes.set_xlabel("average rank" + (f" (CD = {difference:.2f})" if difference else ""))
    axes.grid(False, axis="y")
    return figure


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


def _new_figure(
    metric: str, height: float, left: float, bottom: float, width: float = _WIDTH
) -> tuple[Figure, Axes]:
    """Make a figure with one pair of axes.

    Margins are in inches. They are fixed, since a layout engine would double the time taken.
    """
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes(
        (left / width, bottom / height, 1 - (left + 0.2) / width, 1 - (bottom + 0.3) / height)
    )
    axes.set_title(metric.replace("_", " ").capitalize().replace("auc", "AUC"))
    axes.grid(True)
    return figure, axes


def _set_ticks(axis: Axis, quantity: str, most: int = 5) -> None:
    share = quantity in SHARES
    whole = not share and quantity != "time"
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole))
    axis.set_major_formatter(
        FuncFormatter(lambda v, _: f"{100 * v:g}%" if share else _abbreviate_number(v))
    )


def _abbreviate_number(value: float) -> str:
    return (
        f"{value / 1e6:g}M"
        if value >= 1e6
        else f"{value / 1e3:g}k"
        if value >= 1e3
        else f"{value:g}"
    )
