"""Brings a saved behaviour up to date. What is still true stays, so only real changes show."""

from dataclasses import replace

from restmeter.gate.behaviour import Behaviour, Fields, OperationBehaviour
from restmeter.gate.behaviour_json import behaviour_to_json
from restmeter.gate.callers import HIDDEN
from restmeter.gate.changed_fields import breaches
from restmeter.gate.observing import Observation
from restmeter.gate.spec_checks import is_met_by_chance

_NOISE_MS = 250
_STALE_SHARE = 0.125  # of the counts, which leaves `Behaviour.has_traffic_like` room for a change


def renewed(saved: Behaviour, seen: Observation, bound_s: float | None) -> Behaviour:
    """What to save in place of `saved`. `bound_s` is the bound on a slowdown, if there is one."""
    now = seen.behaviour
    is_replay = seen.has_headers and any(HIDDEN in op.callers for op in now.operations.values())
    if not is_replay:
        # Counts that vary by chance are not worth a change of the file, unless it changes anyway.
        varies = not now.has_traffic_like(saved, apart_from=1)
        kept = _merged(saved, seen, bound_s, varies=varies)
        if varies or now.count_other_totals(saved) <= _STALE_SHARE * saved.size:
            for _, was, operation in kept.paired_with(saved):
                operation.requests = was.requests
            if behaviour_to_json(kept) == behaviour_to_json(saved):
                return saved
    return _merged(saved, seen, bound_s, varies=False)


def _merged(
    saved: Behaviour, seen: Observation, bound_s: float | None, *, varies: bool
) -> Behaviour:
    """With `varies`, what the runs merely did not happen to meet stays too."""
    now = seen.behaviour
    operations = dict(now.operations)
    for name, was, new in now.paired_with(saved):
        operation = replace(new, responses=dict(new.responses), tested=set(new.tested))
        for status, fields in was.responses.items():
            shape = seen.bodies.shapes.get(name, {}).get(status)
            if shape is None:
                if varies and new.responses.keys() <= was.responses.keys() and new.succeeded:
                    operation.responses[status] = fields
            elif not any(breaches(fields, shape, name, seen.bodies)):
                operation.responses[status] = _extended(fields, new.responses[status])
        if _is_as_fast(was.milliseconds, new.milliseconds, bound_s):
            operation.milliseconds = was.milliseconds
        operation.tested |= was.tested - seen.untested.get(name, set())
        if varies:
            _keep_what_varies(was, operation)
        operations[name] = operation
    findings = saved.findings if now.findings is None else now.findings
    return Behaviour(operations, findings, now.has_spec_items or saved.has_spec_items)


def _extended(saved: Fields, new: Fields) -> Fields:
    """The saved fields with those that are now always there. An optional one comes and goes."""
    fields = dict(saved)
    unsaved_optional = tuple(
        path + step
        for path, field in new.items()
        if field.is_optional and path not in saved
        for step in ".["
    )
    for path, field in new.items():
        if was := saved.get(path):
            is_optional = was.is_optional or field.is_optional
            fields[path] = was._replace(types=was.types or field.types, is_optional=is_optional)
        elif not (path + ".").startswith(unsaved_optional):
            fields[path] = field
    return fields


def _is_as_fast(saved_ms: int | None, new_ms: int | None, bound_s: float | None) -> bool:
    if saved_ms is None or new_ms is None:
        return False
    noise = max(_NOISE_MS, min(saved_ms, new_ms)) if bound_s is None else bound_s * 1000
    return abs(new_ms - saved_ms) <= noise


def _keep_what_varies(was: OperationBehaviour, new: OperationBehaviour) -> None:
    new.callers = dict(new.callers)
    for caller, tally in was.callers.items():
        now = new.callers.get(caller, tally)
        if tally.succeeded or not now.succeeded:
            new.callers[caller] = tally
    by_chance = set(filter(is_met_by_chance, was.tested))
    new.tested = {item for item in new.tested if not is_met_by_chance(item)} | by_chance
