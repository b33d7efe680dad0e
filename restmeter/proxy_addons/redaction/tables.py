"""Redacts the columns of a CSV or TSV text that its first line gives a sensitive name."""

from __future__ import annotations

import re

from .neighbours import implied_names
from .text import Scrubber

TABLE_TYPE = re.compile(r"\b(?:[ct]sv|(?:tab|comma)-separated-values|ms-excel)\b", re.IGNORECASE)
_PREAMBLE = re.compile(r"\ufeff?(?:sep=.\r?\n)?[\r\n]*")
_LINE = re.compile(r"[^\r\n]*")


def redact_columns(scrubber: Scrubber, text: str) -> str:
    """The table with those cells replaced. Unlike the `csv` module, it changes nothing else."""
    at = found.end() if (found := _PREAMBLE.match(text)) else 0
    first_line = found[0] if (found := _LINE.match(text, at)) else ""
    mark = re.escape(max(",\t;|", key=first_line.count))
    cells = re.compile(
        rf'(?: {{0,8}}"([^"]*(?:""[^"]*)*)(?:" {{0,8}}|\Z)|([^\r\n{mark}]*))(?:({mark})|[\r\n]+|\Z)'
    )
    names: list[str] = []
    parts, done, column, is_header = [], 0, 0, True
    for cell in cells.finditer(text, at):
        group = 2 if cell[1] is None else 1
        value = cell[2].strip() if cell[1] is None else cell[1].replace('""', '"')
        if is_header:
            names.append(value)
        elif column < len(names) and (telling := scrubber.rules.telling_name(names[column], value)):
            new = scrubber.hide(value, telling)
            if new != value:
                parts += [text[done : cell.start(group)], new.replace('"', '""')]
                done = cell.end(group)
        column = column + 1 if cell[3] else 0
        if is_header and not column:
            implied, is_kept = implied_names(names), scrubber.rules.is_kept
            names = [name if is_kept(name) else implied.get(name.lower(), name) for name in names]
            is_header = False
    return "".join([*parts, text[done:]])
