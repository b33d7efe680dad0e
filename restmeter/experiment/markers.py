"""What a run's folder says about how it went: RESTgym's marker files, and runner.json."""

import json
import time
import uuid
from typing import Any

from restmeter.experiment.definition import Attempt
from restmeter.experiment.variables import minutes
from restmeter.ingest import runner_file


class Markers:
    def __init__(self, attempt: Attempt) -> None:
        self._folder, self._budget_s = attempt.folder, attempt.experiment.budget_s
        self.facts: dict[str, Any] = {
            "format": runner_file.FORMAT,
            "tool_started_at": None,
            "budget_s": self._budget_s,
            "images": {"api": None, "tool": None},
            "tool_statuses": [],  # one for each time that the tool ended by itself
            "cause": None,
        }

    def start(self) -> None:
        (self._folder / "logs").mkdir(parents=True, exist_ok=True)
        self._write("time-budget.txt", f"Time budget: {minutes(self._budget_s)} minutes.")
        self._write("started.txt", f"Run started on {time.ctime()}.")
        self._save()

    def tool_starts(self) -> None:
        self.facts["tool_started_at"] = time.time()
        self._save()

    def finish(self, cause: str | None) -> None:
        self.facts["cause"] = cause
        self._save()
        if cause:
            self._write("errors.txt", cause)
        else:
            self._write("completed.txt", f"Run completed on {time.ctime()}.")

    def _save(self) -> None:
        self._write(runner_file.NAME, json.dumps(self.facts, indent=2))

    def _write(self, name: str, text: str) -> None:
        """All or nothing, and never through a link that a container has put there."""
        partial = self._folder / f".{uuid.uuid4().hex}.partial"
        with partial.open("x", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{text}\n")
        partial.replace(self._folder / name)
