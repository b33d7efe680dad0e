"""What a run's folder says about how it went: RESTgym's marker files, and runner.json."""

import json
import time
import uuid
from typing import Any

from restmeter.experiment.definition import Attempt
from restmeter.experiment.provenance import ProvenanceCollector
from restmeter.experiment.variables import format_minutes
from restmeter.ingest import runner_file


class Markers:
    """Writes the marker files of one attempt as it goes. `facts` is saved as runner.json."""

    def __init__(self, attempt: Attempt) -> None:
        self._folder, self._budget_s = attempt.folder, attempt.experiment.budget_s
        self.provenance = ProvenanceCollector(attempt)
        self.facts: dict[str, Any] = {
            "format": runner_file.FORMAT,
            "tool_started_at": None,
            "budget_s": self._budget_s,
            "images": {"api": None, "tool": None},
            "tool_statuses": [],  # one for each time that the tool ended by itself
            "cause": None,
            "provenance": self.provenance.facts,
        }

    def start(self) -> None:
        (self._folder / "logs").mkdir(parents=True, exist_ok=True)
        self._write("time-budget.txt", f"Time budget: {format_minutes(self._budget_s)} minutes.")
        self._write("started.txt", f"Run started on {time.ctime()}.")
        self._save()

    def note_tool_start(self) -> None:
        self.provenance.note_tool_start()
        self.facts["tool_started_at"] = time.time()
        self._save()

    def finish(self, cause: str | None) -> None:
        """Mark the run as failed with `cause`, or else as completed."""
        self.facts["cause"] = cause
        self._save()
        if cause:
            self._write("errors.txt", cause)
        else:
            self._write("completed.txt", f"Run completed on {time.ctime()}.")

    def _save(self) -> None:
        self._write(runner_file.NAME, json.dumps(self.facts, indent=2))

    def _write(self, name: str, text: str) -> None:
        """Write a file whole or not at all, and never through a link that a container put there."""
        partial = self._folder / f".{uuid.uuid4().hex}.partial"
        with partial.open("x", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{text}\n")
        partial.replace(self._folder / name)
