"""Proposes the tests of each operation and scenario, of which `budget` then chooses."""

import json
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import filterfalse, islice

from restmeter.protos.method_names import MethodName
from restmeter.proxy_addons.redaction.text import MASK, is_masked
from restmeter.suites import chains
from restmeter.suites.fields import child_pointer, request_fields, without_fields
from restmeter.suites.generation import pools
from restmeter.suites.generation.budget import Candidates, Priority
from restmeter.suites.generation.drawn_requests import DrawnRequests
from restmeter.suites.generation.finishing import Finisher
from restmeter.suites.generation.inputs import OperationInputs
from restmeter.suites.generation.lessons import Lessons, kind_of
from restmeter.suites.generation.makers import Makers
from restmeter.suites.generation.method_inputs import with_one_of_each
from restmeter.suites.generation.names import name_of_test, name_of_variant
from restmeter.suites.generation.probes import with_probes
from restmeter.suites.generation.user_values import UserValues, as_declared_type
from restmeter.suites.generation.value_factory import ValueFactory
from restmeter.suites.large_bodies import is_bulky
from restmeter.suites.model import ADMIN, Binding, Case, Step, Steps
from restmeter.suites.scenarios.naming import (
    OWNER_WORDS,
    collection_of,
    guess_meaning,
    picking_fields,
)
from restmeter.suites.scenarios.sequences import Scenario
from restmeter.suites.scenarios.values import any_position
from restmeter.suites.targets import Targets
from restmeter.suites.wire import can_be_sent

_MOST_OTHER_RECORDED = 4


