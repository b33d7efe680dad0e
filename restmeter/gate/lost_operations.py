"""Finds the operations that succeeded in the baseline, and no longer do."""

from collections.abc import Collection, Iterator

from restmeter.gate.behaviour import ID, Behaviour, without_parameter_names
from restmeter.gate.changes import Change, Outcome
from restmeter.gate.model import ApiSnapshot
from restmeter.gate.observing import Observation
from restmeter.openapi.inference import may_be_value

TITLE = "baseline operations"


def compare_operations(
    old: ApiSnapshot, new: ApiSnapshot, seen: Observation | None, expected: Collection[str]
) -> Outcome | None:
    """Compare the specification's operations, and those that only the traffic shows.

    A partial run answers only for those `expected`. None if there is nothing to go by.
    """
    if old.operations and not new.operations:
        return Outcome([], "Not measured, unlike in the baseline. Give --spec.", is_blind=True)
    if new.operations and not old.operations:
        message = "The baseline has no specification. Save it with --spec."
        return Outcome([], message, is_blind=True)
    lost, covered, before = old.covered & new.missed, new.covered, old.covered
    groups = {
        "No longer in the specification": old.covered - new.operations,
        "New and not covered": new.missed - old.operations,
    }
    if old.behaviour and seen:
        had = _successful(old.behaviour) - old.operations
        has = _successful(seen.behaviour)
        gone = (set(_operations_of_endpoints(expected, had)) if new.is_partial else had) - has
        judged = has | (had & seen.calls.keys())  # one that now fails is reported by itself
        # Without a call, it takes a specification to be sure that it was not named after an id.
        spared = {
            name
            for name in gone - seen.calls.keys()
            if old.operations
            or (not new.is_partial and _may_be_called_with_other_id(name, had, judged))
        }
        lost |= gone - spared
        if not old.operations:
            covered, before, groups = (
                has,
                had,
                {"Passed, as perhaps called with another id": spared},
            )
    elif not old.operations:
        return None
    silent = {name for name in lost if seen and seen.is_silent_stream(name)}
    lost, groups["Passed, as a stream that stayed open and silent"] = lost - silent, silent
    summary = f"{len(covered)} covered; the baseline has {len(before)}."
    if new.is_partial:
        summary = "Only some tests were run, so only what those had covered before is judged."
    notes = "".join(f" {k}: {', '.join(sorted(ops))}." for k, ops in groups.items() if ops)
    changes: list[Change] = []
    for name in sorted(lost):
        calls = seen.calls.get(name) if seen else None
        answers = [str(status or "nothing") for status in sorted(calls.statuses)] if calls else []
        how = f"answers {', '.join(answers)}" if answers else "was not called"
        problem = f"{name} {how}. " * bool(seen)
        message = f"{problem}{summary} Lost: {name}.{'' if changes else notes}"
        changes.append(Change(TITLE, name, "", message, calls.first if calls else None))
    return Outcome(changes, summary + notes)


def _successful(behaviour: Behaviour) -> set[str]:
    return {name for name, operation in behaviour.operations.items() if operation.succeeded}


def _may_be_called_with_other_id(name: str, had: set[str], called: set[str]) -> bool:
    """Whether a called operation may be this one: a template that fits it, or a new one."""
    method, *parts = _parts(name)
    for other in called:
        other_method, *others = _parts(other)
        if other_method == method and (
            _differs_in_values(parts, others, is_new=other not in had)
            or (other not in had and _is_deeper_value(*sorted([parts, others], key=len)))
        ):
            return True
    return False


def _differs_in_values(parts: list[str], others: list[str], *, is_new: bool) -> bool:
    """Whether each word that another path lacks may be a value. Only a new one has other words."""
    start: tuple[str, ...] = ()
    for part, other in zip(parts, others, strict=False):
        is_replaced = is_new and ID not in part and may_be_value(start, part)
        if other not in (part, ID) and not is_replaced:
            return False
        start = (*start, part if part == other else ID)
    return len(parts) == len(others)


def _parts(operation: str) -> list[str]:
    return without_parameter_names(operation).rstrip("/").split("/")


def _is_deeper_value(short: list[str], long: list[str]) -> bool:
    """Whether two paths may differ only in a value with slashes: `{}/files/{}`, `{}/files/a/{}`."""
    start = short[:-1]
    return ID in start and long[: len(start)] == start and short[-1] == long[-1] == ID


def _operations_of_endpoints(endpoints: Collection[str], operations: set[str]) -> Iterator[str]:
    """The operation that best fits each of a replay's, as `GET /notes/{id}` or `GET /notes/*`."""
    for endpoint in endpoints:
        parts, fitting = _parts(endpoint), []
        for name in operations:
            pairs = list(zip(own := _parts(name), parts, strict=False))
            if len(own) == len(parts) and all(a in (b, ID) or b == "*" for a, b in pairs):
                fitting.append((sum(a == b or (a, b) == (ID, "*") for a, b in pairs), name))
        if fitting:
            yield max(fitting)[1]
