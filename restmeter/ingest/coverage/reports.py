"""What the readers of coverage reports have in common."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from restmeter.formats.files import open_binary
from restmeter.ingest.facts import Sample

if TYPE_CHECKING:
    from lxml import etree

# JaCoCo's names for the counters that are kept, in the order of `Sample`'s fields.
COUNTERS = ("BRANCH", "LINE", "METHOD")
MAX_REPORT_BYTES = 1 << 30
MAX_BRANCHES = 100_000  # of one line

_PROLOG = re.compile(
    r"\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)\s*)*+<([\w-]+)[\s>/]", re.S
)
_HITS = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?")

# A line, branch or method: kind (one of COUNTERS), package, class, file, line and name.
# What a report does not say is "" or 0, so that units can be sorted.
Unit = tuple[str, str, str, str, int, str]


class Piece:
    """The units of one class or file. A reader returns the same object while its bytes stay."""

    def __init__(self, units: Mapping[Unit, bool]) -> None:
        self.units = tuple(units)
        self.covered = [unit for unit, is_covered in units.items() if is_covered]
        self.counts = count_units(self.covered, self.units)


class Totals(NamedTuple):
    """The counts of one whole report."""

    counts: tuple[int | None, ...]  # covered, then total, for each of COUNTERS
    dumped_at: float | None = None  # the time that the report itself gives
    claim: str | None = None  # what its summary says, where its lines say otherwise


class Dump(NamedTuple):
    """A sample, and what else is known of it."""

    sample: Sample
    path: Path
    stem: str  # shared by the reports of one dump
    session: int | None = None  # when JaCoCo's counters were last zero
    is_dated: bool = True
    requests_answered: int | None = None


class DamagedReport(Exception):
    """A report that cannot be trusted. The message completes a sentence about the file."""


def count_units(covered: Iterable[Unit], units: Iterable[Unit]) -> tuple[int, ...]:
    """How many units of each kind are covered and listed, in the order of `Totals.counts`."""
    sides = [Counter(unit[0] for unit in side) for side in (covered, units)]
    return tuple(side[kind] for kind in COUNTERS for side in sides)


def sum_counts(pieces: Iterable[Piece]) -> tuple[int | None, ...]:
    """Add up the pieces' counts. A kind that they lack altogether was not measured: None."""
    sums = [sum(column) for column in zip((0,) * 6, *(p.counts for p in pieces), strict=True)]
    return tuple(number if sums[at | 1] else None for at, number in enumerate(sums))


def whole_number(text: str | None, what: str) -> int:
    """Parse a number of a report, or raise DamagedReport, which calls it `what`."""
    digits = (text or "").strip()
    if not digits.isdecimal() or len(digits) > 9:
        raise DamagedReport(f"has {digits[:20]!r} for {what}, where a whole number belongs")
    return int(digits)


def was_hit(text: str | None, what: str) -> bool:
    """Whether a count of hits is other than zero.

    Counts may be huge, in floating point, or negative where a counter overflowed.
    """
    digits = (text or "").strip()
    if not _HITS.fullmatch(digits):
        raise DamagedReport(f"has {digits[:20]!r} for {what}, where a count of hits belongs")
    return float(digits) != 0


def branch_units(line: Unit, covered: int, total: int) -> dict[Unit, bool]:
    """A unit for each branch of a line, and whether it is covered.

    XML only counts a line's branches, so branch n stands for the n-th one to be covered.
    """
    if not covered <= total <= MAX_BRANCHES:
        raise DamagedReport(f"has {covered} of {total} branches covered at {line[3]}:{line[4]}")
    return {("BRANCH", *line[1:5], str(n + 1)): n < covered for n in range(total)}


def root_tag(head: str) -> str | None:
    """The name of the root element, if a file that starts with this text is XML."""
    found = _PROLOG.match(head)
    return found[1] if found else None


def xml_parser() -> "etree.XMLParser":
    """A parser that loads neither the DTD that a report names nor any entity."""
    from lxml import etree

    return etree.XMLParser(load_dtd=False, resolve_entities=False, no_network=True)


def parse_xml(path: Path) -> "etree._Element":
    """The root element of a report, which may be compressed. Raises DamagedReport."""
    from lxml import etree

    parser = xml_parser()
    try:
        with open_binary(path) as file:
            piece = file.read(1 << 20).lstrip()
            while piece:
                parser.feed(piece)
                piece = file.read(1 << 20)
        return parser.close()
    except etree.XMLSyntaxError as error:
        raise DamagedReport(f"is cut short or not well-formed ({error.msg})") from None
