"""Finds the requests that were refused for their credentials, and now succeed."""

from restmeter.gate.behaviour import Behaviour, Tally
from restmeter.gate.callers import HIDDEN
from restmeter.gate.changes import Change, Outcome
from restmeter.gate.observing import Observation

_BEYOND_CHANCE = 3  # refusals that all became successes


def compare_refusals(old: Behaviour, seen: Observation, *, is_partial: bool) -> Outcome:
    """Compare how each kind of caller fares with each operation."""
    kinds = [
        caller
        for operation in old.operations.values()
        for caller, tally in operation.callers.items()
        if tally.refused
    ]
    if not kinds:
        return Outcome([], "Not judged, since the baseline has no 401 or 403.")
    has_callers = any(operation.callers for operation in seen.behaviour.operations.values())
    if has_callers and not seen.has_headers and set(kinds) != {HIDDEN}:
        message = "Not measured, unlike in the baseline: the runs have no request headers."
        return Outcome([], f"{message} Record and ingest them with those.", is_blind=True)
    may_count = is_partial or seen.behaviour.has_traffic_like(old)
    is_same_traffic = not seen.behaviour.count_other_totals(old)
    changes, compared = [], 0
    for name, was, now in seen.behaviour.paired_with(old):
        for caller in sorted(was.callers.keys() & now.callers.keys()):
            before, after = was.callers[caller], now.callers[caller]
            is_all_gone = before.refused >= _BEYOND_CHANCE and not after.refused
            counts = may_count or is_all_gone
            is_telling = before.refused and (counts or not before.succeeded)
            compared += bool(is_telling)
            # Random traffic may come close to the baseline's, and draw one refusal less by chance.
            is_sure = caller == HIDDEN or is_same_traffic or not after.refused
            if is_telling and _is_opened(before, after, may_count=counts and is_sure):
                message = (
                    f"{name} now succeeds {caller}. Such requests: {after.refused:g} refused and "
                    f"{after.succeeded:g} successful; the baseline has {before.refused:g} and "
                    f"{before.succeeded:g}."
                )
                example = seen.calls[name].successes.get(caller)
                changes.append(Change("no longer refused", name, caller, message, example))
    message = f"None now succeeds. Kinds of refusal compared: {compared} of {len(kinds)}."
    if not may_count and compared < len(kinds):
        message += " The traffic is not the baseline's, so counts are not compared."
    return Outcome(changes, message)


def _is_opened(before: Tally, after: Tally, *, may_count: bool) -> bool:
    """Whether refusals became successes. That they are fewer only shows that a test is gone."""
    if not before.succeeded and not after.refused:
        return bool(before.refused and after.succeeded)
    is_same_number = abs(sum(before) - sum(after)) < 0.02  # they are rounded means
    return may_count and is_same_number and after.refused < before.refused