class Proposer:
    """Proposes the tests of one suite. No two that it gives out have the same steps."""

    def __init__(
        self,
        lessons: Lessons,
        inputs: Mapping[str, OperationInputs],
        targets: Targets,
        factory: ValueFactory,
        user_values: UserValues,
        excluded: Collection[str],
        seed: int,
    ) -> None:
        self._lessons, self._inputs, self._factory = lessons, inputs, factory
        self._user_values, self._seed = user_values, seed
        self._drawn = DrawnRequests(inputs, targets, lessons, seed)
        allowed = [operation for operation in inputs if operation not in excluded]
        makers = Makers(
            lessons, {name: inputs[name] for name in allowed}, self._plainest_request, user_values
        )
        self.finisher = Finisher(lessons, makers, factory, targets, excluded)
        self._targets, self._ranked = targets, dict[str, list[Steps]]()
        self._given: set[tuple[str, ...]] = set()
        self._examples: dict[str, list[Step]] = {}  # each operation's requests, without secrets
        self._pooled: dict[tuple[str, str | None], pools.Pools] = {}

    def for_operation(self, operation: str, *, is_thorough: bool) -> Iterator[Candidates]:
        """Unless `is_thorough`, an operation without traffic gets a single test."""
        traffic = self._lessons.passed(operation)
        recipes = list(self._recipes(operation))
        if not recipes:
            return
        plain = recipes[0]
        first = Priority.RECORDED if traffic else Priority.WITHOUT_TRAFFIC
        weight = traffic or self._lessons.passed_nearby(operation)
        yield Candidates(first, weight, self._cases([(operation, plain)]))
        if traffic:
            yield Candidates(Priority.ACCOUNTS, traffic, self._cases(self._probed(plain)))
            _, *others = _first_of_each(recipes, _structure)
            named = self._cases((name_of_test(operation, plain, steps), steps) for steps in others)
            yield Candidates(Priority.OTHER_RECORDED, traffic, islice(named, _MOST_OTHER_RECORDED))
        cases = self._cases(self._combinations(operation, recipes))
        if traffic or self._user_pools(plain[-1], {}):
            yield Candidates(Priority.COMBINATION, traffic, cases)
        elif is_thorough:
            yield Candidates(Priority.LISTED_VALUES, 0, cases)

    def for_scenario(self, scenario: Scenario) -> Iterator[Candidates]:
        known = [n for n, s in enumerate(scenario.steps, 1) if not self._factory.lacks_content(s)]
        if steps := self.finisher.self_contained(chains.part_of(scenario.steps, known)):
            name, traffic = scenario.name, scenario.support
            yield Candidates(
                Priority.SCENARIO, traffic, self._cases([(name, self._with_user_values(steps))])
            )
            pooled = pools.keeping_sources(steps, list(map(self._pools, steps)))
            rows = filterfalse(_has_bulky_call, self._combine(steps, pooled))
            varied = (
                (name_of_variant(name, steps, row), _unsure_from_change(steps, row)) for row in rows
            )
            yield Candidates(Priority.COMBINATION, traffic, self._cases(varied))

    def _cases(self, named: Iterable[tuple[str, Steps]]) -> Iterator[Case]:
        for name, steps in named:
            key = tuple(pools.request_key(_as_written(step)) for step in steps)
            if key not in self._given:
                self._given.add(key)
                if finished := self.finisher.finish(steps, name):
                    yield Case(name, finished)

    def _recipes(self, operation: str) -> Iterator[Steps]:
        """An operation's self-contained tests, with the user's values. The plainest comes first."""
        if self._lessons.passed(operation):
            found = [(*s[:-1], self._unbound_if_given(s[-1])) for s in self._recorded(operation)]
        else:
            found = [(step,) for step in [self._drawn.request(operation)] if step]
        for steps in found:
            if whole := self.finisher.self_contained(steps):
                used = [n for n, s in enumerate(whole, 1) if s.verb != "GET" or n == len(whole)]
                yield self._with_user_values(chains.only(whole, used))

    def _recorded(self, operation: str) -> list[Steps]:
        """An operation's recipes that can be sent, the plainest first."""
        if operation not in self._ranked:
            found = (
                self._lessons.by_operation[operation].recipes
                if self._lessons.passed(operation)
                else []
            )
            sendable = [s for s in found if all(can_be_sent(step, self._targets) for step in s)]
            whole = [s for s in sendable if not any(map(self._factory.lacks_content, s))]
            self._ranked[operation] = sorted(whole or sendable, key=_rank)
        return self._ranked[operation]

    def _unbound_if_given(self, step: Step) -> Step:
        """The user's values for an id replace the one that the test would make."""
        kept = {
            field: to
            for field, to in step.bind.items()
            if not (isinstance(to, Binding) and self._user_values.rule(step.operation, field))
        }
        return replace(step, bind=kept)

    def _plainest_request(self, operation: str) -> Step | None:
        if not (recipes := self._recorded(operation)):
            step = self._drawn.request(operation)
            return step and self._factory.mask_secrets(step)
        step = recipes[0][-1]
        return self._factory.mask_secrets(chains.with_roles_in_order((step,))[0])

    def _probed(self, steps: Steps) -> Iterator[tuple[str, Steps]]:
        operation, lessons = steps[-1].operation, self._lessons
        lesson = lessons.by_operation[operation]
        if probed := with_probes(steps, lesson, lessons.most_users):
            yield f"{operation}, first from those who may not", probed
        has_stranger = any(step.role and step.expect == "4XX" for step in probed or ())
        refusal = lesson.refusal if not has_stranger else None
        if refusal and (whole := self.finisher.self_contained(refusal)):
            yield f"{operation}, from one who was refused", whole

    def _combinations(self, operation: str, recipes: list[Steps]) -> Iterator[tuple[str, Steps]]:
        """Tests that hold each pair of values. One that the traffic had is sent as it was then."""
        recorded = {_values_key(steps[-1]): steps for steps in reversed(recipes)}
        for steps in _first_of_each(recipes, lambda steps: steps[-1].content_type):
            for (step,) in self._combine(steps[-1:], [self._pools(steps[-1])]):
                new = (*steps[:-1], replace(step, may_be_refused=True))
                test = recorded.get(_values_key(step), new)
                if not _has_bulky_call(test):
                    yield name_of_test(operation, recipes[0], test), test

    def _combine(self, steps: Steps, pooled: list[pools.Pools]) -> Iterator[Steps]:
        for turn, row in enumerate(pools.combine(steps, pooled, self._seed)):
            yield tuple(with_one_of_each(step, self._targets, turn) for step in row)

    def _with_user_values(self, steps: Steps) -> Steps:
        """The steps with the first of the user's values in each field that has some."""
        given = [self._user_pools(step, {}).items() for step in steps]
        firsts = [
            {f: values[:1] for f, values in each if pools.ABSENT not in values} for each in given
        ]
        pooled = list(map(pools.with_own_values, steps, firsts))
        return _unsure_from_change(steps, next(self._combine(steps, pooled)))

    def _pools(self, step: Step) -> pools.Pools:
        """The values to try in each field of a step. The user's replace those of the traffic."""
        if self._lessons.passed(step.operation):
            lesson = self._lessons.by_operation[step.operation]
            found = self._recorded_pools(step.operation, step.content_type)
            found = pools.without_fields(found, lesson.bound_fields | _nested_ids(step))
            own = request_fields(step)
            for field, values in found.items():
                if pools.ABSENT in values and self._factory.is_guess(step, field):
                    found[field] = [value for value in values if value != MASK]
            for field in found.keys() & own.keys():
                if self.finisher.must_be_unique(step, field, own):  # so any one will do
                    found[field] = [own[field], *(v for v in found[field] if v is pools.ABSENT)]
        else:
            found = self._drawn.listed_values(step)
        if isinstance(step.operation, MethodName):
            found = self._pools_of_call(step, found)
        return pools.with_own_values(step, found | self._user_pools(step, found))

    def _recorded_pools(self, operation: str, content_type: str | None) -> pools.Pools:
        """The commonest values of an operation's traffic, which all its steps share."""
        if (key := (operation, content_type)) not in self._pooled:
            if operation not in self._examples:
                requests = self._lessons.by_operation[operation].requests.values()
                whole = filterfalse(self._factory.lacks_content, requests)
                self._examples[operation] = list(map(self._factory.mask_secrets, whole))
            examples, cap = self._examples[operation], self._user_values.cap
            self._pooled[key] = pools.pool_values(examples, content_type, cap, self._seed)
        return self._pooled[key]

    def _pools_of_call(self, step: Step, found: pools.Pools) -> pools.Pools:
        """A read also tries the declared values that no client sent, as they can harm nothing.

        A delete varies only its enums and booleans. Its other fields together say what it hits.
        """
        listed = self._drawn.listed_values(step)
        found = {f: small for f in found if (small := list(filterfalse(is_bulky, found[f])))}
        if step.verb == "DELETE":
            return {field: found[field] for field in found if field in listed}
        for field, values in listed.items() if step.verb == "GET" else ():
            seen = found.get(field, [])
            more = [value for value in values if value not in seen]
            found[field] = [*seen, *more][: max(len(seen), self._user_values.cap)]
        return found

    def _user_pools(self, step: Step, found: pools.Pools) -> pools.Pools:
        inputs, own = self._inputs.get(step.operation), request_fields(step, lists=False)
        declared = inputs.fields() if inputs else []
        unseen = [f for f in declared if isinstance(step.body, dict) or not f.startswith("/body")]
        given = {}
        for field in dict.fromkeys([*found, *own, *unseen]):
            if not (rule := self._user_values.rule(step.operation, field)):
                continue
            old = found.get(field, [own.get(field, pools.ABSENT)])
            if isinstance(rule, str):
                fresh = any(isinstance(value, str) and is_masked(value) for value in old)
                room = self._user_values.cap - (pools.ABSENT in old)
                rule = [MASK] if fresh else self._factory.matching(rule)[:room]
            kind = inputs.schema_at(field).get("type") if inputs else None
            absent = [value for value in old if value is pools.ABSENT]
            given[field] = [as_declared_type(value, kind) for value in rule] + absent
        return given


