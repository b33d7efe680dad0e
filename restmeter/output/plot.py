"""Draws curves as text. Tools differ by letter, so the plot needs neither colour nor Unicode."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from statistics import median
from string import ascii_letters, digits
from typing import TYPE_CHECKING

from restmeter.output.text import one_line, wrap
from restmeter.queries.registry import CURVES

if TYPE_CHECKING:
    import polars as pl

_HEIGHT, _MARGIN, _WIDEST = 9, 8, 100


def plot_lines(curves: pl.DataFrame, room: int) -> Iterator[str]:
    """A plot per API and metric, from the rows of `time_curves` or `request_curves`."""
    axis, unit = ("elapsed_s", "s") if "elapsed_s" in curves.columns else ("requests", "requests")
    marks = dict(zip(sorted(curves["tool"].unique()), cycle(ascii_letters + digits)))
    columns = max(min(room, _WIDEST) - _MARGIN, 2)
    ordered = curves.sort("api", axis, maintain_order=True)
    for (api,), rows in ordered.group_by("api", maintain_order=True):
        end = max(rows[axis][-1], 0)
        places = [end * (column / (columns - 1)) for column in range(columns)]
        for metric in CURVES:
            if not (lines := medians(rows, axis, metric.name, places)):
                continue
            yield from wrap(f"{one_line(str(api))}: {metric.name.replace('_', ' ')}", room)
            yield from _draw_curves({marks[t]: line for t, line in lines.items()}, metric.is_share)
            label = f"{end:,.{1 if unit == 's' and end < 100 else 0}f} {unit}"
            yield f"{'0':>{_MARGIN + 1}}{label:>{columns - 1}}"[:room]
            yield from wrap("   ".join(f"{marks[t]}={one_line(t)}" for t in sorted(lines)), room)
            yield ""
    note = "Each line is the median of a tool's runs; * is where lines meet. Numbers: --format csv"
    yield from wrap(note, room)


def medians(
    rows: pl.DataFrame, axis: str, metric: str, places: Sequence[float]
) -> dict[str, list[float]]:
    """Each tool's median at each place. A run is 0 before its first row, and keeps its last."""
    runs: dict[str, list[list[float]]] = {}
    for (tool, _), run in rows.drop_nulls(metric).group_by("tool", "run"):
        values = [0, *run[metric]]
        steps = run[axis].to_list()
        runs.setdefault(str(tool), []).append([values[bisect_right(steps, x)] for x in places])
    return {tool: list(map(median, zip(*each, strict=True))) for tool, each in runs.items()}


def _draw_curves(lines: Mapping[str, Sequence[float]], is_share: bool) -> Iterator[str]:
    top = max(map(max, lines.values())) or 1
    columns = len(next(iter(lines.values())))
    cells = [[" "] * columns for _ in range(_HEIGHT)]
    for mark, values in lines.items():
        for column, value in enumerate(values):
            row = cells[round(value / top * (_HEIGHT - 1))]
            row[column] = mark if row[column] == " " else "*"
    labels = {0: "0", _HEIGHT - 1: f"{top:.1%}" if is_share else f"{top:g}"}
    for level in reversed(range(_HEIGHT)):
        yield f"{labels.get(level, ''):>{_MARGIN - 2}} |{''.join(cells[level])}".rstrip()
    yield f"{'+':>{_MARGIN}}{'-' * columns}"
