"""Sums up the traced causes of some runs, in the form that a baseline keeps."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

from restmeter import queries
from restmeter.faults.application import Application
from restmeter.faults.causes import Cause, CauseFinder
from restmeter.faults.signatures.rules import NO_RULES
from restmeter.faults.signatures.signing import masked_message, message_id
from restmeter.faults.traces import Trace, trace_in_body
from restmeter.gate.examples import failed_call, without_private_values
from restmeter.gate.model import Causes, CauseUnderRules, TracedCause
from restmeter.ingest.facts import Keep
from restmeter.metrics.session import Session

Row = dict[str, Any]

_MOST_MESSAGES = 8
_FOLDER = re.compile(r"(?:(?<=\()|(?<= at ))[^()/]*/(?=[^()/]*\)?$)")


def read_fault_causes(session: Session) -> dict[str, Causes]:
    """By API, the causes of the 5XX responses that have a trace."""
    return _by_api(session, session.select(queries.read("select/gate_traces")).to_pylist())


def read_logged_causes(session: Session) -> dict[str, Causes]:
    """By API, the causes of the logged errors that are no faults."""
    query = queries.read("select/gate_logged")
    if not session.select(query).num_rows:
        return {}
    # A message may repeat what was sent, and so far only failed requests were read whole.
    return _by_api(session, session.select(query, keep=Keep.ALL).to_pylist())


def _by_api(session: Session, rows: list[Row]) -> dict[str, Causes]:
    finder_of = _finders_without_rules(session)
    groups: dict[tuple[str, str], list[tuple[Cause, Row]]] = defaultdict(list)
    for row in rows:
        exchange = failed_call(row)
        if row["links"]:
            trace = Trace.from_json(row["links"]).with_messages(row["messages"])
        elif in_body := trace_in_body(exchange.response_text):
            trace = in_body
        else:
            continue
        cause = Cause(row["fault_cause"], row["description"], site=row["site"])
        if finder := finder_of(row["run_id"]):
            cause = finder.logged_cause(trace)
        masked = masked_message(trace.root.message, exchange)
        row["message_id"] = message_id(without_private_values(masked, set()))
        row["is_frameless"] = not trace.root.frames
        groups[row["api"], cause.id or ""].append((cause, row))
    found: dict[str, Causes] = defaultdict(dict)
    for (api, name), group in groups.items():
        found[api][name] = _summed_up(group[0][0], [row for _, row in group])
    return found


def _finders_without_rules(session: Session) -> Callable[[int], CauseFinder | None]:
    """A function from a run to what finds its causes again. None if the run has no rules."""

    @cache
    def finder_of(run_id: int) -> CauseFinder | None:
        database = session.database()
        (run,) = database.records("from _store.runs where run_id = ?", [run_id])
        if run["signature_rules"] == NO_RULES:
            return None
        measured = database.value(queries.read("select/measured_files"), [run_id])
        return CauseFinder(lambda: Application(measured or (), run["application_code"] or ()), [])

    return finder_of


def _summed_up(cause: Cause, rows: list[Row]) -> TracedCause:
    """An unsure join may name the wrong request, so it counts only where there is no sure one."""
    sure = [row for row in rows if row["is_sure"]]
    times: Counter[str] = Counter()
    for row in sure or rows:
        times[row["message_id"]] += row["times"]
    # Without the right request, what a message repeats of it stays in. Such a one rarely recurs.
    messages = sorted(name for name, count in times.items() if name and (sure or count > 1))
    counted_as = {
        CauseUnderRules(
            row["fault_cause"],
            row["site"] or row["fault_cause"],
            is_split=row["description"].startswith(f"{cause.description} ["),
        )
        for row in rows
    }
    return TracedCause(
        cause.site,
        _FOLDER.sub("", cause.description),  # it may be the one that the build lies in
        frozenset(row["operation"] for row in sure or rows if row["operation"]),
        frozenset(messages[:_MOST_MESSAGES]),
        frozenset(ruled.key for ruled in counted_as if ruled.id != cause.id),
        frozenset(counted_as),
        cause.site is None and all(row["is_frameless"] for row in rows),
    )
