"""Values as people read them: rounded alike down a column, and on one line."""

import math
from collections.abc import Callable

from restmeter.output.text import one_line
from restmeter.output.values import Column, as_text

_DECIMALS = 4


def cells_of(
    column: Column, unknown: str, percent: bool = False, show: Callable[[str], str] = one_line
) -> list[str]:
    """The column's cells, with `unknown` for NULL. `show` makes a text safe to print."""
    decimals = _column_decimals(column) if column.is_number else 0

    def cell(value: object) -> str:
        if value is None:
            return unknown
        if percent and column.is_number:
            return as_percent(float(as_text(value)))
        if isinstance(value, float) and column.is_number:
            return _format_float(value, decimals)
        return show(as_text(value))

    return [cell(value) for value in column.values]


def _column_decimals(column: Column) -> int:
    """How many decimals a column gets.

    It is as few as show the values exactly, and fewer than usual where the values are large.
    """
    floats = {abs(v) for v in column.values if isinstance(v, float) and math.isfinite(v)}
    largest = max(floats, default=0)
    most = 1 if largest >= 1000 else 2 if largest >= 10 else _DECIMALS
    return next((n for n in range(most) if all(round(v, n) == v for v in floats)), most)


def _format_float(value: float, decimals: int) -> str:
    """Write a number with the column's decimals.

    A small value keeps two digits at least, so that a p-value never reads as zero.
    """
    hides_digits = abs(value) < 10.0 ** (1 - decimals) and round(value, decimals) != value
    return f"{value:.3g}" if hides_digits or abs(value) >= 1e16 else f"{value:.{decimals}f}"


def as_percent(share: float) -> str:
    """Write a share as a percentage. 0% and 100% mean exactly none and all."""
    text = f"{share:.1%}"
    if text == "100.0%" and share < 1:
        return ">99.9%"
    return "<0.1%" if text == "0.0%" and share > 0 else text
