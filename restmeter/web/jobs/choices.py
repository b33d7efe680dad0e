"""What a job can be narrowed to: a replay's operations, or an experiment's APIs and tools."""

import os
import threading
from pathlib import Path

from restmeter.config.job_tables import JobTable, ReplayJobTable
from restmeter.config.settings import Options
from restmeter.ingest.fingerprints import FileMarks


class Choices:
    """The choices of one job. They are read again only when one of its files has changed."""

    def __init__(self, table: JobTable, folder: Path) -> None:
        self._table, self._settings = table, folder / "restmeter.toml"  # which `replay` reads
        self._lock = threading.Lock()
        self._state: str | None = None
        self._found: dict[str, list[str]] = {}

    def get(self) -> dict[str, list[str]]:
        with self._lock:
            if (state := self._state_of_files()) != self._state:
                self._found, self._state = self._read(), state
            return {key: list(names) for key, names in self._found.items()}

    def _state_of_files(self) -> str:
        marks = FileMarks()
        given = self._table.given()
        marks.add(given.get("replay"), given.get("experiment"), *given.get("spec", ()))
        return marks.digests()

    def _read(self) -> dict[str, list[str]]:
        from restmeter.experiment.loading import load
        from restmeter.suites.replay.operations import operations_of
        from restmeter.suites.replay.running import load_plan

        table = self._table
        if isinstance(table, ReplayJobTable):
            config = self._settings if self._settings.is_file() else os.devnull
            options = Options(spec=table.spec, api=table.api, host=table.host, config=config)
            plan = load_plan(table.replay, options, bool(table.faults), accounts=0)
            return {"operation": operations_of(plan)}
        experiment = load(table.experiment)
        return {
            "api": [api.name for api in experiment.apis],
            "tool": [tool.name for tool in experiment.tools],
        }
