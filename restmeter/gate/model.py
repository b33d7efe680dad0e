"""What a gate knows of some runs, whether from their logs or from a baseline file."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from restmeter.queries.registry import SHARES

CODE_METRICS = SHARES


class Check(NamedTuple):
    """One thing that the gate checked, and how it went. Only a new fault has `frame` and `curl`."""

    api: str | None
    check: str
    passed: bool
    message: str
    frame: str | None = None
    curl: str | None = None


class Count(NamedTuple):
    """How many of some items were covered, out of how many."""

    covered: int
    total: int

    @property
    def share(self) -> Fraction:
        return Fraction(self.covered, self.total)

    def __str__(self) -> str:
        return f"{self.covered} of {self.total} ({self.covered / self.total:.2%})"


@dataclass
class ApiSnapshot:
    """What every run of one API reached, and the faults that any of them found."""

    title: str | None
    covered: set[str]
    missed: set[str]
    counts: dict[str, Count] = field(default_factory=dict)
    faults: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def operations(self) -> set[str]:
        return self.covered | self.missed


class Snapshot(NamedTuple):
    """What a baseline holds: each API's results, and the definitions that they were made under."""

    definitions: str
    apis: dict[str, ApiSnapshot]
