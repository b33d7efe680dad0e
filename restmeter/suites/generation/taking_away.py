"""Keeps gRPC calls such as `UnloadModel` from taking away what other tests need.

Such a call acts on what its test made, or the test undoes it, or there is no test.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

from restmeter.protos.method_names import MethodName
from restmeter.suites import chains
from restmeter.suites.fields import request_fields, with_values, without_fields
from restmeter.suites.generation.lessons import Lessons
from restmeter.suites.generation.value_factory import ValueFactory
from restmeter.suites.model import NEW, PASSING, Binding, Step, Steps
from restmeter.suites.scenarios.naming import picking_fields


class TakingAway:
    """Knows, for one `generate`, which recorded call brings back what another takes away."""

    def __init__(self, lessons: Lessons, factory: ValueFactory, excluded: Collection[str]) -> None:
        self._lessons, self._factory, self._excluded = lessons, factory, excluded

    def without_lasting_harm(self, steps: Steps) -> Steps | None:
        """The steps less those that nothing can undo. None if the last is one, or needs one."""
        harmful = [step for step in self._takers(steps) if not self._undoing(step)]
        if not harmful:
            return steps
        kept = chains.part_of(steps, [n for n, step in enumerate(steps, 1) if step not in harmful])
        if steps[-1] in harmful or len(kept) + len(harmful) > len(steps):
            return None
        return kept

    def undone(self, steps: Steps) -> Steps | None:
        """The steps, and then what brings back all that they take. None if that is not sure."""
        for taker in self._takers(steps):
            # After a stranger's try that gets through, the test would end before its last step.
            if taker.expect not in PASSING or not (undoing := self._undoing(taker)):
                return None
            later = steps[len(steps) - steps[::-1].index(taker) :]
            if not any(_is_same_call(step, undoing) for step in later):
                steps = (*steps, undoing)
        return steps

    def _takers(self, steps: Steps) -> list[Step]:
        return [step for step in steps if takes_shared_thing(step, steps, self._factory.is_given)]

    def _undoing(self, taker: Step) -> Step | None:
        """A recorded call of the opposite method, for the same thing."""
        own = request_fields(taker)
        for name, lesson in self._lessons.by_operation.items():
            is_opposite = isinstance(name, MethodName) and name.undoes(taker.operation)
            if is_opposite and name not in self._excluded and self._lessons.passed(taker.operation):
                for step in (self._factory.mask_secrets(recipe[-1]) for recipe in lesson.recipes):
                    alike = request_fields(step).keys() & own.keys()
                    if step.bind.keys() <= alike and (alike or not taker.body):
                        step = with_values(step, {field: own[field] for field in alike})
                        bind = {field: to for field, to in taker.bind.items() if field in alike}
                        return replace(step, role=taker.role, bind=bind)
        return None


def takes_shared_thing(
    step: Step, steps: Steps, is_given: Callable[[Step, str], bool] = lambda *_: False
) -> bool:
    """Whether a step takes away a thing that neither its test made nor the user gave for that."""
    if not isinstance(step.operation, MethodName) or not step.operation.takes_away:
        return False
    picking = picking_fields(step)
    if NEW in step.roles() or any(is_given(step, field) for field in picking):
        return False
    taken = (to for field, to in step.references() if field in picking or not picking)
    return not any(isinstance(to, Binding) and _is_made(steps[to.step - 1], steps) for to in taken)


def _is_made(producer: Step, steps: Steps) -> bool:
    """Whether what a step gives is new, or was looked up in something that is."""
    earlier = (steps[number - 1] for number in chains.producers(producer))
    return producer.is_write or any(_is_made(step, steps) for step in earlier)


def _is_same_call(one: Step, other: Step) -> bool:
    bodies = [without_fields(step, step.bind).body for step in (one, other)]
    return (one.operation, one.bind, bodies[0]) == (other.operation, other.bind, bodies[1])
