"""Whether the runs have the server logs that a check needs. Without them it would pass blindly."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from restmeter import queries
from restmeter.gate.model import ApiSnapshot, Check
from restmeter.ingest.server_logs.files import find_server_logs
from restmeter.metrics.session import Session
from restmeter.store.database import is_study

Logs = list[dict[str, Any]]

_PROBLEMS = {
    "unseen": "has no server log",
    "damaged": "has a damaged server log",
    "foreign": "has a server log that does not fit it",
    "empty": "has a server log without a trace",
}
_ADVICE = "Record the API's output, or give --server-log."


def read_logs(session: Session) -> dict[str, Logs]:
    """The rows of select/gate_logs.sql, by API."""
    logs: dict[str, Logs] = {}
    for row in session.select(queries.read("select/gate_logs")).to_pylist():
        logs.setdefault(row["api"], []).append(row)
    return logs


def are_usable(logs: Logs) -> bool:
    """Whether there is a log, and one for each run that has a 5XX."""
    has_log = [row["log"] in ("read", "empty") for row in logs]
    return any(has_log) and all(
        has or not row["failures"] for has, row in zip(has_log, logs, strict=True)
    )


def check_logs_as_in_baseline(api: str, logs: Logs, old: ApiSnapshot) -> Iterator[Check]:
    """Fail if a log explained the baseline's faults, and none explains those of a run."""

    def is_blind(row: dict[str, Any]) -> bool:
        if row["log"] == "empty":  # which is right once every exception has been fixed
            return bool(old.causes and row["crashes"])
        return bool(row["failures"] and row["log"] != "read")

    if old.has_server_log and (blind := list(filter(is_blind, logs))):
        message = f"Not measured, unlike in the baseline: {_problems(blind)}. {_ADVICE}"
        yield Check(api, "baseline server log", False, message)


def check_logs_exist(session: Session, api: str, logs: Logs) -> Iterator[Check]:
    """Fail if a run has no log to find logged errors in."""
    # A study does not say whether a run without 5XX had a log without traces, or none.
    may_have_one = session.current_settings().server_log or any(map(is_study, session.sources))

    def is_blind(row: dict[str, Any]) -> bool:
        if row["log"] == "unseen" and not row["failures"]:
            return not (may_have_one or find_server_logs(Path(row["source"]), api))
        return row["log"] not in ("read", "empty")

    if blind := list(filter(is_blind, logs)):
        yield Check(api, "server log", False, f"Not measured: {_problems(blind)}. {_ADVICE}")


def _problems(logs: Logs) -> str:
    return ", ".join(f"{row['tool']}/{row['run']} {_PROBLEMS[row['log']]}" for row in logs)