def _rank(steps: Steps) -> tuple[object, ...]:
    """Sorts first the recipes that must pass, need no admin, make their ids and are short."""
    last = steps[-1]
    unmade = sum(field not in last.bind for field in picking_fields(last))
    unmade -= bool(unmade and last.verb == "PUT")  # it may make its own
    senders = {step.role for step in steps}
    needs_admin = any(ADMIN in step.roles() for step in steps)
    simplicity = last.may_be_refused, last.role == ADMIN, needs_admin, len(senders), unmade
    return _has_bulky_call(steps), *simplicity, len(steps), len(request_fields(last))


def _has_bulky_call(steps: Steps) -> bool:
    return any(isinstance(step.operation, MethodName) and is_bulky(step.body) for step in steps)


def _nested_ids(step: Step) -> set[str]:
    """The recorded path values that belong together: one pool's queue is not in another pool."""
    kept = {name for name in step.path if child_pointer("/path", name) not in step.bind}
    together = set()
    for name in kept:
        collection = collection_of(step.operation, name)
        for parent in kept.intersection(collection.parents):
            owns = (
                guess_meaning(step.operation, child_pointer("/path", parent)).things & OWNER_WORDS
            )
            if owns or collection.segments[-1] != "{}":  # unlike those of `/add/{a}/{b}`
                together |= {name, parent}
    return {child_pointer("/path", name) for name in together}


def _first_of_each(tests: Iterable[Steps], kind: Callable[[Steps], Hashable]) -> list[Steps]:
    firsts: dict[Hashable, Steps] = {}
    for steps in tests:
        firsts.setdefault(kind(steps), steps)
    return list(firsts.values())


def _structure(steps: Steps) -> str:
    """A text that is equal for tests which differ only in their values."""
    bound = sorted(map(any_position, steps[-1].bind))
    return json.dumps([steps[-1].role, kind_of(steps[-1]), bound, chains.side_effects(steps)])


def _as_written(step: Step) -> Step:
    """A step without the recorded values that its bindings replace, and what it expects."""
    return replace(without_fields(step, step.bind), may_be_refused=False)


def _values_key(step: Step) -> str:
    sent = request_fields(_as_written(step))
    sent |= {field: MASK for field, value in sent.items() if is_masked(str(value))}
    return json.dumps(
        [step.content_type, {f: v for f, v in sent.items() if v != {}}], sort_keys=True
    )


def _unsure_from_change(recorded: Steps, varied: Steps) -> Steps:
    """From the first step that differs from the recording, a refusal is no failure."""
    same = [
        _values_key(one) == _values_key(other) for one, other in zip(recorded, varied, strict=True)
    ]
    return tuple(
        before if all(same[: at + 1]) else replace(step, may_be_refused=True)
        for at, (before, step) in enumerate(zip(recorded, varied, strict=True))
    )
