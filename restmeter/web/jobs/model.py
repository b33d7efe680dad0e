"""A job, and one execution of it."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Trigger = Literal["page", "schedule"]
Verdict = Literal["passed", "failed", "error"]

# The files in an execution's folder. The last one is empty, and says that a stop was asked for.
RECORD, OUTPUT, TESTS, CHECKS = "job.json", "output.log", "tests.json", "gate.json"
REPORT, STOP = "report.html", "stop"


@dataclass(frozen=True)
class Job:
    """A replay or an experiment that the settings file names."""

    name: str
    kind: Literal["replay", "experiment"]
    description: str
    schedule: str | None
    has_gate: bool


@dataclass(frozen=True)
class Execution:
    """One start of a job, as it stood when it was read. Its methods read the files anew."""

    job: str
    id: str  # sorts by time
    trigger: Trigger
    started_at: float
    ended_at: float | None
    # running, stopping, passed, partial, failed, error, stopped, interrupted, skipped or unreadable
    state: str
    gate: Verdict | None
    summary: str
    chosen: dict[str, list[str]]
    run_folder: Path | None  # of a replay. This and the next are None unless they exist
    report: Path | None
    folder: Path

    def output(self, last_bytes: int | None = None) -> str:
        """What its commands have printed so far, or the end of that."""
        try:
            with (self.folder / OUTPUT).open("rb") as file:
                if last_bytes is not None:
                    file.seek(max(0, file.seek(0, os.SEEK_END) - last_bytes))
                return file.read(last_bytes).decode(errors="replace")
        except OSError:
            return ""

    def tests(self) -> list[dict[str, Any]]:
        """The rows of `restmeter replay`."""
        return read_rows(self.folder / TESTS) or []

    def checks(self) -> list[dict[str, Any]]:
        """The rows of `restmeter gate`."""
        return read_rows(self.folder / CHECKS) or []


def read_rows(path: Path) -> list[dict[str, Any]] | None:
    """The rows that a command wrote. None if the file is missing or damaged."""
    try:
        rows = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return rows if isinstance(rows, list) and all(isinstance(row, dict) for row in rows) else None
