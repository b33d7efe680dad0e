"""What a report is made of. Its page, the served pages and the files for a paper use these."""

import re
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from restmeter.output.text import one_line
from restmeter.output.values import Column, as_text, columns_of
from restmeter.report import drawing
from restmeter.report.numbers import shown_cells
from restmeter.report.shapes import Plot
from restmeter.report.svg import inline_svg

Row = dict[str, Any]


@dataclass(frozen=True)
class Text:
    """A paragraph. `see` is the title of a section that it links to."""

    kind: ClassVar = "text"
    text: str
    is_alert: bool = False
    see: str = ""


@dataclass(frozen=True)
class Bullets:
    """A list of sentences under a title."""

    kind: ClassVar = "bullets"
    title: str
    items: Sequence[Text]
    is_alert: bool = False


class Line(NamedTuple):
    """One row of a table, as it is shown."""

    place: int
    cells: Sequence[str]
    row: Row  # all that is known of it, shown or not. Its links are made from this


@dataclass(frozen=True)
class Table:
    """A table with a title. A line stands out if its row in `context` is `significant`."""

    kind: ClassVar = "table"
    title: str
    rows: pa.Table
    note: str = ""
    folded: bool = False
    shades: Sequence[Sequence[str]] = ()  # a CSS class for each cell, where the columns are tools
    context: Sequence[Row] = ()
    is_paged_elsewhere: bool = False  # it is one page of a list that has its own search
    is_verbatim: bool = False  # a user's query made it, so its columns' names mean nothing to us

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of(self.rows)

    @property
    def headings(self) -> list[str]:
        names = [column.name for column in self.columns]
        if self.shades or self.is_verbatim:
            return names
        return [re.sub("_s$", "\N{NO-BREAK SPACE}(s)", name).replace("_", " ") for name in names]

    @cached_property
    def lines(self) -> list[Line]:
        if self.is_verbatim:
            shown = [[_verbatim(value) for value in column.values] for column in self.columns]
        else:
            shown = shown_cells(self.columns)
        cells = zip(*shown, strict=True)
        context = self.context or [{}] * self.rows.num_rows
        return [Line(n, *line) for n, line in enumerate(zip(cells, context, strict=True))]


@dataclass(frozen=True)
class Chart:
    """One figure, not yet drawn."""

    name: str
    draw: Callable[[], Plot]  # called late, since a served page shows only some

    @cached_property
    def svg(self) -> str:
        return inline_svg(self.draw())


@dataclass(frozen=True)
class Charts:
    """Figures that share a title, a note and a legend."""

    kind: ClassVar = "charts"
    title: str
    charts: Sequence[Chart]
    note: str = ""
    legend: Mapping[str, drawing.ToolStyle] = field(default_factory=dict)
    api: str = ""  # whose other figures and statistics these lead to


@dataclass(frozen=True)
class Faults:
    """The fault causes of one API or, with `is_logged`, its logged errors that are no faults."""

    kind: ClassVar = "faults"
    title: str
    rows: Sequence[Row]
    is_logged: bool = False


Part = Text | Bullets | Table | Charts | Faults


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it. One without parts is left out of the report."""

    title: str
    parts: Sequence[Part]
    is_api: bool = False  # so that its title is the user's, and may be any of ours too

    @property
    def anchor(self) -> str:
        return anchor("api", self.title) if self.is_api else anchor(self.title.lower() or "top")

    def key_of(self, part: Table | Faults) -> str:
        """The id of one of its lists."""
        return anchor(self.anchor, part.title[:1].lower() + part.title[1:])


def table_parts(title: str, rows: Iterable[Row], columns: str = "", **options: Any) -> list[Part]:
    """A table of the named columns, less those that are unknown throughout.

    It comes in a list, which is empty without rows.
    """
    rows = list(rows)
    names = columns.split() or list(rows[0] if rows else ())
    known = {n: [row[n] for row in rows] for n in names if any(r[n] is not None for r in rows)}
    return [Table(title, pa.table(known), context=rows, **options)] if known else []


def anchor(*words: str) -> str:
    """An id for a place in a page. Where it loses something of the words, a checksum follows."""
    text = "-".join(words).replace(" ", "-")
    plain = re.sub("[^a-z0-9]+", "-", text.lower())[:80]
    return plain if plain == text else f"{plain}-{zlib.crc32(ascii(words).encode()):08x}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def sentence(caveat: str) -> str:
    """A warning as a sentence of its own. It gets a capital unless it may open with a name."""
    return re.sub(
        r"^(?:no|not|the|these|some|too|one|left|budgets|causes)\b(?= )", _capital, caveat
    )


def alert(caveat: str) -> Text:
    """A paragraph that stands out, from a sentence that is worded as a warning."""
    return Text(sentence(caveat), is_alert=True)


def _capital(word: re.Match[str]) -> str:
    return word[0].capitalize()


def _verbatim(value: object) -> str:
    return "NULL" if value is None else one_line(as_text(value))
