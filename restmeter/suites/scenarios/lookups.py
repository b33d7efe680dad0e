"""How a path picks a thing: as `/books/{}` does, or by a field, as `/books/isbn/{}` does."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from restmeter.suites import fields
from restmeter.suites.calls import Call
from restmeter.suites.model import Step
from restmeter.suites.scenarios.naming import (
    Collection,
    collection_of,
    is_own_field,
    last_parameter,
    stems,
)

_FILLERS = stems("by find get lookup")
_MAX_FIELDS = 500  # read from one answer
# The parameters above a collection: each as a producer's path calls it, and as a consumer's does.
Parents = tuple[tuple[str, str], ...]


class Key(NamedTuple):
    """A field that may tell a collection's members apart."""

    segments: tuple[str, ...]  # of the collection
    words: frozenset[str]  # of the field's name


@lru_cache(maxsize=16384, typed=True)
def key_in_path(operation: str, pointer: str) -> tuple[Key, Collection] | None:
    """The key that a path field would be, if the word before it is a field's name.

    Of `/deployments/name/{flow}/{deployment}`, the last parameter is the key.
    """
    place, *keys = fields.split_pointer(pointer)
    if place != "path":
        return None
    before = collection_of(operation, keys[0])
    segments = list(before.segments)
    while segments[-1:] == ["{}"]:
        segments.pop()
    if len(segments) < 2 or not (words := stems(segments.pop()) - _FILLERS):
        return None
    collection = Collection(tuple(segments), before.parents[: "".join(segments).count("{}")])
    return Key(collection.segments, words), collection


@lru_cache(maxsize=16384, typed=True)
def key_in_body(operation: str, pointer: str) -> Key | None:
    """The key that a field of a body would be, in a call that adds to a collection."""
    if not is_own_field(operation, pointer):
        return None
    return Key(collection_of(operation).segments, stems(fields.field_name(pointer)))


def keys_looked_up(calls: Iterable[Call]) -> set[Key]:
    """The keys by which a request found one thing. `/pets/status/sold` gives a list, so is none."""
    found, asked = set[Key](), set[str]()
    for call in calls:
        operation, name = call.step.operation, last_parameter(call.step.operation)
        if name and call.passed and call.step.verb == "GET" and operation not in asked:
            asked.add(operation)
            if looked_up := key_in_path(operation, fields.child_pointer("/path", name)):
                key, value = looked_up[0], str(call.step.path.get(name))
                answered = fields.walk(call.response()["body"], "/body", lists=False)
                found.update(
                    key
                    for pointer, given in islice(answered, _MAX_FIELDS)
                    if stems(fields.field_name(pointer)) == key.words and str(given) == value
                )
    return found


def picked_under(producer: str, consumer: str, field: str) -> Parents | None:
    """The parents, if a path field picks from the producer's kind of collection."""
    picked = collection_of(consumer, fields.split_pointer(field)[-1])
    if collection_of(producer).segments != picked.segments:
        return None
    return _paired_parents(producer, picked)


def looked_up_under(producer: str, source: str, consumer: str, field: str) -> Parents | None:
    """The like for a path that says by which field it picks, as `/books/isbn/{}` does."""
    looked_up = key_in_path(consumer, field)
    if not looked_up or looked_up[0] != key_in_body(producer, source):
        return None
    if f"{{{fields.field_name(field)}}}/{{" in consumer:
        return None  # the thing's own key comes last
    return _paired_parents(producer, looked_up[1])


def has_same_parents(producer: Step, consumer: Step, parents: Parents) -> bool:
    """Whether two calls are about the very same collection."""
    return all(producer.path.get(one) == consumer.path.get(other) for one, other in parents)


def _paired_parents(producer: str, picked: Collection) -> Parents:
    return tuple(zip(collection_of(producer).parents, picked.parents, strict=True))
