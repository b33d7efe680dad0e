"""The values that a call gives to its client, which later requests may take."""

from collections.abc import Iterator, Set
from typing import NamedTuple
from weakref import WeakKeyDictionary

from restmeter.formats.messages import location_id
from restmeter.protos.method_names import MethodName
from restmeter.suites import fields
from restmeter.suites.calls import Call
from restmeter.suites.calls.answers import AnswerBody
from restmeter.suites.model import LOCATION_ID, SENT
from restmeter.suites.scenarios.lookups import Key, key_in_body
from restmeter.suites.scenarios.naming import (
    guess_meaning,
    is_adding,
    is_made_at,
    is_own_id,
    last_parameter,
    names_its_thing,
    names_lock,
    picks_own_thing,
)
from restmeter.suites.scenarios.resource_names import resource_name
from restmeter.suites.scenarios.values import any_position, is_rare, linkable_values


class Offer(NamedTuple):
    """A place in a call that held a value, which later requests may have taken."""

    at: int
    source: str
    created: bool
    is_own_id: bool = False  # of the thing that the call is about
    is_aside: bool = False  # a number beside or below that id, as `inner_id` and `owner.id` are


def is_new_key(call: Call, field: str, keys: Set[Key]) -> bool:
    """Whether what the call created is looked up by this field."""
    operation = call.step.operation
    return is_adding(operation, call.status) and key_in_body(operation, field) in keys


def names_new_thing(call: Call, field: str) -> bool:
    """Whether a field is the name or the id that a client gave to what the call created."""
    step = call.step
    if field.startswith("/path/"):
        return is_made_at(step.operation, call.status, field)
    if names_lock(step.operation, field):
        return True
    return is_adding(step.operation, call.status) and names_its_thing(step.operation, field)


class OfferFinder:
    """Finds what the calls of one run gave to their clients.

    It passes over all values but the `wanted` ones, which some request holds.
    """

    def __init__(self, keys: Set[Key], wanted: Set[str]) -> None:
        self._keys, self._wanted = keys, wanted
        self._bodies = WeakKeyDictionary[AnswerBody, _AnswerValues]()

    def offers(self, at: int, call: Call, chosen: dict[str, str]) -> Iterator[tuple[str, Offer]]:
        """The values that a call gave, each with its place.

        `chosen` has the fields of its request that came from no earlier call.
        """
        step = call.step
        operation, writes = step.operation, step.verb in ("POST", "PUT")
        own_id = f"/path/{last_parameter(operation)}"
        # A PUT may create with a 200, and `StartJob` may make its job.
        may_create = step.verb == "PUT" or (isinstance(operation, MethodName) and operation.starts)
        for field, value in chosen.items():
            is_name = names_new_thing(call, field) or is_new_key(call, field, self._keys)
            is_own = field == own_id or picks_own_thing(operation, field)
            if is_name or (may_create and is_own):
                yield value, Offer(at, SENT + field, True)
        given = self._given(call, writes=writes)
        if not given.sent:
            return
        sent = linkable_values(fields.request_fields(step).items())
        if call.status == 201:  # the new thing's id may happen to equal a short one of its parent
            sent = {
                field: value
                for field, value in sent.items()
                if field == own_id or is_rare(value) or not field.startswith("/path/")
            }
        repeated = {(guess_meaning(operation, field).words, value) for field, value in sent.items()}
        in_path = {value for field, value in sent.items() if field.startswith("/path/")}
        for field, value in sent.items():
            if (name := resource_name(operation, value)) and not names_new_thing(call, field):
                in_path |= {value, name.id}
        holders = given.id_holders(operation)
        sent_values = {value for field, value in sent.items() if field.startswith("/body/")}
        adds_several = call.adds_several
        for source, value in given.sent.items():
            if value in in_path or (guess_meaning(operation, source).words, value) in repeated:
                continue
            is_own = is_own_id(operation, source)
            is_aside = not is_own and value.isdecimal() and source.startswith(holders)
            is_new_item = adds_several and is_own and value not in sent_values
            created = is_new_item or (writes and source == any_position(source))
            yield value, Offer(at, source, created, is_own, is_aside)

    def _given(self, call: Call, *, writes: bool) -> "_AnswerValues":
        body, headers = call.answer_body(), call.answer_headers()
        if (given := self._bodies.get(body)) is None:
            given = _AnswerValues(linkable_values(fields.walk(body.value, "/body")), self._wanted)
            self._bodies[body] = given
        location = writes and location_id(headers.get("location", ""))
        if not location and self._wanted.isdisjoint(headers.values()):
            return given
        in_headers = linkable_values(fields.walk(headers, "/header"))
        more = {source: value for source, value in in_headers.items() if is_rare(value)}
        if location and location not in (*given.values.values(), *more.values()):
            more[LOCATION_ID] = location
        return _AnswerValues(given.values | more, self._wanted) if more else given


class _AnswerValues:
    """The linkable `values` of an answer by their sources, and those that some request `sent`."""

    def __init__(self, values: dict[str, str], wanted: Set[str]) -> None:
        self.values = values
        self.sent = {source: value for source, value in values.items() if value in wanted}
        self._holders: dict[str, tuple[str, ...]] = {}

    def id_holders(self, operation: str) -> tuple[str, ...]:
        """How the pointers start that lie beside or below an id of the operation's own things."""
        if operation not in self._holders:
            ids = (s for s in self.values if s != LOCATION_ID and is_own_id(operation, s))
            self._holders[operation] = tuple({source.rpartition("/")[0] + "/" for source in ids})
        return self._holders[operation]
