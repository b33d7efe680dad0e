"""Decides what a suite can make of requests whose headers or bodies the log lacks."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from restmeter.errors import warn
from restmeter.output.text import in_short
from restmeter.suites.calls import ANSWER, BODY, HEADERS, Call
from restmeter.suites.scenarios.naming import filled_path

_NAMED = 5


class PartialCalls:
    """Sorts the calls of one `generate`, and remembers what it left out or doubted."""

    def __init__(self) -> None:
        self._left_out: Counter[str] = Counter()  # passing requests, by operation
        self._lacks_ids = self._lacks_credentials = False

    def usable(self, calls: Iterable[Call]) -> Iterator[Call]:
        """The calls that can be sent again. One that may then lack something may be refused.

        Without headers, even a DELETE is left out: nothing could make the thing that it removes.
        """
        runs = groupby(calls, lambda call: call.run_id)
        for call in (call for _, run in runs for call in _without_deleted(list(run))):
            lacks_headers = HEADERS in call.unlogged
            if BODY in call.unlogged or (lacks_headers and call.step.is_write):
                self._left_out[call.step.operation] += call.passed
            elif lacks_headers or (ANSWER in call.unlogged and call.step.path):
                self._lacks_credentials |= lacks_headers and call.passed
                self._lacks_ids |= bool(call.step.path) and call.passed
                yield call.with_step(replace(call.step, may_be_refused=True))
            else:
                yield call

    def report(self, tested: Collection[str]) -> None:
        """Say what the log could not give. `tested` are the operations that the suite calls."""
        if left_out := +self._left_out:
            untested = in_short(sorted(left_out.keys() - set(tested)), _NAMED)
            warn(
                "the log lacks the bodies of writes, so %s of them cannot be rebuilt.%s "
                "For tests of those, record the traffic with: restmeter record",
                *(f"{left_out.total():,}", untested and f" There is no test of {untested}."),
            )
        if self._lacks_ids:
            warn(
                "ids cannot be bound without the answers' bodies, so a test sends the logged one, "
                "and may be refused."
            )
        if self._lacks_credentials:
            warn(
                "the log does not show credentials. Its reads are sent as the first account of "
                "--auth, if there is one, and may be refused."
            )


def _without_deleted(calls: Sequence[Call]) -> Iterator[Call]:
    """One run's calls, less the reads with a logged id whose thing the run went on to delete.

    No server has that thing any more. An operation that has no other reads keeps them.
    """
    if not any(ANSWER in call.unlogged for call in calls):
        return iter(calls)
    deleted, stale = set[tuple[str, ...]](), set[int]()
    for at in reversed(range(len(calls))):
        step = calls[at].step
        if calls[at].passed and step.verb == "DELETE":
            deleted.add(filled_path(step))
        elif deleted and calls[at].passed and ANSWER in calls[at].unlogged and not step.is_write:
            path = filled_path(step)
            if step.path and any(path[: end + 1] in deleted for end in range(len(path))):
                stale.add(at)
    sound = {c.step.operation for at, c in enumerate(calls) if c.passed and at not in stale}
    return (c for at, c in enumerate(calls) if at not in stale or c.step.operation not in sound)
