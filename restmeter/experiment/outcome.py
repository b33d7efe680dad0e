"""What `restmeter.run` returns."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Outcome:
    """Where an experiment stands. A pair is (API, tool)."""

    missing: list[tuple[str, str]]  # a pair for each run that is still to do, in order
    failures: dict[tuple[str, str], str] = field(default_factory=dict)  # why it was given up
    study: Path | None = None
    report: Path | None = None
