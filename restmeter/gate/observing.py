"""Learns from runs what each of their operations does."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from restmeter import queries
from restmeter.gate.behaviour import (
    NULL_FINDING,
    Behaviour,
    Example,
    Finding,
    OperationBehaviour,
    Tally,
)
from restmeter.gate.callers import Callers
from restmeter.gate.exchanges import read_exchanges
from restmeter.gate.learned_operations import learn_operations
from restmeter.gate.response_shapes import ResponseShapes
from restmeter.ingest.facts import Details, Keep
from restmeter.ingest.operation_labels import InferredLabeller
from restmeter.metrics.session import Session
from restmeter.openapi.credentials import declared_places
from restmeter.openapi.grpc_part import messages_in
from restmeter.store.database import Database

Row = dict[str, Any]

# The checks that need `observe`, and so every header and body.
CHECKS = frozenset(
    ["operations", "fields", "credentials", "slowdown", "spec-coverage", "conformance"]
)


@dataclass
class Calls:
    """The requests to one operation, as far as a failed check tells of them."""

    first: Example
    statuses: set[int] = field(default_factory=set)  # 0 stands for no answer
    was_left: bool = False  # whether the client of one stopped waiting
    seconds: list[float] = field(default_factory=list)  # of the successes
    slowest: tuple[float, Example] | None = None
    successes: dict[str, Example] = field(default_factory=dict)  # by the kind of caller


@dataclass
class Observation:
    """The `behaviour` of one API's runs, which a baseline keeps, and the detail behind it."""

    learned: InferredLabeller  # names the requests that no specification does
    behaviour: Behaviour = field(default_factory=Behaviour)
    calls: dict[str, Calls] = field(default_factory=dict)
    bodies: ResponseShapes = field(default_factory=ResponseShapes)
    has_headers: bool = False
    document: str | None = None  # the specification of the latest run that has one
    # By operation, the documented items that were not tested, and those that may have been.
    untested: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    unknown: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    findings: dict[Finding, Row] = field(default_factory=dict)

    def is_silent_stream(self, name: str) -> bool:
        """Whether a method's streams were left before any message, which timing may decide."""
        calls, path = self.calls.get(name), name.removeprefix("POST ")
        if not (calls and calls.was_left) or any(s // 100 in (2, 5) for s in calls.statuses):
            return False
        messages = messages_in(self.document)
        return bool(messages and messages.is_stream(path, "response"))


def details_needed(skip: Collection[str]) -> Details:
    """What `observe` reads of the runs, beyond their requests."""
    return Details.NONE if "conformance" in skip else Details.CONFORMANCE


def observe(
    session: Session, known: Mapping[str, Iterable[str]], skip: Collection[str]
) -> dict[str, Observation]:
    """What each API does. `known` has the baseline's operations that no specification names.

    The costly parts that only a check to `skip` would need are left unmeasured.
    """
    database = session.database(Keep.ALL, details_needed(skip))
    runs, calls = defaultdict(list), defaultdict(list)
    for run in database.records(queries.read("select/gate_sources")):
        runs[run["api"]].append(run)
    for row in database.records(queries.read("select/gate_calls")):
        calls[row["api"]].append(row)
    found = {api: _observe_api(database, runs[api], calls[api], known.get(api, ())) for api in runs}
    if "spec-coverage" not in skip:
        _add_spec_items(database, found)
    if "conformance" not in skip:
        _add_findings(database, found)
    return found


def _observe_api(
    database: Database, runs: list[Row], calls: list[Row], known: Iterable[str]
) -> Observation:
    seen = Observation(learn_operations(database, runs, known))
    seen.document = next(filter(None, (run["document"] for run in reversed(runs))), None)
    _count_calls(seen, calls, len(runs))

    counts: dict[tuple[str, str], Counter[bool]] = defaultdict(Counter)
    for run in runs:
        callers = Callers(declared_places(json.loads(run["document"] or "{}")))
        for exchange in read_exchanges(database, run):
            name = exchange.operation or seen.learned.name(
                exchange.method, exchange.target, exchange.route
            )
            seen.has_headers |= exchange.request_headers is not None
            callers.add(exchange, name)
            if exchange.succeeded:
                seen.bodies.add(exchange, name)
        for name, caller, succeeded, times, example in callers.counts():
            counts[name, caller][succeeded] += times
            if succeeded:
                seen.calls[name].successes.setdefault(caller, example)
    for (name, caller), count in counts.items():
        means = (round(count[succeeded] / len(runs), 2) for succeeded in (False, True))
        seen.behaviour.operations[name].callers[caller] = Tally(*means)
    for name, operation in seen.behaviour.operations.items():
        operation.responses = seen.bodies.fields(name)
    return seen


def _count_calls(seen: Observation, rows: list[Row], runs: int) -> None:
    requests, successful_runs = Counter[str](), defaultdict(set)
    for row in rows:
        name = row["operation"] or seen.learned.name(row["method"], row["path"], row["route"])
        calls = seen.calls.setdefault(name, Calls((row["run_id"], row["first_seq"])))
        calls.statuses.update(row["statuses"])
        calls.was_left |= row["was_left"]
        requests[name] += row["requests"]
        if _succeeded(row):
            successful_runs[name].add(row["run_id"])
        if row["seconds"]:
            calls.seconds += row["seconds"]
            slowest = max(row["seconds"]), (row["run_id"], row["slowest_seq"])
            calls.slowest = max(slowest, calls.slowest or slowest)
    for name, calls in seen.calls.items():
        seen.behaviour.operations[name] = OperationBehaviour(
            round(requests[name] / runs, 2),
            len(successful_runs[name]) == runs,
            milliseconds=_usual_milliseconds(calls.seconds),
        )


def _succeeded(row: Row) -> bool:
    return any(200 <= status <= 299 for status in row["statuses"])


def _usual_milliseconds(seconds: list[float]) -> int | None:
    """The median without the slowest two, which may be a cold start and an outlier."""
    usual = sorted(seconds)[: max(1, len(seconds) - 2)]
    return round(1000 * statistics.median_low(usual)) if usual else None


def _add_spec_items(database: Database, found: dict[str, Observation]) -> None:
    for seen in found.values():
        seen.behaviour.has_spec_items = True
    for row in database.records(queries.read("select/gate_spec_items")):
        seen, name, item = found[row["api"]], row["operation"], f"{row['criterion']}: {row['item']}"
        operation = seen.behaviour.operations.get(name)
        if row["tested"] and row["is_lasting"] and operation and operation.succeeded:
            operation.tested.add(item)
        elif not row["tested"]:
            (seen.unknown if row["tested"] is None else seen.untested)[name].add(item)


def _add_findings(database: Database, found: dict[str, Observation]) -> None:
    for row in database.records(queries.read("select/gate_conformance")):
        seen, operation = found[row["api"]], row["operation"] or ""
        if operation and row["path"] is not None:
            operation = seen.learned.name(operation.partition(" ")[0], row["path"], row["route"])
        is_null = row["kind"] == "response-body" and row["message"].startswith("is null")
        kind = NULL_FINDING if is_null else row["kind"]
        seen.findings.setdefault(Finding(kind, operation, row["field"] or ""), row)
    for seen in found.values():
        seen.behaviour.findings = set(seen.findings)
