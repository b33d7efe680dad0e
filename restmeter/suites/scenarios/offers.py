"""The values that a call gives to its client, which later requests may take."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from restmeter.formats.messages import location_id
from restmeter.protos.method_names import MethodName
from restmeter.suites import fields
from restmeter.suites.calls import Call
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


def find_offers(
    at: int, call: Call, chosen: dict[str, str], keys: Set[Key]
) -> Iterator[tuple[str, Offer]]:
    """The values that a call gave to its client, each with its place.

    `chosen` has the fields of its request that came from no earlier call.
    """
    step, response = call.step, call.response()
    operation, writes = step.operation, step.verb in ("POST", "PUT")
    own_id = f"/path/{last_parameter(operation)}"
    # A PUT may create with a 200, and `StartJob` may make its job.
    may_create = step.verb == "PUT" or (isinstance(operation, MethodName) and operation.starts)
    for field, value in chosen.items():
        is_name = names_new_thing(call, field) or is_new_key(call, field, keys)
        is_own = field == own_id or picks_own_thing(operation, field)
        if is_name or (may_create and is_own):
            yield value, Offer(at, SENT + field, True)
    sent = linkable_values(fields.request_fields(step).items())
    if call.status == 201:  # the new thing's id may happen to equal a short one of its parent
        sent = {
            f: v for f, v in sent.items() if f == own_id or is_rare(v) or not f.startswith("/path/")
        }
    repeated = {(guess_meaning(operation, field).words, value) for field, value in sent.items()}
    in_path = {value for field, value in sent.items() if field.startswith("/path/")}
    for field, value in sent.items():
        if (name := resource_name(operation, value)) and not names_new_thing(call, field):
            in_path |= {value, name.id}
    given = linkable_values(fields.walk(response["body"], "/body"))
    headers = linkable_values(fields.walk(response["header"], "/header"))
    given |= {source: value for source, value in headers.items() if is_rare(value)}
    if writes and (location := location_id(response["header"].get("location", ""))):
        given |= {} if location in given.values() else {LOCATION_ID: location}
    own_ids = {source for source in given if is_own_id(operation, source)}
    holders = tuple(
        {source.rpartition("/")[0] + "/" for source in own_ids if source != LOCATION_ID}
    )
    sent_values = {value for field, value in sent.items() if field.startswith("/body/")}
    for source, value in given.items():
        if (guess_meaning(operation, source).words, value) not in repeated and value not in in_path:
            is_aside = value.isdecimal() and source not in own_ids and source.startswith(holders)
            is_new_item = call.adds_several and source in own_ids and value not in sent_values
            created = is_new_item or (writes and source == any_position(source))
            yield value, Offer(at, source, created, source in own_ids, is_aside)
