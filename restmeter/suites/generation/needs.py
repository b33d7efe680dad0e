"""Puts before a test the steps that make what it needs, where its recording only used them.

A log seldom begins with an empty server, and an operation without traffic has no recording at all.
"""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from math import inf

from restmeter.protos.method_names import MethodName
from restmeter.suites import chains
from restmeter.suites.fields import (
    child_pointer,
    field_name,
    request_fields,
    with_values,
)
from restmeter.suites.generation.fixed_names import FixedName
from restmeter.suites.generation.makers import Maker, Makers
from restmeter.suites.logins import login_field
from restmeter.suites.model import ADMIN, SENT, AccountFact, Binding, Role, Step, Steps
from restmeter.suites.scenarios.naming import (
    ACCOUNT_WORDS,
    OWNER_WORDS,
    collection_of,
    guess_meaning,
    last_parameter,
    picks_own_thing,
    picks_thing,
    stems,
)
from restmeter.suites.scenarios.scopes import namesakes
from restmeter.suites.scenarios.values import any_position

_DEEPEST = 6


def with_needs_made(steps: Steps, makers: Makers) -> Steps:
    """The steps, each after those that make what it would take from the recording's data."""
    test, numbers = _GrowingTest(makers), dict[int, int]()
    for number, step in enumerate(steps, 1):
        numbers[number] = test.add(chains.renumbered(step, numbers))
    return tuple(test.steps)


