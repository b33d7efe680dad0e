"""Finds the faults and the logged errors that a baseline does not know."""

from collections import defaultdict
from collections.abc import Iterator, Set
from typing import Any

from restmeter import queries
from restmeter.gate.cause_pairs import pair_causes
from restmeter.gate.model import ApiSnapshot, Causes, Check
from restmeter.metrics.faults import list_faults
from restmeter.metrics.session import Session


def can_compare_causes(old: ApiSnapshot, *, has_log: bool) -> bool:
    """Whether the baseline could have seen the traces that the runs have."""
    if old.causes is None:
        return False
    return old.has_server_log or not old.faults or bool(old.causes and not has_log)


def check_by_signature(session: Session, api: str, new: Set[str]) -> Iterator[Check]:
    """A failed check for each of these signatures."""
    for name, row in _listed(session, api, "signature", "fault_signature", new):
        yield _failure(api, f"new fault {name}", row)


def check_by_cause(
    session: Session, api: str, now: ApiSnapshot, old: ApiSnapshot, new_signatures: Set[str]
) -> Iterator[Check]:
    """A failed check for each new traced cause, and each new signature that no trace explains."""
    traced = _counted_ids(now.causes or {})
    new = traced - _known_ids(now.causes or {}, old.causes or {}, now.rules == old.rules)
    signatures, from_log, untraced = defaultdict(list), set(), set()
    for row in session.select(queries.read("select/gate_signature_causes")).to_pylist():
        if row["api"] != api:
            continue
        cause, signature = row["fault_cause"], row["fault_signature"]
        if row["is_from_log"]:
            from_log.add(cause)
        if signature in new_signatures:
            signatures[cause].append(signature)
            if cause not in traced:
                untraced.add(signature)
    titles = set(untraced)
    for name, row in _listed(session, api, "cause", "fault_cause", new):
        unused = (each for each in signatures[name] if each not in titles)
        titles.add(title := name if name in from_log else next(unused, name))
        yield _failure(api, f"new fault {title}", row)
    yield from check_by_signature(session, api, untraced)


def check_logged_errors(
    session: Session, api: str, now: ApiSnapshot, old: ApiSnapshot | None, reported: Set[str]
) -> Iterator[Check]:
    """Check that each other logged error is in the baseline, as such an error or as a fault.

    `reported` has the titles of the checks that have already failed.
    """
    new = _counted_ids(now.logged)
    if old:
        new -= _known_ids(_with_logged(now), _with_logged(old), has_same_rules=False)
    unreported = {name for name in new if f"new fault {name}" not in reported}
    for name, row in _listed(session, api, "logged", "fault_cause", unreported):
        check = _failure(api, f"new logged error {name}", row)
        yield check._replace(message=f"{check.message}, on line {row['line']} of {row['log']}")
    if not new:
        message = f"None is new. The baseline has {len(old.logged)}." if old else "None."
        yield Check(api, "logged errors", True, message)


def _with_logged(api: ApiSnapshot) -> Causes:
    causes = dict(api.causes or {})
    for name, cause in api.logged.items():
        fault = causes.get(name, cause)
        causes[name] = cause._replace(
            operations=cause.operations | fault.operations, messages=cause.messages | fault.messages
        )
    return causes


def _counted_ids(causes: Causes) -> set[str]:
    return {ruled.id for cause in causes.values() for ruled in cause.counted_as}


def _known_ids(now: Causes, before: Causes, has_same_rules: bool) -> set[str]:
    """The known causes, by their ids under the rules.

    A merged cause is known if any part of it is. One that is split must have had the same part, but
    that can be told only under the same rules.
    """
    partners = pair_causes(now, before)
    merged = {key for cause in before.values() for key in cause.ruled}
    types = {cause.description.partition(" at ")[0] for cause in before.values()}
    known = set()
    for name, cause in now.items():
        partner = before[partners[name]] if name in partners else None
        for ruled in cause.counted_as:
            if cause.is_frameless and cause.description in types:  # it may be any of those
                is_known = True
            elif not ruled.is_split:
                is_known = bool(partner) or ruled.id in merged
            else:
                is_comparable = has_same_rules and partner and partner.ruled
                is_known = bool(partner and (ruled.key in partner.ruled or not is_comparable))
            if is_known:
                known.add(ruled.id)
    return known


def _listed(
    session: Session, api: str, by: str, key: str, wanted: Set[str]
) -> list[tuple[str, dict[str, Any]]]:
    rows = list_faults(session, by).to_pylist() if wanted else []
    return [(row[key], row) for row in rows if row["api"] == api and row[key] in wanted]


def _failure(api: str, title: str, row: dict[str, Any]) -> Check:
    """A title ends in the error's id, which also accepts it."""
    name = title.rpartition(" ")[2]
    return Check(api, title, False, row["description"], row["frame"], row["curl"], name)
