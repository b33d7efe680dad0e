"""Finds few tests that reach all that a whole suite did."""

import heapq
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from restmeter import queries
from restmeter.errors import RestmeterError
from restmeter.ingest.facts import Details
from restmeter.metrics.request_code import require_request_lines
from restmeter.metrics.session import Session
from restmeter.suites import suite_file
from restmeter.suites.replay.plans import Plan, TestOutcome


def check_minimizing(
    plan: Plan, source: Path, out: Path, per_request: bool, has_diff: bool
) -> None:
    """Refuse `--minimize` before any test is run, if it could not be done afterwards."""
    if not plan.suite:
        raise RestmeterError(f"--minimize is for a suite. Make one: restmeter generate {source}")
    if not per_request or has_diff:
        raise RestmeterError(
            "--minimize needs the lines of every test. Give it with --per-request, and no --diff."
        )
    if not out.resolve().parent.is_dir():
        raise RestmeterError(f"--minimize is {out}, but there is no folder {out.parent}.")
    if out.resolve() == source.resolve():
        raise RestmeterError(f"{out} is the suite itself. Give --minimize another file.")


def write_smaller_suite(plan: Plan, outcomes: Sequence[TestOutcome], run: Path, out: Path) -> None:
    """Write the plan's suite with only the tests that its replay in `run` shows to be needed."""
    assert plan.suite
    with closing(plan.session_of(run)) as session:
        needed = _needed_tests(session, outcomes)
    cases = tuple(case for case in plan.suite.cases if case.name in needed)
    suite_file.write(replace(plan.suite, cases=cases), out)
    logging.getLogger("restmeter").info(
        "%s has %d of the %d tests. They reached the same lines, operations and fault causes.",
        *(out, len(cases), len(plan.suite.cases)),
    )


def _needed_tests(session: Session, outcomes: Sequence[TestOutcome]) -> set[str]:
    """The tests to keep, of the replay that `session` has.

    Those that did not run to their end stay, as do failures without a 5XX, which have no cause.
    """
    require_request_lines(database := session.database(details=Details.LINES), "--minimize")
    rows = database.records(queries.read("select/test_goals"))
    reached = {row["test"]: set(row["goals"]) for row in rows}
    kept = {
        outcome.test
        for outcome in outcomes
        if outcome.result not in ("passed", "refused") and not 500 <= (outcome.status or 0) <= 599
    }
    done = set().union(*(reached.get(name, ()) for name in kept))
    left = {outcome.test: reached.get(outcome.test, set()) - done for outcome in outcomes}
    return kept | greedy_cover(left)


def greedy_cover(goals: Mapping[str, set[int]]) -> set[str]:
    """Take the test that adds the most until none adds any, then drop those that others cover.

    This is the greedy set cover of Johnson (1974). Of equal tests, the earlier is taken.
    """
    waiting = [(-len(each), at, name) for at, (name, each) in enumerate(goals.items())]
    heapq.heapify(waiting)
    chosen: list[str] = []
    times: Counter[int] = Counter()
    while waiting:
        size, at, name = heapq.heappop(waiting)
        gain = sum(goal not in times for goal in goals[name])
        if gain and gain < -size:
            heapq.heappush(waiting, (-gain, at, name))
        elif gain:
            chosen.append(name)
            times.update(goals[name])
    for name in chosen[::-1]:
        if all(times[goal] > 1 for goal in goals[name]):
            chosen.remove(name)
            times.subtract(goals[name])
    return set(chosen)
