"""What the readers of coverage reports have in common."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from restmeter.ingest.coverage.numbers import BadRecord
from restmeter.ingest.facts import Sample

# JaCoCo's names for the counters that are kept, in the order of `Sample`'s fields.
COUNTERS = ("BRANCH", "LINE", "METHOD")
MAX_REPORT_BYTES = 1 << 30
MAX_BRANCHES = 100_000  # of one line

# A line, branch or method: kind (one of COUNTERS), package, class, file, line and name.
# What a report does not say is "" or 0, so that units can be sorted.
Unit = tuple[str, str, str, str, int, str]
Counts = tuple[int | None, ...]  # covered, then total, for each of COUNTERS


class Piece:
    """The units of one class or file. A reader returns the same object while its bytes stay."""

    def __init__(self, units: Mapping[Unit, bool], problems: Sequence[str] = ()) -> None:
        self.units = tuple(units)
        self.covered = [unit for unit, is_covered in units.items() if is_covered]
        self.counts = count_units(self.covered, self.units)
        self.problems = problems  # the message of each BadRecord


class Totals(NamedTuple):
    """The counts of one whole report."""

    counts: Counts
    dumped_at: float | None = None  # the time that the report itself gives
    claims: tuple[str, ...] = ()  # where its summary differs from what it lists
    problems: tuple[str, ...] = ()  # the message of each BadRecord
    root: str = ""  # the folder that its paths start from, if it names exactly one


class Dump(NamedTuple):
    """A sample, and what else is known of it."""

    sample: Sample
    path: Path
    stem: str  # shared by the reports of one dump
    session: int | None = None  # when JaCoCo's counters were last zero
    is_dated: bool = True
    requests_answered: int | None = None
    is_whole: bool = True  # whether all its records could be read
    root: str = ""
    revises: str | None = None  # the first report of those whose lists of branches it replaces


class Step(NamedTuple):
    """A sample as it is stored, with what it adds to those before it."""

    sample: Sample
    requests_answered: int | None
    is_final: bool  # it has no time, and is taken to end the run
    union_counts: Counts | None  # over this sample and the earlier ones, where that is more
    gain: set[Unit] | None  # what it was the first to cover, if its lines were read


class DamagedReport(Exception):
    """A report that cannot be trusted. The message completes a sentence about the file."""


class UnsupportedReport(DamagedReport):
    """A report in a format that is known, and not read."""


def count_units(covered: Iterable[Unit], units: Iterable[Unit]) -> tuple[int, ...]:
    """How many units of each kind are covered and listed, in the order of `Totals.counts`."""
    sides = [Counter(unit[0] for unit in side) for side in (covered, units)]
    return tuple(side[kind] for kind in COUNTERS for side in sides)


def add_up(parts: Iterable[Sequence[int | None]]) -> list[int]:
    """The sum of each count, to which an unknown one adds nothing."""
    return [sum(filter(None, column)) for column in zip((0,) * 6, *parts, strict=True)]


def sum_counts(pieces: Iterable[Piece]) -> Counts:
    """Add up the pieces' counts. A kind that they lack altogether was not measured: None."""
    sums = add_up(piece.counts for piece in pieces)
    return tuple(number if sums[at | 1] else None for at, number in enumerate(sums))


def problems_of(pieces: Iterable[Piece]) -> tuple[str, ...]:
    return tuple(problem for piece in pieces for problem in piece.problems)


def branch_units(line: Unit, covered: int, total: int) -> dict[Unit, bool]:
    """A unit for each branch of a line, and whether it is covered.

    XML only counts a line's branches, so branch n stands for the n-th one to be covered.
    """
    if not covered <= total <= MAX_BRANCHES:
        raise BadRecord(f"{covered} of {total} branches covered at {line[3]}:{line[4]}")
    return {("BRANCH", *line[1:5], str(n + 1)): n < covered for n in range(total)}


def source_path(text: str) -> str:
    """A source file's path in one spelling: with forward slashes, and without `./`."""
    path = text.strip().replace("\\", "/")
    return posixpath.normpath(path) if path and "://" not in path else path


def is_absolute(path: str) -> bool:
    """Whether a `source_path` starts at a root, on any system."""
    return bool(re.match(r"/|\w+:/", path))
