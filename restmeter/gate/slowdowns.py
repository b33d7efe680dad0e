"""Finds the operations that got slower by more than the user's bound."""

from restmeter.gate.behaviour import Behaviour
from restmeter.gate.changes import Change, Outcome
from restmeter.gate.observing import Observation


def compare_times(old: Behaviour, seen: Observation, bound_s: float) -> Outcome:
    """Compare what each operation's successful requests usually take."""
    changes, compared, succeeded = [], 0, False
    for name, was, now in seen.behaviour.paired_with(old):
        succeeded |= now.succeeded
        if was.milliseconds is None or now.milliseconds is None:
            continue
        compared += 1
        if now.milliseconds - was.milliseconds > bound_s * 1000:
            calls = seen.calls[name]
            message = (
                f"{name} takes {now.milliseconds:,} ms, and took {was.milliseconds:,} ms. It may "
                f"take {bound_s * 1000:,.0f} ms more. Requests timed: {len(calls.seconds):,}."
            )
            changes.append(Change("slower", name, "", message, calls.slowest and calls.slowest[1]))
    if succeeded and not compared:
        message = "Not measured. Both the runs and the baseline need the time of each response."
        return Outcome([], message, is_blind=True)
    message = f"None is over {bound_s * 1000:,.0f} ms slower. Operations compared: {compared}."
    return Outcome(changes, message)
