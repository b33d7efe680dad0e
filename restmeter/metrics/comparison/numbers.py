"""Numbers as spreadsheets write them, without guessing what is ambiguous."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal

_UNKNOWN = {"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none", "\\n"}
_SPACES = re.compile(r"[\s'\u2019]")
_FORMS = {
    mark: re.compile(
        rf"\+?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][+-]?\d{{1,3}})?%?"
    )
    for mark, group in (".,", ",.")
}


def decimal_marks(cells: Iterable[str], delimiter: str) -> str:
    """The marks that this file may use: one, if some cell can be read in only one way."""
    proven = {marks for cell in cells if len(marks := _fitting_marks(_SPACES.sub("", cell))) == 1}
    if len(proven) == 1:
        return proven.pop()
    return "." if delimiter == "," and not proven else ".,"


def parse_number(cell: str, marks: str) -> float | None:
    """The number in a cell, read with one of the decimal `marks`, or None if it is unknown.

    Raises ValueError with the rest of a sentence about the cell.
    """
    text = _SPACES.sub("", cell)
    if text.lower() in _UNKNOWN:
        return None
    values = set()
    for mark in set(marks) & set(_fitting_marks(text)):
        plain = text.replace("," if mark == "." else ".", "").replace(",", ".")
        values.add(float(Decimal(plain.rstrip("%")) / (100 if "%" in text else 1)))
    if len(values) > 1:
        raise ValueError("can be read in two ways. Write numbers without thousands separators")
    if not values or not math.isfinite(value := values.pop()):
        raise ValueError("is not a number from 0 up. Correct it, or leave it empty if unknown")
    return value


def _fitting_marks(text: str) -> str:
    return "".join(mark for mark, form in _FORMS.items() if form.fullmatch(text))
