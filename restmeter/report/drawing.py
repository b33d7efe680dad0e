"""Each tool's colour, dashes and label, which are the same in every figure."""

from collections.abc import Sequence
from typing import NamedTuple

from restmeter.output.text import one_line

# Okabe and Ito's colours, with the faint yellow last.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#000000", "#f0e442")
_DASHES = ((), (5, 2), (1, 1.5), (5, 1.5, 1, 1.5))
# In a page, these give way to the colours of its light or dark theme.
_THEMED = {
    "#000000": "var(--ink)",
    "#1f2933": "var(--ink)",
    "#4b5563": "var(--soft)",
    "#e6e9ed": "var(--rule)",
    "#0072b2": "var(--blue)",
}
_LONGEST_NAME, _LONGEST_LINE = 26, 13


class ToolStyle(NamedTuple):
    """The colour and the dashes that one tool has in every figure."""

    colour: str
    dashes: tuple[float, ...]

    @property
    def page_colour(self) -> str:
        """The colour in CSS, where it follows the page's theme."""
        return themed(self.colour)


def themed(colour: str) -> str:
    """A colour in CSS, where some follow the page's theme."""
    return _THEMED.get(colour, colour)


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
