"""What the pages can ask about jobs, and do with them."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any

from restmeter.config.job_tables import JobTable, ReplayJobTable, read_job_tables
from restmeter.config.problems import shown, suggestion
from restmeter.config.settings import Settings
from restmeter.errors import RestmeterError
from restmeter.web.jobs import locks
from restmeter.web.jobs.choices import Choices
from restmeter.web.jobs.history import History
from restmeter.web.jobs.model import Execution, Job, Trigger
from restmeter.web.jobs.processes import start_supervisor, stop_processes
from restmeter.web.jobs.schedule import Clock, calling_when_due, next_time
from restmeter.web.jobs.steps import Chosen, plan_steps


class Jobs:
    """The jobs of one settings file. All state is on disk, so threads and servers can share it."""

    def __init__(self, settings: Settings, *, clock: Clock = time.time) -> None:
        """`clock` is the one that schedules go by."""
        self._file, self._clock = settings.file.absolute(), clock
        self._tables, root = read_job_tables(settings), self._file.parent / "restmeter-jobs"
        self.jobs: dict[str, Job] = {}
        for name, table in self._tables.items():
            _check_values(table, f"{settings.file}: [jobs.{name}]")
            self.jobs[name] = _describe(name, table, settings.table["jobs"][name])
        self._histories = {name: History(root, name) for name in self.jobs}
        self._choices = {name: Choices(t, root.parent) for name, t in self._tables.items()}
        try:
            if self.jobs:
                (root / "runs").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise locks.unusable_folder_error(root, error) from None

    def choices(self, name: str) -> dict[str, list[str]]:
        """A replay's `operation`s, or an experiment's `api`s and `tool`s."""
        return self._choices[self._known(name)].get()

    def start(self, name: str, chosen: Mapping[str, Sequence[str]] = {}) -> Execution:
        """Start a job that is not running, for some of its `choices`. None chosen means all."""
        history, checked = self._histories[self._known(name)], self._check_chosen(name, chosen)
        with history.lock.turn():
            if history.lock.holder():
                raise RestmeterError(f"the job {name} is already running. Wait, or stop it.")
            execution_id = self._launch(history, checked, "page")
        return history.read(execution_id)

    def stop(self, name: str, *, kill: bool = False) -> None:
        """Stop a job as Ctrl-C would, or kill it."""
        history = self._histories[self._known(name)]
        with history.lock.turn():
            stop_processes(history, kill=kill)

    def history(self, name: str) -> list[Execution]:
        """A job's executions, newest first."""
        history = self._histories[self._known(name)]
        return list(map(history.read, history.ids()))

    def execution(self, name: str, id: str) -> Execution:
        history = self._histories[self._known(name)]
        if not history.has(id):
            raise RestmeterError(f"the job {name} has no execution {shown(id)}. See its history.")
        return history.read(id)

    def running(self) -> list[Execution]:
        """The executions that are running or stopping."""
        found = []
        for history in self._histories.values():
            with history.lock.turn():
                holder = history.lock.holder()
            found += [history.read(holder.id)] if holder else []
        return [each for each in found if each.ended_at is None]

    def next_due(self, name: str) -> datetime | None:
        """When the schedule next starts a job, in the local time zone."""
        schedule = self.jobs[self._known(name)].schedule
        return next_time(schedule, self._clock()).astimezone() if schedule else None

    def stamp(self) -> str:
        """A short text that changes when the state or the output of any execution does."""
        stamps = [history.stamp() for history in self._histories.values()]
        return hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]

    def keeping_schedule(self) -> AbstractContextManager[None]:
        """Start due jobs while the block lasts. Times that were missed are not caught up."""
        schedules = {job.name: job.schedule for job in self.jobs.values() if job.schedule}
        return calling_when_due(schedules, self._start_due, self._clock)

    def _start_due(self, name: str, due: datetime) -> None:
        history = self._histories[name]
        with history.lock.turn():
            if locks.HAS_LOCKS and not history.lock.claim(due.isoformat()):
                return
            if history.lock.holder():
                summary = "It was due while it was still running."
                history.add(trigger="schedule", state="skipped", summary=summary)
            else:
                self._launch(history, {}, "schedule")

    def _launch(self, history: History, chosen: Chosen, trigger: Trigger) -> str:
        if not locks.HAS_LOCKS:
            raise RestmeterError("jobs need Linux or macOS. On Windows, use WSL.")
        new = history.add(trigger=trigger, state="running", summary="It is running.", chosen=chosen)
        folders = history.folder(new), history.run_folder(new)
        steps = plan_steps(self._tables[history.job], chosen, self._file, *folders)
        start_supervisor(history, new, steps)
        return new

    def _known(self, name: str) -> str:
        if name not in self.jobs:
            hint = suggestion(name, self.jobs) if self.jobs else "Add a table [jobs.NAME]."
            raise RestmeterError(f"{self._file.name} has no job {shown(name)}. {hint}")
        return name

    def _check_chosen(self, name: str, chosen: Mapping[str, Sequence[str]]) -> Chosen:
        """What was chosen, in the order of the choices. Nothing else reaches a command line."""
        offered = self.choices(name) if chosen else {}
        for key, values in chosen.items():
            if key not in offered:
                hint = suggestion(key, offered)
                raise RestmeterError(f"the job {name} has no choice of {shown(key)}. {hint}")
            if unknown := [value for value in values if value not in offered[key]]:
                raise RestmeterError(
                    f"the job {name} has no {key} {shown(unknown[0])}. Choose one that it lists."
                )
        return {
            key: [value for value in values if value in chosen[key]]
            for key, values in offered.items()
            if chosen.get(key)
        }


def _describe(name: str, table: JobTable, written: Mapping[str, Any]) -> Job:
    rest = table.schedule, table.gate is not None
    if isinstance(table, ReplayJobTable):
        source = f"the faults of {written['replay']}" if table.faults else written["replay"]
        return Job(name, "replay", f"{source} against {table.target}", *rest)
    return Job(name, "experiment", written["experiment"], *rest)


def _check_values(table: JobTable, where: str) -> None:
    """Refuse now what the commands would refuse at every start."""
    from restmeter.gate.minimums import parse_minimum
    from restmeter.suites.replay.target import check_target

    try:
        if isinstance(table, ReplayJobTable):
            check_target(table.target, bool(table.allow_remote))
        for metric, value in ((table.gate and table.gate.min) or {}).items():
            parse_minimum(metric, value)
    except RestmeterError as error:
        as_keys = str(error).replace("--allow-remote", "allow_remote = true").removeprefix("--")
        raise RestmeterError(f"{where}: {as_keys}") from None
