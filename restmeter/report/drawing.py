"""How every figure looks, and how it gets into the page."""

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

from restmeter.output.text import one_line

# Okabe and Ito's colours, with the faint yellow last.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000", "#f0e442")
_DASHES = ((), (5, 2), (1, 1.5), (5, 1.5, 1, 1.5))
# In a page, these give way to the colours of its light or dark theme.
_THEMED = {
    "#ffffff": "none",
    "#000000": "var(--ink)",
    "#1f2933": "var(--ink)",
    "#4b5563": "var(--soft)",
    "#e6e9ed": "var(--rule)",
    "#0072b2": "var(--blue)",
}
_LONGEST_NAME, _LONGEST_LINE = 26, 13
_one_at_a_time = threading.RLock()  # matplotlib's settings belong to the whole process
_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "restmeter",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 8.5,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.edgecolor": "#8a929c",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
    "xtick.color": "#4b5563",
    "ytick.color": "#4b5563",
}


class ToolStyle(NamedTuple):
    """The colour and the dashes that one tool has in every figure."""

    colour: str
    dashes: tuple[float, ...]

    @property
    def page_colour(self) -> str:
        """The colour in CSS, where it follows the page's theme."""
        return _THEMED.get(self.colour, self.colour)

    @property
    def line(self) -> dict[str, Any]:
        """The keyword arguments that draw a matplotlib line in this style."""
        return {"color": self.colour, "linestyle": (0, self.dashes) if self.dashes else "-"}


def looks(tools: Sequence[str]) -> dict[str, ToolStyle]:
    """Give each tool its style. Past eight tools the colours come round again, with dashes."""
    return {
        tool: ToolStyle(_COLOURS[n % len(_COLOURS)], _DASHES[n // len(_COLOURS) % len(_DASHES)])
        for n, tool in enumerate(tools)
    }


def short_label(name: str) -> str:
    """A name that fits in a figure.

    A long name loses its middle, since variants of a tool tend to differ at the end.
    """
    text, half = one_line(name), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def axis_label(name: str) -> str:
    """A name for the side of a plot. A long one takes two lines, and leaves the plot its width."""
    text = short_label(name)
    if len(text) <= _LONGEST_LINE:
        return text
    places = range(_LONGEST_LINE, max(1, len(text) - _LONGEST_LINE) - 1, -1)
    cut = next((place for place in places if not text[place - 1].isalnum()), _LONGEST_LINE)
    return f"{text[:cut]}\n{text[cut:]}"


@contextmanager
def report_style() -> Iterator[None]:
    """Draw in our style while the block lasts, whatever the user's own matplotlibrc says."""
    with _one_at_a_time, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield


def inline_svg(draw: Callable[[], Figure]) -> str:
    """Draw a figure as SVG to put into the page.

    It has no prologue, and no ids of groups, which would repeat from figure to figure.
    """
    buffer = io.StringIO()
    with report_style():
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        draw().savefig(buffer, format="svg", metadata=metadata)
    svg = re.sub(r'<g id="[^"]*"', "<g", buffer.getvalue())
    svg = re.sub(r' d="[-\d\s.MLCz]*"', lambda path: re.sub(r"(\.\d\d)\d+", r"\1", path[0]), svg)
    svg = re.sub(r"<[^>]*>", _themed, svg[svg.index("<svg") :])
    return re.sub(r"\s*\n\s*", " ", svg)


def _themed(tag: re.Match[str]) -> str:
    return re.sub(r"(?<=: )#[0-9a-f]{6}\b", lambda found: _THEMED.get(found[0], found[0]), tag[0])
