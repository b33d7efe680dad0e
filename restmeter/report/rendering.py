"""Turns parts into HTML, for the report and for the served pages. All text is escaped here."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from restmeter.faults.reproducers import variables_of
from restmeter.output.text import count_with_noun, in_words, printable
from restmeter.report.parts import Line, Row, Table, anchor


class Listing(NamedTuple):
    """The lines of a table that a page shows."""

    lines: Sequence[Line]
    controls: Any = None  # a served page's search, filters and pages


class Navigation:
    """What the templates ask about links and lists. These answers suit a page that has it all."""

    is_served = False

    def listing(self, table: Table, key: str) -> Listing:
        return Listing(table.lines)

    def section_link(self, title: str) -> str | None:
        return "#" + anchor(title.lower())

    def value_link(self, column: str, row: Row) -> str | None:
        """Where the value of this column leads, if anywhere."""
        return "#" + anchor("cause", row["api"], row[column]) if column == "fault_cause" else None

    def tool_link(self, tool: str, row: Row) -> str | None:
        """Where a cell leads in a table whose columns are tools."""
        return None


def template_environment(*packages: str) -> Environment:
    """The environment for the report's templates, and for those of the given packages."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, __package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals.update(
        anchor=anchor, counted=count_with_noun, in_words=in_words, variables_of=variables_of
    )
    return environment


def style_sheet() -> str:
    return files(__package__).joinpath("templates/page.css").read_text(encoding="utf-8")
