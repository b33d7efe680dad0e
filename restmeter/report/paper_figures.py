"""Draws a plot for a paper, as PDF, SVG and PNG. Only this needs matplotlib."""

import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from restmeter.report import shapes
from restmeter.report.drawing import ToolStyle, short_label

# Without dates, the same study gives the same bytes.
_METADATA: dict[str, Any] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
_one_at_a_time = threading.RLock()  # matplotlib's settings belong to the whole process
_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "restmeter",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": shapes.FONT_SIZE,
    "axes.titlesize": shapes.TITLE_SIZE,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.edgecolor": shapes.EDGE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": shapes.GRID,
    "xtick.color": shapes.SOFT_INK,
    "ytick.color": shapes.SOFT_INK,
}


def save_plot(stem: Path, plot: shapes.Plot, legend: Mapping[str, ToolStyle]) -> None:
    """Save a plot in each format. Away from the page, each figure needs a legend of its own."""
    with _report_style():
        figure = _draw(plot)
        if legend:
            figure.legend(
                [Line2D([], [], **_stroke(style)) for style in legend.values()],
                [short_label(tool) for tool in legend],
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                ncols=2,
                frameon=False,
            )
        box = figure.get_tightbbox().padded(0.05)
        for kind, metadata in _METADATA.items():
            figure.savefig(
                stem.with_suffix(f".{kind}"), dpi=200, bbox_inches=box, metadata=metadata
            )


@contextmanager
def _report_style() -> Iterator[None]:
    """Draw in our style while the block lasts, whatever the user's own matplotlibrc says."""
    with _one_at_a_time, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield


def _draw(plot: shapes.Plot) -> Figure:
    figure = Figure(figsize=(plot.width, plot.height))
    left, bottom, width, height = plot.frame
    axes = figure.add_axes(
        (left / plot.width, bottom / plot.height, width / plot.width, height / plot.height)
    )
    for mark in plot.marks:
        x, y = zip(*mark.points, strict=True)
        match mark:
            case shapes.Line(_, style, stroke_width, is_blunt):
                ends = "butt" if is_blunt else "projecting"
                axes.plot(x, y, linewidth=stroke_width, solid_capstyle=ends, **_stroke(style))
            case shapes.Area(points, colour, opacity, edge_width):
                tint = to_rgba(colour, opacity)
                axes.add_patch(
                    Polygon(points, facecolor=tint, edgecolor=colour, linewidth=edge_width)
                )
            case shapes.Dots(_, colour, diameter):
                axes.plot(x, y, "o", color=colour, markersize=diameter, markeredgewidth=0)
    for drawn, axis in ((axes.xaxis, plot.x), (axes.yaxis, plot.y)):
        drawn.set_ticks([at for at, _ in axis.ticks], [label for _, label in axis.ticks])
        drawn.set_label_text(axis.label)
        drawn.grid(axis.has_grid)
    axes.set(title=plot.title, xlim=(plot.x.start, plot.x.end), ylim=(plot.y.start, plot.y.end))
    return figure


def _stroke(style: ToolStyle) -> dict[str, Any]:
    return {"color": style.colour, "linestyle": (0, style.dashes) if style.dashes else "-"}
