"""What names alone say of a link from one operation's field to another's, whatever the value."""

from functools import lru_cache
from typing import NamedTuple

from restmeter.protos.method_names import MethodName, verb_of
from restmeter.suites.fields import field_name
from restmeter.suites.model import SENT
from restmeter.suites.scenarios.lookups import Parents, looked_up_under, picked_under
from restmeter.suites.scenarios.naming import (
    ACCOUNT_WORDS,
    collection_of,
    guess_meaning,
    is_namespace,
    picks_own_thing,
    stems,
)
from restmeter.suites.scenarios.values import any_position

# These may own things, as users do.
_GROUP_WORDS = stems("org organization organisation group team workspace")


class Edge(NamedTuple):
    """A kind of link. A position in a list is written `*`."""

    producer: str
    source: str
    consumer: str
    field: str


class Affinity(NamedTuple):
    """How well a producer's source suits a consumer's field."""

    edge: Edge
    is_chosen: bool  # the producer's client sent the value
    is_key: bool  # the source is named like an id
    parents: Parents | None  # None unless the field picks from the producer's collection
    named: bool  # the names fit
    is_acted_on: bool  # they fit if the consumer's path has no parameters
    names_account: bool  # the field takes the name of the account that the producer made


@lru_cache(maxsize=32768, typed=True)
def affinity(producer: str, source: str, consumer: str, field: str) -> Affinity:
    is_chosen, own_source = source.startswith(SENT), source.removeprefix(SENT)
    in_path = field.startswith("/path/") or picks_own_thing(consumer, field)
    given, wanted = guess_meaning(producer, own_source), guess_meaning(consumer, field)
    parents = looked_up_under(producer, own_source, consumer, field)
    if parents is None and in_path:
        parents = picked_under(producer, consumer, field)
    named = given.feeds(wanted, in_path)
    if is_chosen:  # such as `product` or `productName`, or a search for that `name`
        things = collection_of(producer).things
        is_search = verb_of(consumer) == "GET" and given.words == wanted.words
        is_called = set(wanted.words) in (things, things | set(given.words))
        is_owner = things & _GROUP_WORDS and wanted.things & stems("owner namespace")
        picked = collection_of(consumer, field_name(field)).things
        is_picked = in_path and (things == picked or bool(is_owner))
        # An inferred `/starred/{starred_id}/{starred_id_2}` does not say what it takes.
        is_owned = field.endswith("_2") and is_namespace(consumer, field[:-2])
        is_picked = is_picked or (is_owned and own_source.startswith("/body"))
        named = named or is_search or is_called or is_picked
    return Affinity(
        Edge(producer, any_position(source), consumer, any_position(field)),
        is_chosen,
        given.is_key,
        parents,
        named,
        is_chosen and given.words == wanted.words and _is_action(consumer, producer),
        is_chosen and _names_account_of(producer, consumer, field),
    )


def _names_account_of(producer: str, consumer: str, field: str) -> bool:
    """Whether a field is like `username` in `CreateKey`, after the producer made an account."""
    if not isinstance(consumer, MethodName) or consumer.deed in ("register", "signup"):
        return False
    made, own = (collection_of(each).things & ACCOUNT_WORDS for each in (producer, consumer))
    return bool(made) and not own and stems(field_name(field)) == stems("username")


def _is_action(consumer: str, producer: str) -> bool:
    """Whether it is like `POST /limits/increment`, after the producer's `POST /limits`."""
    return collection_of(consumer).segments[:-1] == collection_of(producer).segments
