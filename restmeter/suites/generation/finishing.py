"""Makes some steps into a test that can run anywhere, and again and again."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from restmeter.protos.method_names import MethodName
from restmeter.protos.rpc_kinds import STREAMS_OUT
from restmeter.proxy_addons.redaction.text import MASK
from restmeter.suites import chains
from restmeter.suites.fields import child_pointer, field_name, request_fields, without_fields
from restmeter.suites.generation.fixed_names import FixedName
from restmeter.suites.generation.lessons import Lessons
from restmeter.suites.generation.makers import Makers
from restmeter.suites.generation.needs import with_needs_made
from restmeter.suites.generation.renamed_values import with_renames_followed
from restmeter.suites.generation.safety import (
    may_harm_others,
    may_harm_server,
    protect_accounts,
    victim_of,
)
from restmeter.suites.generation.taking_away import TakingAway
from restmeter.suites.generation.uniques import unique_in_message, unique_like
from restmeter.suites.generation.value_factory import ValueFactory, fits_schema
from restmeter.suites.logins import is_login, login_field, password_fields
from restmeter.suites.model import NEW, PASSING, AccountFact, Binding, Reference, Role, Step, Steps
from restmeter.suites.scenarios.lookups import key_in_body
from restmeter.suites.scenarios.naming import (
    ACCOUNT_WORDS,
    collection_of,
    guess_meaning,
    is_own_field,
    last_parameter,
    names_its_thing,
    names_lock,
    picking_fields,
)
from restmeter.suites.scenarios.values import any_position
from restmeter.suites.targets import Targets
from restmeter.suites.wire import can_be_sent


class Finisher:
    """Serves one `generate`. `unsafe` has the operations for which no safe test could be made."""

    def __init__(
        self,
        lessons: Lessons,
        makers: Makers,
        factory: ValueFactory,
        targets: Targets,
        excluded: Collection[str],
    ) -> None:
        self.unsafe: set[str] = set()
        self._lessons, self._makers, self._factory = lessons, makers, factory
        self._targets, self._excluded = targets, excluded
        self._taking_away = TakingAway(lessons, factory, excluded)
        self._sign_up = None
        if lessons.sign_up and lessons.sign_up.operation not in excluded:
            self._sign_up = factory.mask_secrets(lessons.sign_up)

    def self_contained(self, steps: Steps) -> Steps | None:
        """The steps with what they need, without excluded ones, and harmless to the accounts."""
        allowed = [n for n, step in enumerate(steps, 1) if step.operation not in self._excluded]
        kept = chains.part_of(steps, allowed)
        if not kept or any(step.operation in self._excluded for step in kept):
            return None
        whole = with_needs_made(tuple(map(self._factory.mask_secrets, kept)), self._makers)
        for definition in reversed(self._lessons.definitions.needed_by(whole)):
            if definition.operation not in self._excluded:
                whole = chains.after(self._factory.mask_secrets(definition), whole)
        whole = tuple(map(self._without_needless_guesses, whole))
        last = whole[-1]
        safe = protect_accounts(whole, self._sign_up)
        safe = safe and self._taking_away.without_lasting_harm(safe)
        if not safe or any(map(self._writes_blindly, safe)):
            self.unsafe.add(last.operation)
            return None
        return safe

    def finish(self, steps: Steps, name: str) -> Steps | None:
        """Self-contained steps as a suite has them. None if one is harmful or cannot be sent."""
        # A combination or a user's value may have added a field that locks an account out.
        if any(victim_of(step, steps) not in (None, NEW) for step in steps):
            steps = protect_accounts(steps, self._sign_up) or ()
            if not steps:
                return None
        if not (steps := self._taking_away.undone(steps) or ()):
            return None
        steps = self._ask_who_am_i(chains.with_roles_in_order(steps))
        has_newcomer = any(NEW in step.roles() for step in steps)
        steps = tuple(self._with_unique_names(step, steps) for step in steps)
        steps = with_renames_followed(steps, self._factory.schema_of)
        steps = self._factory.fill_masks(steps, name)
        if not all(can_be_sent(step, self._targets) for step in steps):
            return None
        return tuple(
            replace(
                step,
                signs_up=has_newcomer and step.signs_up and at == _first_sign_up(steps),
                may_be_refused=(step.may_be_refused or _is_inexact(step))
                and step.expect in PASSING,
                stays_open=self._may_stay_open(step.operation),
            )
            for at, step in enumerate(steps)
        )

    def _without_needless_guesses(self, step: Step) -> Step:
        """Leave a token out of a gRPC call if one passed that had no more than its other fields.

        With a made-up token the step might be refused, and its test could not tell a broken method.
        """
        if not isinstance(step.operation, MethodName) or not self._lessons.passed(step.operation):
            return step
        masked = (f for f, value in request_fields(step).items() if value == MASK)
        guesses = [f for f in masked if f not in step.bind and self._factory.is_guess(step, f)]
        if not guesses:
            return step
        rest = without_fields(step, guesses)
        kept = _fields_sent(rest)
        passed = (recipe[-1] for recipe in self._lessons.by_operation[step.operation].recipes)
        is_enough = any(
            each.role in (None, step.role) and _fields_sent(each) <= kept for each in passed
        )
        is_in_list = None in request_fields(rest).values()
        return rest if is_enough and not is_in_list else step

    def _may_stay_open(self, operation: str) -> bool:
        """Whether it is a gRPC stream or a long poll that the traffic did not always wait out."""
        if self._lessons.passed(operation):
            return self._lessons.by_operation[operation].stays_open
        may_wait = isinstance(operation, MethodName) and operation.waits
        return may_wait or self._targets.operation(operation).rpc in STREAMS_OUT

    def _writes_blindly(self, step: Step) -> bool:
        """Whether a step without traffic may change or delete what the test did not make."""
        in_path = picking_fields(step)
        if self._lessons.passed(step.operation) or (step.role == NEW and not in_path):
            return False
        is_aimed = any(f in step.bind or self._factory.is_given(step, f) for f in in_path)
        return may_harm_server(step) or (not is_aimed and may_harm_others(step))

    def _ask_who_am_i(self, steps: Steps) -> Steps:
        """Where no login tells an account its id, the test asks for it as the traffic did."""
        if not self._lessons.who_am_i or self._lessons.who_am_i[0].operation in self._excluded:
            return steps
        question, sources = self._lessons.who_am_i
        facts = (to for step in steps for _, to in step.references() if isinstance(to, AccountFact))
        roles = list(dict.fromkeys(f.role for f in facts if f.name in sources and f.role != NEW))
        for role in reversed(roles):
            steps = chains.after(replace(self._factory.mask_secrets(question), role=role), steps)
        numbers: dict[Role, int] = {role: number for number, role in enumerate(roles, 1)}

        def asked(to: Reference) -> Reference:
            if isinstance(to, AccountFact) and to.name in sources and to.role in numbers:
                return Binding(numbers[to.role], sources[to.name])
            return to

        return tuple(chains.with_references(step, asked) for step in steps)

    def _with_unique_names(self, step: Step, test: Steps) -> Step:
        may_name = step.verb in ("POST", "PUT", "PATCH") or self._may_stay_open(step.operation)
        if not may_name or is_login(step.operation):
            return step
        bind = dict(step.bind)
        fixed = [self._lessons.fixed_names.of(other.operation) for other in test]
        sent = request_fields(step)
        for field, value in sent.items():
            if step.path and FixedName(step.operation, field, value) in fixed:
                continue  # a step's path needs this very name, and the parent is new each time
            if field not in bind and self.must_be_unique(step, field, sent):
                schema = self._factory.schema_of(step, field)
                is_bounded = type(value) is int and schema.keys() & {"maximum", "enum"}
                unique = unique_like(value, partial(fits_schema, schema=schema))
                if isinstance(step.operation, MethodName):
                    unique = unique_in_message(value, schema) or unique
                if unique and not is_bounded and not self._factory.is_given(step, field):
                    bind[field] = unique
        return replace(step, bind=bind)

    def must_be_unique(self, step: Step, field: str, sent: Mapping[str, Any]) -> bool:
        """Whether a field names what a step makes or drew a conflict, and no two shared a value.

        `sent` has all the step's fields.
        """
        if self._factory.holds_bytes(step, field) and not is_own_field(step.operation, field):
            return False  # they are content, which only its reader can vary
        lessons = self._lessons
        is_account = step.signs_up or (
            collection_of(step.operation).things & ACCOUNT_WORDS and password_fields(sent)
        )
        if is_account and field == login_field(sent) and step.verb != "PATCH":
            return True
        if self._outlasts_its_call(step.operation, field):
            return True
        if (step.operation, field) in lessons.repeats.ids:
            return True
        if (step.operation, field) in lessons.repeats.allowed:
            return False
        if (step.operation, field) in lessons.repeats.refused:
            return True
        is_drawn = not lessons.passed(step.operation)
        if isinstance(step.operation, MethodName) and not step.operation.creates:
            return _gives_new_name(step, field, is_drawn)
        if parameter := last_parameter(step.operation):
            if field == child_pointer("/path", parameter):
                return step.verb != "PATCH" and (is_drawn or lessons.creates(step.operation))
            if field_name(field).lower() in ("id", "_id"):
                return False  # that of the path
        is_key = key_in_body(step.operation, field) in lessons.keys
        return is_key or names_its_thing(step.operation, field)

    def _outlasts_its_call(self, operation: str, field: str) -> bool:
        """Whether a field names a lock or a stream's listener, which the next test finds taken."""
        waits = isinstance(operation, MethodName) and operation.waits
        is_listener = waits and field == "/body/client_id" and self._may_stay_open(operation)
        return is_listener or names_lock(operation, field)


def _gives_new_name(step: Step, field: str, is_drawn: bool) -> bool:
    """Whether a field of a gRPC call names a thing anew, and does not pick one that is there."""
    if step.verb == "PATCH" and field.startswith("/body/new_"):
        return names_its_thing(step.operation, field.replace("new_", "", 1))
    if not names_its_thing(step.operation, field):
        return False
    keys = [each for each in picking_fields(step) if guess_meaning(step.operation, each).is_key]
    is_renaming = step.verb in ("PUT", "PATCH") and bool(keys) and field not in keys
    return is_renaming or (is_drawn and step.verb == "PUT")


def _fields_sent(step: Step) -> set[str]:
    return set(map(any_position, [*request_fields(step), *step.bind]))


def _first_sign_up(steps: Steps) -> int:
    return next((at for at, step in enumerate(steps) if step.signs_up), -1)


def _is_inexact(step: Step) -> bool:
    """Whether a step cannot repeat its recording: bytes are not kept, and a thing is gone once."""
    has_bytes = "\ufffd" in str(step.body)
    is_kept = any(field not in step.bind for field in picking_fields(step))
    return has_bytes or (step.verb == "DELETE" and is_kept)
