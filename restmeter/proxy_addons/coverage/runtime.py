"""What the sampler needs from a runtime, and what the user asked to have measured."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from .code_filter import CodeFilter

FOLDER = "code-coverage"  # in a run folder


@dataclass(frozen=True)
class Coverage:
    """Which code to measure, and how. It has `classes` for a JVM, and else `code`."""

    interval_s: float
    classes: Sequence[Path] = ()
    code: Sequence[Path] = ()
    code_filter: CodeFilter = field(default_factory=CodeFilter)
    per_request: bool = False
    cli_jar: Path | None = None
    agent_jar: Path | None = None  # to add to the command; None if the API has its agent
    agent: tuple[str, int] | None = None  # where JaCoCo's agent listens; with None it calls us
    bundled: Path | None = None  # the copies of coverage.py that an image brings


class Ran(NamedTuple):
    """What ran between two readings of the counters, under the names that reports give it."""

    lines: Mapping[str, Collection[int]]  # by file
    # The branches and methods that nothing had covered before: kind, file, line and name.
    gained: Collection[tuple[str, str, int, str]] = ()


class Runtime(ABC):
    """The counters of one API, from `start` until `close`.

    It keeps the sum of all that it is given, so its reports outlive the API's restarts. `take` is
    for one thread at a time, and `add`, `trace` and `save` are for one other thread.
    """

    name: str  # as in "the Python process"
    report_prefix: str
    # What tells that an API is of this runtime: its source files, and its command's programs.
    suffixes: tuple[str, ...] = ()
    programs = ""  # a regular expression
    # Whether a report may list other branches than the one before it, as V8's do.
    revises_branches = False

    @abstractmethod
    def __init__(self, coverage: Coverage) -> None: ...

    @abstractmethod
    def start(self, environment: Mapping[str, str]) -> Mapping[str, str]:
        """Say what will count, and return the environment that the API is to be started in."""

    @abstractmethod
    def confirm(self) -> None:
        """Once the API listens: raise RecordingError if it cannot be measured."""

    @abstractmethod
    def take(self) -> Any:
        """Read the API's counters. Raises OSError or ValueError while they cannot be read."""

    @abstractmethod
    def add(self, counters: Any) -> None:
        """Add what `take` gave to the sum."""

    def trace(self, counters: Any) -> Ran:
        """As `add`, and tell what ran since the `take` before. Only under `per_request`."""
        raise NotImplementedError

    @abstractmethod
    def save(self, stem: Path) -> bool:
        """Write the sum to files of this name plus a suffix. False if it has not changed."""

    def api_stops(self) -> None:  # noqa: B027
        """Called when the API is about to be told to stop."""

    @abstractmethod
    def doubt(self) -> str | None:
        """Why the measured code may not be the code that runs, if it seems so."""

    @abstractmethod
    def advise(self, error: Exception | None) -> str:
        """What to tell a user for whom `take` only ever failed, last with this error."""

    @abstractmethod
    def close(self) -> None:
        """Finish the reports that are under way, and release everything."""
