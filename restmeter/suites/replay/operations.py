"""A replay of only the tests that are about some operations."""

import logging
from collections.abc import Sequence
from difflib import get_close_matches

from restmeter.config.settings import PathLike
from restmeter.errors import RestmeterError
from restmeter.suites.replay.plans import Plan, TestOutcome

log = logging.getLogger("restmeter")


def operations_of(plan: Plan) -> list[str]:
    """The operations that the tests are about, sorted by path."""
    names = {test.operation for test in plan.tests if test.operation}
    return sorted(names, key=lambda name: name.partition(" ")[::-1])


def with_operations(plan: Plan, asked: Sequence[str], source: PathLike) -> Plan:
    """The plan with only the tests of these operations. Each must have one."""
    known, wanted = operations_of(plan), set()
    for text in asked:
        method, _, path = text.strip().partition(" ")
        if (name := text if text in known else f"{method.upper()} {path.strip()}") not in known:
            close = get_close_matches(name, known, n=1, cutoff=0)
            hint = f"Try: --operation '{close[0]}'" if close else "Leave out --operation."
            raise RestmeterError(f"{source} has no test of the operation {text!r}. {hint}")
        wanted.add(name)
    tests = [test for test in plan.tests if test.operation in wanted]
    log.info("The chosen operations have %d of the %d tests.", len(tests), len(plan.tests))
    return plan._replace(tests=tests)


def expected_operations(plan: Plan, outcomes: Sequence[TestOutcome]) -> list[str]:
    """What the gate holds the run to: the tests' operations, and a request that each was sent.

    The request finds an operation that the gate's specification names in another way.
    """
    requests = {
        test.operation: outcome.request.partition("?")[0]
        for test, outcome in zip(plan.tests, outcomes, strict=True)
        if outcome.request and outcome.step == len(test.steps)
    }
    return sorted({*operations_of(plan), *requests.values()})