class _GrowingTest:
    """The steps of one test while its needs are filled in. One recorded id gives one thing."""

    def __init__(self, makers: Makers) -> None:
        self.steps: list[Step] = []
        self._makers, self._lessons = makers, makers.lessons
        self._made: dict[Hashable, int] = {}

    def add(self, step: Step, making: Collection[str] = ()) -> int:
        """Append a step after what it needs, and return its number."""
        is_drawn = not self._lessons.passed(step.operation)
        for field, value in _parents_first(step):
            if type(value) not in (str, int) or not self._is_open(step, field):
                continue
            if field == self._own_id(step) or self._makers.user_values.rule(step.operation, field):
                continue
            is_call = isinstance(step.operation, MethodName)
            if is_drawn and is_call and value == self._lessons.shared.value_of(field):
                continue
            maker = self._makers.of_field(step, field)
            if fact := self._account_fact(step, field, maker):
                step = _bound(step, field, fact)
            elif maker and maker.operation not in making and len(making) < _DEEPEST:
                thing = None if is_drawn or field in step.bind else str(value)
                if number := self._make(maker, step, thing, (*making, step.operation)):
                    step = _bound(step, field, Binding(number, maker.source))
                    if step.verb in ("GET", "DELETE") and picks_own_thing(step.operation, field):
                        step = self._in_scope_of(number, step)
                    # An action may need more of the thing than that it exists.
                    is_action = step.verb == "POST" and not self._lessons.creates(step.operation)
                    is_unsure = is_action and not making
                    is_unsure |= self.steps[number - 1].may_be_refused
                    step = replace(step, may_be_refused=step.may_be_refused or is_unsure)
        self._fill_list(step)
        if name := self._lessons.fixed_names.of(step.operation):
            is_made = self._make_named(name, step, making)
            step = replace(step, may_be_refused=step.may_be_refused or not is_made)
        self.steps.append(step)
        return len(self.steps)

    def _in_scope_of(self, number: int, step: Step) -> Step:
        """A gRPC call that looks for its thing where the step of this number made it."""
        maker, own = self.steps[number - 1], request_fields(step)
        for field, source in namesakes(step, maker):
            is_same = source not in maker.bind and request_fields(maker)[source] == own[field]
            is_given = self._makers.user_values.rule(step.operation, field)
            is_choice = self._makers.is_enum(step.operation, field)
            if not (is_same or is_given or is_choice or field in step.bind):
                step = _bound(step, field, Binding(number, SENT + source))
        return step

    def _is_open(self, step: Step, field: str) -> bool:
        """Whether a field has a recorded value, or one picked from a list of what was there."""
        bound = step.bind.get(field)
        if not isinstance(bound, Binding):
            return bound is None
        lookup = self.steps[bound.step - 1]
        is_from_list = lookup.verb == "GET" and bound.source != any_position(bound.source)
        return is_from_list and not any(picks_thing(lookup.operation, f) for f in lookup.bind)

    def _own_id(self, step: Step) -> str | None:
        """The path field in which a step names what it creates."""
        parameter = last_parameter(step.operation)
        creates = self._lessons.creates(step.operation)
        return child_pointer("/path", parameter) if parameter and creates else None

    def _account_fact(self, step: Step, field: str, maker: Maker | None) -> AccountFact | None:
        """A test account's id or name, for a field that names some account."""
        lessons, meaning = self._lessons, guess_meaning(step.operation, field)
        if not lessons.wants_credentials or step.signs_up:
            return None
        role = step.role if isinstance(step.role, int) else 1
        if isinstance(usual := lessons.paths.usual(step.operation, field), str):
            return AccountFact(role, usual)
        made = maker and self._makers.request_of(maker.operation)
        is_signed_up = made and (made.signs_up or not lessons.passed(made.operation))
        if made and not is_signed_up:
            return None  # such as a bank account
        if field.startswith("/path/") or picks_own_thing(step.operation, field):
            things = collection_of(step.operation, field_name(field)).things
            if not things & ACCOUNT_WORDS and not meaning.things & stems("username email"):
                return None
        elif not (meaning.is_key and meaning.things and meaning.things <= OWNER_WORDS):
            return None
        sign_up = request_fields(lessons.sign_up) if lessons.sign_up else {}
        fact = next((f for f in ("username", "email") if stems(f) <= set(meaning.words)), "id")
        if (login_field(sign_up) or "").startswith("/path/") or meaning.words == ("name",):
            fact = "login"
        elif fact == "id" and picks_own_thing(step.operation, field) and not meaning.is_key:
            fact = "login"  # as in `GetUser` with a `name`
        return AccountFact(role, fact)

    def _make_named(self, name: FixedName, consumer: Step, making: Collection[str]) -> bool:
        """Make the thing that a word of a path names, if under a new parent its name is free."""
        parents = _parents_in(consumer, name.operation)
        is_parent_new = any(isinstance(consumer.bind.get(f), Binding) for f in parents.values())
        if (
            not is_parent_new
            or name.operation in making
            or not self._makers.may_call(name.operation)
        ):
            return False
        for step in self.steps:
            is_there = all(step.bind.get(own) == consumer.bind.get(f) for own, f in parents.items())
            is_named = request_fields(step).get(name.field) == name.value
            if step.operation == name.operation and is_there and is_named:
                return True
        maker = Maker(name.operation, SENT + name.field)
        if number := self._make(maker, consumer, name.value, (*making, consumer.operation)):
            self.steps[number - 1] = with_values(self.steps[number - 1], {name.field: name.value})
        return bool(number)

    def _make(self, maker: Maker, consumer: Step, thing: str | None, making: Sequence[str]) -> int:
        """The number of the step that makes a thing for `consumer`, or 0 if there can be none."""
        if not (step := self._makers.request_of(maker.operation)):
            return 0
        made, parents = collection_of(maker.operation), _parents_in(consumer, maker.operation)
        # Another user may be kept out of a parent, so they add to one only for the test's own step.
        is_anothers = maker.is_anothers and (len(making) == 1 or not parents)
        key = (
            made.segments,
            thing,
            is_anothers and thing is None,
            repr([consumer.bind.get(f) for f in parents.values()]),
        )
        if key not in self._made:
            role = _role_of_maker(step, consumer, is_anothers)
            step = chains.recast(step, {1: role, 2: 1} if role == 2 else {1: role})
            # Its own recording's steps are not in this test, so what it took from them is open.
            taken = {field for field, to in step.references() if isinstance(to, Binding)}
            bind = {field: to for field, to in step.bind.items() if field not in taken}
            path = dict(step.path)
            for own, theirs in parents.items():
                path[field_name(own)] = consumer.path[field_name(theirs)]
                bind.pop(own, None)
                bind |= {own: consumer.bind[theirs]} if theirs in consumer.bind else {}
            is_upsert = last_parameter(step.operation) and not self._lessons.creates(step.operation)
            step = replace(step, path=path, bind=bind)
            is_unsure = bool(is_upsert or (is_anothers and parents))
            step = replace(step, may_be_refused=step.may_be_refused or is_unsure)
            self._made[key] = self.add(step, making)
        return self._made[key]

    def _fill_list(self, step: Step) -> None:
        """An empty list shows nothing of its items, so put one there first."""
        maker = self._makers.of_list(step)
        made = maker and self._makers.request_of(maker.operation)
        if maker and made and not made.signs_up:
            collections = (
                collection_of(s.operation).segments for s in self.steps if s.verb != "GET"
            )
            if collection_of(step.operation).segments not in collections:
                self._make(maker, step, None, (step.operation,))


def _parents_first(step: Step) -> list[tuple[str, object]]:
    """A step's fields with those of its path first, and in the path's order."""

    def depth(field: str) -> float:
        is_path = field.startswith("/path/")
        return len(collection_of(step.operation, field_name(field)).parents) if is_path else inf

    return sorted(request_fields(step).items(), key=lambda pair: depth(pair[0]))


def _bound(step: Step, field: str, to: Binding | AccountFact) -> Step:
    return replace(step, bind=step.bind | {field: to})


def _parents_in(consumer: Step, operation: str) -> dict[str, str]:
    """For each path field of an operation's parents, the field of `consumer` for the same."""
    own = {collection_of(consumer.operation, name).segments: name for name in consumer.path}
    return {
        child_pointer("/path", name): child_pointer("/path", own[segments])
        for name in collection_of(operation).parents
        if (segments := collection_of(operation, name).segments) in own
    }


def _role_of_maker(maker: Step, consumer: Step, is_anothers: bool) -> Role:
    """Who makes a thing, unless only the administrator or anyone does."""
    if consumer.role in (None, ADMIN) or maker.role == ADMIN:
        return 1
    return (2 if consumer.role == 1 else 1) if is_anothers else consumer.role or 1
