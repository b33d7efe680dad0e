"""What a replay tells the user at its end."""

import logging
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from restmeter.errors import warn
from restmeter.suites.replay.expectations import TURNED_AWAY
from restmeter.suites.replay.plans import Plan, TestOutcome

log = logging.getLogger("restmeter")
_LOCKED_OUT_TESTS = 5


def log_summary(outcomes: Sequence[TestOutcome], requests: int, folder: Path, plan: Plan) -> None:
    """Say how many tests had each result, how many reached a 2XX, and why the others did not."""
    for title, group in _groups(outcomes, plan).items():
        missed = Counter(_why_not(outcome) for outcome in group if not outcome.reached)
        reached = len(group) - missed.total()
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in missed.most_common())
        log.info(
            "%s: %s of %s reached a 2XX (%d%%).%s",
            *(title, f"{reached:,}", f"{len(group):,}", 100 * reached // len(group)),
            reasons and f" The others: {reasons}.",
        )
    counts = Counter(outcome.result for outcome in outcomes)
    words = ["restmeter", "metrics", str(folder)]
    if plan.specification:
        words += [word for path in plan.base_paths for word in ("--base-path", path)]
        words += ["--ignore-case"] * plan.ignore_case
    log.info(
        "Tests: %s. Requests: %d. Next: %s",
        ", ".join(f"{count:,} {result}" for result, count in sorted(counts.items())) or "none",
        requests,
        shlex.join(words),
    )
    if unjudged := counts["blocked"] + counts["skipped"]:
        warn("%d of the tests did not run to their end. Their rows say why.", unjudged)
    if culprit := _last_before_lock_out(outcomes, plan):
        warn(
            "the accounts mostly got 401 after the test %r. If it locked them out, generate the "
            "suite with --exclude.",
            culprit,
        )


def _last_before_lock_out(outcomes: Sequence[TestOutcome], plan: Plan) -> str | None:
    """The test after which accounts' 401s most outnumber their successes, if they do by several.

    A route that is open to anyone still succeeds after a lock-out.
    """
    culprit, excess, most = None, 0, _LOCKED_OUT_TESTS - 1
    for test, outcome in reversed(list(zip(plan.tests, outcomes, strict=True))):
        if plan.suite and test.steps[-1].role:
            if outcome.reached and excess > most:
                culprit, most = test.name, excess
            excess += (outcome.status == 401 and outcome.result != "passed") - outcome.reached
    return culprit


def _groups(outcomes: Sequence[TestOutcome], plan: Plan) -> dict[str, list[TestOutcome]]:
    """A suite's outcomes by whether their operations had traffic, if the suite says that."""
    if not plan.suite:
        return {}
    groups: dict[str, list[TestOutcome]] = {}
    for test, outcome in zip(plan.tests, outcomes, strict=True):
        title = "Tests"
        if plan.suite.answers:
            had_traffic = getattr(test.steps[-1], "operation", None) in plan.suite.answers
            title = f"Tests of operations {'with' if had_traffic else 'without'} traffic"
        groups.setdefault(title, []).append(outcome)
    return dict(sorted(groups.items()))


def _why_not(outcome: TestOutcome) -> str:
    status = outcome.status
    if outcome.result == "skipped":
        return "skipped"
    if status is None and outcome.result == "passed":
        return "stayed open without a message"
    if status is None:
        return "got no answer" if outcome.result == "failed" else "lacked a value or an account"
    if status in TURNED_AWAY:
        return f"never got past {status}"
    return f"refused with {status}" if 400 <= status <= 499 else f"ended with {status}"
