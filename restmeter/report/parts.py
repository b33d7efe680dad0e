"""What a report is made of. The page and the files for a paper are both written from these."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import pyarrow as pa
from matplotlib.figure import Figure

from restmeter.output.cells import cells_of
from restmeter.output.values import columns_of
from restmeter.queries.registry import SHARES
from restmeter.report import drawing

Row = dict[str, Any]
_LONGEST_CELL = 400


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    kind: ClassVar = "text"
    text: str
    is_alert: bool = False


@dataclass(frozen=True)
class Table:
    """A table with a title. The page shows the first `most` rows, and LaTeX gets them all."""

    kind: ClassVar = "table"
    title: str
    rows: pa.Table
    note: str = ""
    most: int = 200
    folded: bool = False
    shades: Sequence[Sequence[str]] = ()  # a CSS class for each cell

    @property
    def columns(self) -> list[tuple[str, bool, list[str]]]:
        """The heading of each column, whether it holds numbers, and its cells."""
        return [
            (
                column.name if self.shades else column.name.replace("_", " "),
                column.is_number,
                [
                    shortened(cell, _LONGEST_CELL)
                    for cell in cells_of(column, "\N{EN DASH}", column.name in SHARES)
                ],
            )
            for column in columns_of(self.rows.slice(0, self.most))
        ]


@dataclass(frozen=True)
class Chart:
    """One figure, not yet drawn."""

    name: str
    draw: Callable[[], Figure]  # called late, so that only one figure is in memory at a time

    @property
    def svg(self) -> str:
        return drawing.inline_svg(self.draw)


@dataclass(frozen=True)
class Charts:
    """Figures that share a title, a note and a legend."""

    kind: ClassVar = "charts"
    title: str
    charts: Sequence[Chart]
    note: str = ""
    legend: Mapping[str, drawing.ToolStyle] = field(default_factory=dict)


@dataclass(frozen=True)
class Faults:
    """The fault causes of one API that are shown, out of `total`.

    With `is_logged`, they are logged errors that are no faults.
    """

    kind: ClassVar = "faults"
    title: str
    rows: Sequence[Row]
    total: int
    is_logged: bool = False


Part = Text | Table | Charts | Faults


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it. One without parts is left out of the report."""

    title: str
    parts: Sequence[Part]


def table_parts(title: str, rows: Iterable[Row], columns: str = "", **options: Any) -> list[Part]:
    """A table of the named columns, less those that are unknown throughout.

    It comes in a list, which is empty without rows.
    """
    rows = list(rows)
    names = columns.split() or list(rows[0] if rows else ())
    known = {n: [row[n] for row in rows] for n in names if any(r[n] is not None for r in rows)}
    return [Table(title, pa.table(known), **options)] if known else []


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def alert(caveat: str) -> Text:
    """A paragraph that stands out, from a sentence that is worded as a warning."""
    return Text(caveat[:1].upper() + caveat[1:], is_alert=True)
