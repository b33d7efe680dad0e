"""Lays out a LaTeX table that fits a page: text wraps, and what is still too wide is split.

All widths are in em of the table's type, so that it fits `article` at 10, 11 and 12 points.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from restmeter.output.latex_text import escape_latex
from restmeter.output.latex_wrapping import breakable, text_width, widest_part, wrapped

_PAGE_WIDTH = 38.8
_PAGE_LINES = 42  # with room for a caption
_POINTS_PER_EM = 8.5  # in a document of 10 points
_GAP, _INDENT = 0.8, 1
_NARROWEST = {"name": 6.0, "text": 11.0}  # of a column that wraps
_NARROWEST_HEADING, _WIDEST_HEADING, _HEADING_LINES = 6.5, 9, 3
_MOST_KEYS = 4
_TALLEST_ROW = 12  # in lines. A page cannot break inside a row, so more go into the next.
_END = r" \tabularnewline"
_SETUP = (
    rf"\footnotesize\frenchspacing\setlength{{\tabcolsep}}{{{_GAP / 2}em}}%",
    r"\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}%",
    r"\providecommand{\bottomrule}{\hline}%",
)


@dataclass(frozen=True)
class PaperColumn:
    """One column, as plain text.

    A `name` or a `text` wraps, and a text gets more room. A `group` becomes a line above the rows
    that share its value, and a `remark` a line below its row.
    """

    heading: str
    cells: Sequence[str]
    role: Literal["number", "name", "text", "group", "remark"]

    @cached_property
    def widest(self) -> float:
        """The room that it takes if no cell wraps."""
        heading = max(
            min(widest_part(self.heading), _NARROWEST_HEADING),
            min(text_width(self.heading) / _HEADING_LINES, _WIDEST_HEADING),
        )
        return math.ceil(10 * max([heading, *map(text_width, set(self.cells))])) / 10

    @property
    def narrowest(self) -> float:
        return min(self.widest, _NARROWEST.get(self.role, math.inf))


class _Row(NamedTuple):
    latex: str
    height: float  # in lines


def table_text(title: str, columns: Sequence[PaperColumn]) -> str:
    """A file to `\\input`: a `tabular` if it fits a page's height, and else a `longtable`."""
    groups, remarks = ([c for c in columns if c.role == role] for role in ("group", "remark"))
    parts = _split([column for column in columns if column.role not in ("group", "remark")])
    grids = [_Grid(part, groups, remarks if part is parts[-1] else []) for part in parts]
    is_long = sum(grid.height for grid in grids) > _PAGE_LINES
    needs = "the package longtable, and a page of one column" if is_long else "no package"
    points = math.ceil(max(grid.width for grid in grids) * _POINTS_PER_EM)
    bodies = ("\n".join(grid.lines(is_long)) for grid in grids)
    return "\n".join(
        [
            f"% Needs {needs}. Its rules are those of booktabs, if that is loaded.",
            f"% {escape_latex(title)}. At most {points} pt wide in a document of 10 pt.",
            r"\begingroup" + "\n".join(_SETUP),
            ("\n" if is_long else "\\par\\medskip\n").join(bodies) + "%",
            "\\endgroup\n",
        ]
    )


def _split(columns: list[PaperColumn]) -> list[list[PaperColumn]]:
    """As few tables as fit the page's width. Each starts with the columns that name a row."""
    first_number = next((n for n, c in enumerate(columns) if c.role == "number"), len(columns))
    keys = columns[: min(first_number, _MOST_KEYS)]
    parts = [list(keys)]
    for column in columns[len(keys) :]:
        if parts[-1] != keys and _total([c.narrowest for c in (*parts[-1], column)]) > _PAGE_WIDTH:
            parts.append(list(keys))
        parts[-1].append(column)
    return parts


def _total(widths: Sequence[float]) -> float:
    return sum(widths) + _GAP * (len(widths) - 1)


def _fitting_widths(columns: Sequence[PaperColumn]) -> list[float]:
    """The columns' widths, with what is too much taken from the widest ones that wrap."""
    for percent in range(600, 0, -2):  # of the narrowest widths
        caps = [_NARROWEST.get(column.role, math.inf) * percent / 100 for column in columns]
        widths = [min(column.widest, cap) for column, cap in zip(columns, caps, strict=True)]
        if _total(widths) <= _PAGE_WIDTH:
            break
    return widths


