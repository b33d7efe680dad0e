"""Reads and sets a request's fields by their JSON pointers."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from restmeter.suites.model import Step

PLACES = ("path", "query", "header", "body")
_LIST_INDEX = re.compile(r"[0-9]{1,4}")


def split_pointer(pointer: str) -> list[str]:
    """The keys of a JSON pointer, unescaped."""
    parts = pointer.split("/")[1:]
    if "~" not in pointer:
        return parts
    return [part.replace("~1", "/").replace("~0", "~") for part in parts]


def child_pointer(pointer: str, key: object) -> str:
    return f"{pointer}/" + str(key).replace("~", "~0").replace("/", "~1")


def walk(value: Any, pointer: str = "", *, lists: bool = True) -> Iterator[tuple[str, Any]]:
    """Each scalar and each empty object or list. Without `lists`, a list is one value."""
    holders = (dict, list) if lists else dict
    if not (value and isinstance(value, holders)):
        yield pointer, value
        return
    unfinished = [(pointer, _members(value))]
    while unfinished:
        above, members = unfinished[-1]
        for key, inner in members:
            if type(key) is str and "~" not in key and "/" not in key:
                below = f"{above}/{key}"
            else:
                below = child_pointer(above, key)
            if inner and isinstance(inner, holders):
                unfinished.append((below, _members(inner)))
                break
            yield below, inner
        else:
            unfinished.pop()


def _members(holder: Any) -> Iterator[tuple[Any, Any]]:
    return iter(holder.items()) if isinstance(holder, dict) else enumerate(holder)


def request_fields(step: Step, *, lists: bool = True) -> dict[str, Any]:
    """The request's fields. A list's elements go by their index, and a text body is `/body`."""
    found: dict[str, Any] = {}
    if step.path:
        found.update(walk(step.path, "/path", lists=lists))
    if step.query:
        found.update(walk(step.query, "/query", lists=lists))
    if step.header:
        found.update(walk(step.header, "/header", lists=lists))
    if step.body is not None:
        found.update(walk(step.body, "/body", lists=lists))
    return found


def with_values(step: Step, values: Mapping[str, Any]) -> Step:
    """A copy with these fields set. What is missing on the way to one is added."""
    places = {place: _copied(getattr(step, place)) for place in PLACES}
    for pointer, value in values.items():
        _put(places, split_pointer(pointer), _copied(value))
    return replace(step, **places)


def without_fields(step: Step, pointers: Iterable[str]) -> Step:
    """A copy that lacks these fields. An element of a list becomes None, and so keeps its place."""
    places = {place: _copied(getattr(step, place)) for place in PLACES}
    for pointer in pointers:
        above, key = pointer.rpartition("/")[0], split_pointer(pointer)[-1]
        holder = value_at(places, above)
        if isinstance(holder, dict) and above:
            holder.pop(key, None)
        elif value_at(places, pointer) is not None:
            _put(places, split_pointer(pointer), None)
    return replace(step, **places)


@lru_cache(maxsize=16384)
def field_name(pointer: str) -> str:
    """The last part of a pointer that is no index."""
    return next((key for key in reversed(split_pointer(pointer)) if not key.isdigit()), "")


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(inner) for key, inner in value.items()}
    return [_copied(inner) for inner in value] if isinstance(value, list) else value


def _put(node: Any, keys: list[str], value: Any) -> Any:
    if not keys:
        return value
    key, rest = keys[0], keys[1:]
    if isinstance(node, list) and _LIST_INDEX.fullmatch(key):
        node.extend([None] * (int(key) + 1 - len(node)))
        node[int(key)] = _put(node[int(key)], rest, value)
        return node
    node = node if isinstance(node, dict) else {}
    node[key] = _put(node.get(key), rest, value)
    return node


def value_at(document: Any, pointer: str) -> Any:
    """The value at a pointer, or None."""
    for key in split_pointer(pointer):
        if isinstance(document, dict):
            document = document.get(key)
        elif isinstance(document, list) and _LIST_INDEX.fullmatch(key) and int(key) < len(document):
            document = document[int(key)]
        else:
            return None
    return document
