"""Tries a request without credentials and as another account, before its own user sends it.

So a check that is taken out of the API shows: as a failure where the traffic showed who is kept
out, and to the gate in any case.
"""

from dataclasses import replace

from restmeter.suites import chains
from restmeter.suites.generation.lessons import UNKNOWN_CALLER, Lesson
from restmeter.suites.generation.safety import victim_of
from restmeter.suites.model import ADMIN, NEW, Role, Step, Steps, Unique
from restmeter.suites.scenarios.naming import picks_thing


def with_probes(steps: Steps, lesson: Lesson, users: int) -> Steps | None:
    """The test with its last step sent first by those to keep out. None if there are none.

    `users` is how many ordinary ones the traffic had.
    """
    if not steps[-1].role or lesson.let_in == {UNKNOWN_CALLER}:
        return None
    *setup, last = steps = _without_bystanders(steps)
    probes = []
    if "anyone" not in lesson.let_in:
        probes.append(_probe(last, None, "anyone" in lesson.kept_out))
    roles = {role for step in steps for role in step.roles()}
    stranger: Role = 2 if 1 in roles and last.role != 2 else 1
    taken = [field for field, to in last.references() if not isinstance(to, Unique)]
    has_thing = any(picks_thing(last.operation, field) for field in taken)
    is_harmless = has_thing or not victim_of(last, steps)
    if last.role == ADMIN and is_harmless and not lesson.let_in & {"user", "stranger"}:
        is_known = bool(lesson.kept_out & {"user", "stranger"}) and stranger not in roles
        probes.append(_probe(last, stranger, is_known))
    elif taken and is_harmless and (users > 1 or last.role == NEW) and last.role != ADMIN:
        is_known = "stranger" in lesson.kept_out - lesson.let_in and stranger not in roles
        # One who has a part in the test may be allowed, and would leave nothing to delete.
        if stranger not in roles or last.verb != "DELETE":
            probes.append(_probe(last, stranger, is_known and has_thing))
    if not probes:
        return None
    is_unsure = last.verb != "GET" and any(probe.expect is None for probe in probes)
    return (*setup, *probes, replace(last, may_be_refused=last.may_be_refused or is_unsure))


def _without_bystanders(steps: Steps) -> Steps:
    """A write without the steps that only bring in a second account, so that one is a stranger."""
    core = chains.only(steps, [len(steps)])
    roles, own = ({role for step in each for role in step.roles()} for each in (steps, core))
    if steps[-1].verb == "GET" or not {1, 2} <= roles or {1, 2} <= own:
        return steps
    return (*core[:-1], replace(core[-1], may_be_refused=True))


def _probe(step: Step, role: Role | None, is_kept_out: bool) -> Step:
    expect = "4XX" if is_kept_out else None
    return replace(step, role=role, expect=expect, may_be_refused=False, signs_up=False)