class _Grid:
    """One `tabular` or `longtable`: some columns of a table, with all its rows."""

    def __init__(
        self,
        columns: Sequence[PaperColumn],
        groups: Sequence[PaperColumn],
        remarks: Sequence[PaperColumn],
    ) -> None:
        self._columns, self._widths = columns, _fitting_widths(columns)
        across = [text_width(cell) + _INDENT for c in (*groups, *remarks) for cell in set(c.cells)]
        self.width = min(max([_total(self._widths), *across]), _PAGE_WIDTH)
        self._widths[0] += self.width - _total(self._widths)
        self._heading = list(self._heading_rows())
        self._body = list(self._body_rows(groups, remarks))
        self.height = 2 + len(self._heading) + sum(row.height for row in self._body)

    def lines(self, is_long: bool) -> Iterator[str]:
        kinds = "".join(
            "r" if column.role == "number" else f"p{{{width:.2f}em}}"
            for column, width in zip(self._columns, self._widths, strict=True)
        )
        environment = "longtable" if is_long else "tabular"
        yield r"\noindent" * (not is_long) + rf"\begin{{{environment}}}{{@{{}}{kinds}@{{}}}}"
        yield from (r"\toprule", *self._heading, r"\midrule")
        if is_long:
            yield from (r"\endhead", r"\bottomrule", r"\endfoot")
        yield from (row.latex for row in self._body)
        yield r"\bottomrule" * (not is_long) + rf"\end{{{environment}}}"

    def _heading_rows(self) -> Iterator[str]:
        """A row for each line of the headings, since a column of numbers cannot wrap by itself.

        The last one gives those columns their width. Else a longtable would widen its last column
        for a remark before it knows the others, and end up too wide.
        """
        headings = list(map(wrapped, (column.heading for column in self._columns), self._widths))
        height = max(map(len, headings))
        stacks = []
        for column, width, lines in zip(self._columns, self._widths, headings, strict=True):
            *upper, last = ("".join(piece.latex for piece in line).rstrip(" ") for line in lines)
            if column.role == "number":
                last = rf"\makebox[{width:.2f}em][r]{{{last}}}"
            stacks.append([""] * (height - len(lines)) + [*upper, last])
        yield from (" & ".join(line) + _END for line in zip(*stacks, strict=True))

    def _body_rows(
        self, groups: Sequence[PaperColumn], remarks: Sequence[PaperColumn]
    ) -> Iterator[_Row]:
        """The rows. There is space above a group, and below an entry of several lines."""
        entry: list[_Row] = []
        for n in range(len(self._columns[0].cells)):
            titles = [g.cells[n] for g in groups if n == 0 or g.cells[n] != g.cells[n - 1]]
            if titles or sum(row.height for row in entry) > 1:
                yield _Row(r"\noalign{\vskip 0.4em}", 0.4)
            for title in titles:
                yield from self._across(title, is_title=True)
            said = [remark.cells[n] for remark in remarks if remark.cells[n]]
            entry = list(self._cell_rows([column.cells[n] for column in self._columns], bool(said)))
            entry += (row for text in said for row in self._across(text, is_title=False))
            yield from entry

    def _cell_rows(self, cells: Sequence[str], keep_with_next: bool) -> Iterator[_Row]:
        lines = list(map(wrapped, cells, self._widths))
        for start in range(0, max(map(len, lines)), _TALLEST_ROW):
            shown = [cell[start : start + _TALLEST_ROW] for cell in lines]
            texts = (r"\raggedright " * (len(cell) > 1) + breakable(cell) for cell in shown)
            is_last = start + _TALLEST_ROW >= max(map(len, lines))
            end = _END + "*" * (keep_with_next and is_last)
            yield _Row(" & ".join(texts) + end, max(map(len, shown)))

    def _across(self, text: str, *, is_title: bool) -> Iterator[_Row]:
        """Rows for a group's title or a remark, which span all columns."""
        lines = wrapped(text, self.width - _INDENT)
        for start in range(0, len(lines), _TALLEST_ROW):
            shown = lines[start : start + _TALLEST_ROW]
            kind, latex = "l", breakable(shown)
            latex = rf"\textsl{{{latex}}}" if is_title else latex
            if len(shown) > 1:
                kind, latex = f"p{{{self.width - _INDENT:.2f}em}}", rf"\raggedright {latex}"
            indent = "" if is_title else rf"\hspace{{{_INDENT}em}}"
            span = rf"\multicolumn{{{len(self._columns)}}}{{@{{{indent}}}{kind}@{{}}}}"
            yield _Row(f"{span}{{{latex}}}{_END}{'*' * is_title}", len(shown))
