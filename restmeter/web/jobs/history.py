"""A job's executions on disk: one folder for each, with its `job.json`."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from restmeter.config.validation import Model, Wants, validate
from restmeter.errors import RestmeterError
from restmeter.output.files import replacing
from restmeter.proxy_addons.folder import RecordingError, parse_versioned
from restmeter.web.jobs.locks import JobLock
from restmeter.web.jobs.model import OUTPUT, RECORD, REPORT, STOP, Execution, Trigger, Verdict

FORMAT = 1
STOPPED = "It was stopped."
_ID, _ID_FORMAT = re.compile(r"[0-9]{8}-[0-9]{6}-[0-9]{6}"), "%Y%m%d-%H%M%S-%f"
_MEND = "Mend it, or delete its folder."
_Time = Annotated[float, Field(ge=0, lt=2**34), Wants("seconds since 1970")]
_State = Literal["running", "passed", "partial", "failed", "error", "stopped", "skipped"]


class Record(Model):
    """What `job.json` says. The other states follow from the job's lock and from a stop."""

    model_config = ConfigDict(extra="ignore")

    trigger: Annotated[Trigger, Wants('"page" or "schedule"')]
    started_at: _Time
    ended_at: _Time | None = None
    state: Annotated[_State, Wants('a state, such as "passed"')]
    gate: Annotated[Verdict | None, Wants('"passed", "failed", "error" or null')] = None
    summary: Annotated[str, Wants("text")]
    chosen: Annotated[dict[str, list[str]], Wants("lists of names")] = Field(default_factory=dict)


class History:
    """The executions of one job under `root`, which is the folder `restmeter-jobs`."""

    def __init__(self, root: Path, job: str) -> None:
        self.root, self.job, self.lock = root, job, JobLock(root, job)
        self._folder = root / "history" / job

    def folder(self, execution_id: str) -> Path:
        return self._folder / execution_id

    def run_folder(self, execution_id: str) -> Path:
        return self.root / "runs" / f"{self.job}-{execution_id}"

    def ids(self) -> list[str]:
        """Newest first."""
        names = (path.name for path in self._folder.glob("*"))
        return sorted(filter(_ID.fullmatch, names), reverse=True)

    def has(self, execution_id: str) -> bool:
        return bool(_ID.fullmatch(execution_id)) and self.folder(execution_id).exists()

    def add(self, **facts: Any) -> str:
        """Record a new execution, and return its id. Call it inside the lock's turn."""
        now = datetime.now(UTC)
        execution_id = now.strftime(_ID_FORMAT)
        self.folder(execution_id).mkdir(parents=True)
        ended_at = None if facts["state"] == "running" else now.timestamp()
        self.write(execution_id, Record(started_at=now.timestamp(), ended_at=ended_at, **facts))
        return execution_id

    def write(self, execution_id: str, record: Record) -> None:
        with replacing(self.folder(execution_id) / RECORD) as file:
            file.write(json.dumps({"format": FORMAT, **dict(record)}, indent=2).encode() + b"\n")

    def record(self, execution_id: str) -> Record:
        path = self.folder(execution_id) / RECORD
        try:
            return validate(Record, parse_versioned(path, path.read_bytes(), FORMAT, _MEND), path)
        except OSError as error:
            raise RestmeterError(f"cannot read {path}: {error.strerror}. {_MEND}") from None
        except RecordingError as error:
            raise RestmeterError(str(error)) from None

    def read(self, execution_id: str) -> Execution:
        """An execution in its true state, also if its supervisor could not record that."""
        execution = self._as_recorded(execution_id)
        if execution.state not in ("running", "unreadable"):
            return execution
        with self.lock.turn():  # it may have been beginning or ending
            execution, holder = self._as_recorded(execution_id), self.lock.holder()
        if execution.state != "running":
            return execution
        is_stopped = (execution.folder / STOP).exists()
        if holder and holder.id == execution_id:
            stopping = replace(execution, state="stopping", summary="It is being stopped.")
            return stopping if is_stopped else execution
        last_sign = max(
            execution.started_at, *(_mtime(execution.folder / f) for f in (OUTPUT, STOP))
        )
        if is_stopped:
            return replace(execution, state="stopped", summary=STOPPED, ended_at=last_sign)
        summary = "It died before it could record its end."
        return replace(execution, state="interrupted", summary=summary, ended_at=last_sign)

    def stamp(self) -> object:
        """Changes when an execution is added, prints, is stopped or ends."""
        with self.lock.turn():
            holder = self.lock.holder()
        sizes = []
        for path in (self.folder(holder.id) / name for name in (OUTPUT, STOP)) if holder else ():
            with suppress(OSError):
                sizes.append(path.stat().st_size)
        return holder, sizes, len(self.ids()), _mtime(self._folder)

    def _as_recorded(self, execution_id: str) -> Execution:
        folder, run = self.folder(execution_id), self.run_folder(execution_id)
        try:
            facts = dict(self.record(execution_id))
        except RestmeterError as error:
            facts = {"trigger": "page", "started_at": _time_of(execution_id), "ended_at": None}
            facts |= {"state": "unreadable", "gate": None, "summary": str(error), "chosen": {}}
        return Execution(
            self.job,
            execution_id,
            **facts,
            run_folder=run if run.is_dir() else None,
            report=folder / REPORT if (folder / REPORT).is_file() else None,
            folder=folder,
        )


def _time_of(execution_id: str) -> float:
    try:
        return datetime.strptime(execution_id, _ID_FORMAT).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return 0


def _mtime(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0
