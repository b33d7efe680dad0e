"""The models of the `[jobs.NAME]` tables. Their context has the `folder` that paths start from.

A key is the command's option of the same name. A file need not exist until the job runs.
"""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from croniter import CroniterError, croniter
from pydantic import Field, PlainValidator, ValidationInfo

from restmeter.config.durations import read_duration
from restmeter.config.experiment_file import Command, FromOne, Globs
from restmeter.config.gate_names import read_change_ids, read_check_names
from restmeter.config.problems import shown, unwanted
from restmeter.config.settings import Settings
from restmeter.config.validation import (
    ONE_OR_MANY,
    UNSET,
    Amount,
    Flag,
    Model,
    Text,
    Wants,
    satisfies,
    validate,
)
from restmeter.errors import RestmeterError

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def _absolute_path(text: object, info: ValidationInfo) -> Path:
    if not isinstance(text, str) or not text or "\0" in text or "://" in text:
        raise unwanted(text, "a path on this machine, in quotes")
    return Path((info.context or {})["folder"], os.path.expanduser(text))  # noqa: PTH111


def _read_schedule(value: object) -> str:
    wanted = 'five cron fields that name a time that comes, such as "0 2 * * *"'
    # croniter would draw another time for an R whenever it is asked.
    if not isinstance(value, str) or len(value.split()) != 5 or re.search(r"(?i)\bR\b", value):
        raise unwanted(value, wanted)
    try:
        croniter(value).get_next()
    except CroniterError:
        raise unwanted(value, wanted) from None
    return value


_Word = Annotated[Text, satisfies(lambda text: "\0" not in text)]
_Path = Annotated[Path, PlainValidator(_absolute_path)]
_Paths = Annotated[list[_Path], ONE_OR_MANY]
_Duration = Annotated[str, PlainValidator(lambda text: read_duration(text) and text)]
_Minimums = Annotated[dict[str, Any], Wants('a table such as { line_coverage = "80%" }')]


class JobGateTable(Model):
    """A `[jobs.NAME.gate]` table: the options of `restmeter gate`."""

    baseline: _Path = UNSET
    save_baseline: _Path = UNSET
    min: _Minimums = UNSET
    fail_on_logged: Flag = UNSET
    diff: _Word = UNSET
    max_slowdown: _Duration = UNSET
    skip: Annotated[tuple[str, ...], PlainValidator(read_check_names)] = UNSET
    accept: Annotated[tuple[str, ...], PlainValidator(read_change_ids)] = UNSET
    junit: _Path = UNSET
    summary: _Path = UNSET


class _CommonKeys(Model):
    budget: _Duration = UNSET
    schedule: Annotated[str, PlainValidator(_read_schedule)] = UNSET
    gate: JobGateTable = UNSET


class ReplayJobTable(_CommonKeys):
    """A job that runs `restmeter replay`."""

    replay: _Path
    target: Annotated[_Word, Wants('the API\'s address, such as "http://localhost:8080"')]
    auth: _Path = UNSET
    server_log: _Path = UNSET
    log_wait: _Duration = UNSET
    command: Command = UNSET
    code: _Paths = UNSET
    classes: _Paths = UNSET
    jacoco: _Word = UNSET
    code_include: Globs = UNSET
    code_exclude: Globs = UNSET
    per_request: Flag = UNSET
    faults: Flag = UNSET
    spec: _Paths = UNSET
    api: _Word = UNSET
    host: Annotated[list[_Word], ONE_OR_MANY, Wants("a host, or a list of them")] = UNSET
    rate: Amount = UNSET
    concurrency: Annotated[int, Field(ge=1, le=256), Wants("a whole number from 1 to 256")] = UNSET
    timeout: _Duration = UNSET
    allow_remote: Flag = UNSET


class ExperimentJobTable(_CommonKeys):
    """A job that runs `restmeter run`."""

    experiment: _Path
    repetitions: FromOne = UNSET
    scheduler: _Word = UNSET


JobTable = ReplayJobTable | ExperimentJobTable


def read_job_tables(settings: Settings) -> dict[str, JobTable]:
    """The checked table of each job, by its name."""
    file, written = settings.file, settings.table.get("jobs", {})
    if not isinstance(written, dict):
        raise RestmeterError(
            f"{file}: jobs is {shown(written)}, but must be tables such as [jobs.nightly]."
        )
    tables: dict[str, JobTable] = {}
    for name, table in written.items():
        if not _NAME.fullmatch(name) or name.lower() in map(str.lower, tables):
            raise RestmeterError(
                f"{file}: the job {shown(name)} needs a name for a folder of its own. Use up to 64 "
                "letters, digits, - and _, and let names differ in more than their case."
            )
        if not isinstance(table, dict) or ("replay" in table) == ("experiment" in table):
            raise RestmeterError(
                f"{file}: [jobs.{name}] must be a table with one thing to run. Give it either "
                'replay = "suite.yaml" or experiment = "experiment.toml".'
            )
        model: type[JobTable] = ReplayJobTable if "replay" in table else ExperimentJobTable
        context = {"folder": file.absolute().parent}
        tables[name] = validate(model, table, file, at=["jobs", name], context=context)
    return tables
