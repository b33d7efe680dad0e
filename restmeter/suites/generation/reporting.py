"""What `generate` tells the user about the suite that it wrote."""

import logging
from collections.abc import Collection, Sequence
from pathlib import Path

from restmeter.errors import warn
from restmeter.output.text import count_with_noun, in_short
from restmeter.protos.method_names import MethodName
from restmeter.suites.fields import child_pointer, field_name
from restmeter.suites.generation.lessons import Lessons
from restmeter.suites.generation.method_inputs import picks_range
from restmeter.suites.large_bodies import is_bulky
from restmeter.suites.model import ADMIN, Suite
from restmeter.suites.scenarios.naming import collection_of, guess_meaning, picking_fields, stems

log = logging.getLogger("restmeter")
_NAMED, _NOTABLE_BYTES = 5, 10**6


def report_suite(
    suite: Suite,
    out: Path,
    lessons: Lessons,
    wanted: Sequence[str],
    unsafe: Collection[str],
    *,
    is_cut: bool,
) -> None:
    """Say how large it is, which accounts it needs, and what it lacks."""
    steps = [step for case in suite.cases for step in case.steps]
    called = {step.operation for step in steps}
    with_traffic = sum(bool(lessons.passed(case.steps[-1].operation)) for case in suite.cases)
    log.info(
        "Wrote %s: %s of %s. Of the tests, %d are of operations with traffic.",
        *(out, count_with_noun(len(suite.cases), "test")),
        *(count_with_noun(len(called), "operation"), with_traffic),
    )
    if roles := {role for step in steps for role in step.roles()}:
        ordinary = max((role for role in roles if isinstance(role, int)), default=0)
        needs = [count_with_noun(ordinary, "ordinary account")] * bool(ordinary)
        needs += ["an administrator with admin in its name"] * (ADMIN in roles)
        if needs and not lessons.lacks_credentials:
            log.info("To replay it, give --auth a file with %s.", " and ".join(needs))
    if is_cut:
        log.info("The budget left out further tests. Raise it with --max-tests.")
    bulky = [step for step in steps if is_bulky(step.body)]
    if (size := sum(len(str(step.body)) for step in bulky)) > _NOTABLE_BYTES:
        warn(
            "%.1f MB of the suite are large bodies of %s. To do without, use --exclude.",
            *(size / 10**6, in_short(sorted({step.operation for step in bulky}), _NAMED)),
        )
    if left := [name for name in wanted if name in unsafe and name not in called]:
        log.info(
            "No test, since it could destroy an account or shared data: %s.", in_short(left, _NAMED)
        )
    kept = {
        f"{{{name}}} of {step.operation}": None
        for step in steps
        for name in step.path
        if (field := child_pointer("/path", name)) not in step.bind
        and _names_a_thing(step.operation, field)
        and step.verb != "PUT"
        and lessons.passed(step.operation)
    }
    kept |= {
        f"{field_name(field)} of {step.operation}": None
        for step in steps
        if isinstance(step.operation, MethodName) and lessons.passed(step.operation)
        for field in picking_fields(step)
        if field not in step.bind and step.verb != "PUT" and not picks_range(step)
    }
    if kept:
        warn(
            "nothing is known to create %s, so those tests need a server with the recording's "
            "data. Give an id with --values, or use --exclude.",
            in_short(kept, _NAMED),
        )


def _names_a_thing(operation: str, field: str) -> bool:
    """Whether a path field is like `{id}`, `{name}` or the `{repo}` after `/repos`."""
    meaning, things = (
        guess_meaning(operation, field),
        collection_of(operation, field_name(field)).things,
    )
    return meaning.is_key or not (things | stems("name")).isdisjoint(meaning.words)
