"""Guesses from names alone what a field identifies: `/path/id` of `GET /rooms/{id}` is a room."""

import re
from functools import lru_cache
from typing import NamedTuple

from restmeter.suites.fields import split

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_KEYS = {"id", "uuid", "guid", "key", "slug", "ref", "code", "number", "pk"}
_WRAPPERS = {"data", "content", "result", "embedded", "payload", "value"}
_VERBS = {"create", "add", "new", "search", "list", "all", "get", "update", "delete"}


class Name(NamedTuple):
    words: tuple[str, ...]  # of the field's own name
    things: frozenset[str]  # what it may identify
    is_key: bool

    def feeds(self, wanted: "Name", in_path: bool) -> bool:
        """Whether a response field of this name is what a request field asks for."""
        if self.is_key and self.things & wanted.things:
            return True
        if self.words != wanted.words or not self.words:
            return False
        if set(self.words) <= _KEYS:  # every kind of thing has an `id`
            return False
        return in_path or wanted.is_key


@lru_cache(maxsize=16384)
def name_of(operation: str, pointer: str) -> Name:
    place, *keys = (key for key in split(pointer) if not key.isdigit())
    template = operation.partition(" ")[2]
    own = _words(keys[-1]) if keys else ("id",)  # a body that is one bare value
    things = set(own) - _KEYS
    if not things:
        if place == "path":
            template = template.partition("{" + keys[0])[0]
        segments = [part for part in template.split("/") if "{" not in part]
        holders = (set(_words(holder)) - _WRAPPERS - _VERBS for holder in keys[-2::-1])
        things = next(filter(None, holders), set())
        if things <= {"item"}:
            things |= next(filter(None, (set(_words(s)) - _VERBS for s in segments[::-1])), set())
    return Name(own, frozenset(things), bool(own) and own[-1] in _KEYS)


def _words(name: str) -> tuple[str, ...]:
    return tuple(_singular(word.lower()) for word in _WORD.findall(name))


def _singular(word: str) -> str:
    """Only a stem, but the same for both forms: `branch` and `branches`, `case` and `cases`."""
    if word in _KEYS | _WRAPPERS | _VERBS:
        return word
    if (bare := word.removesuffix("s")) in _KEYS | _WRAPPERS | _VERBS:
        return bare
    return re.sub(r"(?:ies|ie|y|s*es|s*e|s+)$", "", word[:60]) or word
