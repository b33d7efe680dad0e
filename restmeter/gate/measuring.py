"""Measures runs for the gate: their counts, their soundness and their snapshot."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from restmeter import queries
from restmeter.errors import RestmeterError
from restmeter.gate import causes, examples, server_logs
from restmeter.gate.model import CODE_METRICS, ApiSnapshot, Check, Count, Snapshot
from restmeter.ingest.facts import Keep
from restmeter.metrics import audit
from restmeter.metrics.session import Session

Runs = list[dict[str, Any]]


def read_runs(session: Session) -> Runs:
    """One row of select/gate_runs.sql for each run. There must be at least one."""
    rows: Runs = session.select(queries.read("select/gate_runs")).to_pylist()
    if not rows:
        raise RestmeterError("there is no run to check. Name a study, a folder or a log with one.")
    return rows


def is_partial(run: dict[str, Any]) -> bool:
    """Whether a run is a replay of only some tests: those of a change, or of some operations."""
    return run["expected_operations"] is not None


def read_counts(
    session: Session, *, spec: bool = False
) -> dict[tuple[str, str], dict[str, Count | None]]:
    """By API and metric, each run's counts. None where it was not measured."""
    keep = Keep.ALL if spec else Keep.FAULTS
    rows = session.select(queries.read("select/gate_counts"), keep=keep).to_pylist()
    if spec:
        rows += session.select(queries.read("select/gate_spec_counts")).to_pylist()
    found: dict[tuple[str, str], dict[str, Count | None]] = defaultdict(dict)
    for row in rows:
        measured = row["covered"] is not None and row["total"]
        count = Count(row["covered"], row["total"]) if measured else None
        found[row["api"], row["metric"]][f"{row['tool']}/{row['run']}"] = count
    return found


def check_soundness(session: Session, rows: Runs) -> Iterator[Check]:
    """Check that each run was read, got answers and has no audit error.

    A broken run finds no new fault, so it must not pass.
    """
    problems = defaultdict(list)
    for finding in audit.audit_runs(session).to_pylist():
        if finding["severity"] == "error":
            problems[finding["api"], finding["tool"], finding["run"]].append(finding["message"])
    for row in rows:
        found = problems[row["api"], row["tool"], row["run"]]
        if not row["answered"] and (row["requests"] or not is_partial(row)):
            found.append("No request was answered.")
        message = " ".join(found) or f"Requests answered: {row['answered']}. No audit errors."
        yield Check(row["api"], f"run {row['tool']}/{row['run']}", not found, message)
    for error in session.errors:
        yield Check(None, "unreadable run", False, error)


def signature_settings(rows: Runs, api: str) -> tuple[int, str]:
    """The version and the rules that an API's faults were signed with."""
    ways = {(r["signature_version"], r["signature_rules"]) for r in rows if r["api"] == api}
    if len(ways) > 1:
        raise RestmeterError(
            f"the runs of {api} were signed under different rules. Label them alike with "
            "restmeter ingest."
        )
    return ways.pop()


def take_snapshot(
    session: Session, rows: Runs, logs: dict[str, server_logs.Logs], *, with_logged: bool
) -> Snapshot:
    """Sum up the runs of each API: what all covered, their lowest coverage, and every fault.

    `with_logged` adds the other logged errors. What the operations do is left to `observing`.
    """
    apis: dict[str, ApiSnapshot] = {}
    for row in rows:
        # A partial run answers only for the operations that its tests were expected to cover.
        spared = set(row["missed"]) - set(row["expected_operations"]) if is_partial(row) else set()
        reached = spared.union(row["covered"])
        api = apis.setdefault(
            row["api"], ApiSnapshot(row["title"], reached, set(), is_partial=True)
        )
        api.missed = api.operations.union(row["covered"], row["missed"])
        api.covered.intersection_update(reached)
        api.missed -= api.covered
        api.is_partial = api.is_partial and is_partial(row)
    whole = {(row["api"], f"{row['tool']}/{row['run']}") for row in rows if not is_partial(row)}
    for (name, metric), all_runs in read_counts(session).items():
        by_run = {run: count for run, count in all_runs.items() if (name, run) in whole}
        if metric in CODE_METRICS and by_run and all(by_run.values()):
            apis[name].counts[metric] = min(filter(None, by_run.values()), key=lambda c: c.share)
    for row in session.select(queries.read("select/gate_examples")).to_pylist():
        entry = examples.baseline_fault(row, *signature_settings(rows, row["api"]))
        apis[row["api"]].faults[row["fault_signature"]] = entry
    traced = causes.read_fault_causes(session)
    logged = causes.read_logged_causes(session) if with_logged else {}
    for name, api in apis.items():
        api.causes, api.logged = traced.get(name, {}), logged.get(name, {})
        api.has_server_log = server_logs.are_usable(logs[name])
        api.rules = examples.signing_stamp(*signature_settings(rows, name))["rules"]
    return Snapshot(rows[0]["definitions"], apis)
