"""Edits a sequence of steps, and keeps its bindings and roles pointing at what they meant."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from restmeter.suites.model import PASSING, AccountFact, Binding, Reference, Role, Step, Steps, Text


def with_references(step: Step, change: Callable[[Reference], Reference]) -> Step:
    """A copy with each of its references changed."""
    bind: dict[str, Reference | Text] = {
        field: Text(tuple(p if isinstance(p, str) else change(p) for p in bound.parts))
        if isinstance(bound, Text)
        else change(bound)
        for field, bound in step.bind.items()
    }
    return replace(step, bind=bind)


def renumbered(step: Step, numbers: Mapping[int, int]) -> Step:
    """A copy that takes its values from the same steps, which now have these numbers."""
    return with_references(
        step, lambda to: replace(to, step=numbers[to.step]) if isinstance(to, Binding) else to
    )


def producers(step: Step) -> set[int]:
    """The numbers of the steps that a step takes values from."""
    return {taken.step for _, taken in step.references() if isinstance(taken, Binding)}


def side_effects(steps: Steps) -> list[str]:
    """The operations before the last step that give no other step a value."""
    used = set().union(*map(producers, steps))
    return [step.operation for number, step in enumerate(steps[:-1], 1) if number not in used]


def only(steps: Steps, numbers: Collection[int]) -> Steps:
    """The steps with these numbers, and those that they take values from."""
    kept = set(numbers)
    for number in range(len(steps), 0, -1):
        if number in kept:
            kept |= producers(steps[number - 1])
    new = {old: number for number, old in enumerate(sorted(kept), 1)}
    return tuple(renumbered(steps[old - 1], new) for old in new)


def part_of(steps: Steps, numbers: Collection[int]) -> Steps:
    """As `only`. If a step is left out, the others may be refused, as it may be what they need."""
    kept = only(steps, numbers)
    is_whole = len(kept) == len(steps)
    return kept if is_whole else tuple(replace(step, may_be_refused=True) for step in kept)


def after(first: Step, steps: Steps) -> Steps:
    """The steps, with another one before them."""
    numbers = {number: number + 1 for number in range(1, len(steps) + 1)}
    return (first, *(renumbered(step, numbers) for step in steps))


def recast(step: Step, roles: Mapping[Role, Role]) -> Step:
    """A copy in which other roles send and are named."""

    def change(to: Reference) -> Reference:
        return replace(to, role=roles.get(to.role, to.role)) if isinstance(to, AccountFact) else to

    return with_references(
        replace(step, role=step.role and roles.get(step.role, step.role)), change
    )


def with_roles_in_order(steps: Steps) -> Steps:
    """Number the ordinary roles from 1: first those that should get through, then the others."""
    roles = [step.role for step in steps if step.expect in PASSING]
    roles += [role for step in steps for role in step.roles()]
    order = dict.fromkeys(role for role in roles if isinstance(role, int))
    numbers: dict[Role, Role] = {role: number for number, role in enumerate(order, 1)}
    return tuple(recast(step, numbers) for step in steps)
