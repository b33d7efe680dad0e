"""What a page is given, and what it gives back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.formats.scratch import ScratchFolder
from restmeter.output import write_rows
from restmeter.report.parts import Part, Row, Section
from restmeter.report.summary import KeyNumber
from restmeter.web.jobs import Jobs
from restmeter.web.links import SCOPE, Links
from restmeter.web.snapshot import Snapshot
from restmeter.web.source_files import SourceFiles
from restmeter.web.sql_box import SqlBox

DOWNLOAD_FORMATS = ("csv", "json", "parquet")


class NotFound(RestmeterError):
    """The address names something that the study does not hold."""


class NothingToShow(Exception):
    """The page needs runs, and the sources have given none."""


class Services(NamedTuple):
    """What the server has beside the study."""

    jobs: Jobs
    sql_box: SqlBox
    source_files: SourceFiles


@dataclass(frozen=True)
class Page:
    """A title and sections. A `template` of its own gets `values`, and shows them first."""

    title: str
    sections: Sequence[Section] = ()
    scope: Row = field(default_factory=dict)  # the API, tool and run that it is about
    headline: Sequence[KeyNumber] = ()
    template: str = "page.html"
    values: Row = field(default_factory=dict)
    is_live: bool = True  # it is loaded again when its data changes


class Download(NamedTuple):
    """A file to save. It is never shown, since it may hold logged markup."""

    name: str
    content: bytes

    @classmethod
    def of_rows(cls, stem: str, rows: pa.Table, output_format: str) -> "Download":
        if output_format not in DOWNLOAD_FORMATS:
            raise RestmeterError(f"there is no format {output_format!r}. Use csv, json or parquet.")
        with ScratchFolder() as folder:
            write_rows(rows, output_format, folder / "rows")
            return cls(f"{stem}.{output_format}", (folder / "rows").read_bytes())


@dataclass(frozen=True)
class Visit:
    """One request for a page."""

    links: Links
    services: Services
    latest: Snapshot | None

    @property
    def snapshot(self) -> Snapshot:
        if self.latest is None:
            raise NothingToShow
        return self.latest

    def get(self, name: str) -> str | None:
        """A parameter of the address. An empty one counts as absent, as a form sends those."""
        return self.links.params.get(name) or None

    def require(self, name: str) -> str:
        if (value := self.get(name)) is None:
            raise RestmeterError(f"the address lacks its {name}.")
        return value

    def number(self, name: str) -> int:
        value = self.require(name)
        if not (value.isascii() and value.isdecimal() and len(value) < 10):
            raise RestmeterError(f"{name} is {value!r}, but must be a whole number.")
        return int(value)

    @property
    def scope(self) -> Row:
        """Whichever of the API, the tool and the run the address names."""
        return {key: value for key in SCOPE if (value := self.get(key))}

    def in_scope(self, rows: Iterable[Row]) -> list[Row]:
        return within(self.scope, rows)

    @property
    def run_facts(self) -> list[Row]:
        """The runs in scope, with their ids."""
        if not (run_facts := self.in_scope(self.snapshot.run_facts)):
            raise NotFound(f"there is no run of {' / '.join(self.scope.values())}.")
        return run_facts

    @property
    def run_ids(self) -> list[int]:
        return [facts["run_id"] for facts in self.run_facts]

    @property
    def facts(self) -> Row:
        """The one run that the address names."""
        for key in SCOPE:
            self.require(key)
        return self.run_facts[0]

    def scope_columns(self, *keys: str) -> str:
        """Those of these columns, or of all three, that differ among the runs in scope."""
        run_facts = self.run_facts
        return "".join(f"{key} " for key in keys or SCOPE if len({p[key] for p in run_facts}) > 1)


def within(wanted: Mapping[str, Any], rows: Iterable[Row]) -> list[Row]:
    """The rows that have these values."""
    return [row for row in rows if wanted.items() <= row.items()]


def one_section(parts: Sequence[Part]) -> list[Section]:
    """The one section of a page that needs no headings."""
    return [Section("", parts)]
