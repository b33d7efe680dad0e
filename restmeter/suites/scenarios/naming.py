"""Guesses from names alone what a field identifies: `/path/id` of `GET /rooms/{id}` is a room."""

import re
from functools import lru_cache
from typing import NamedTuple

from restmeter.openapi.templates import split_key
from restmeter.suites.fields import split_pointer

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_KEY_WORDS = {"id", "uuid", "guid", "key", "slug", "ref", "code", "number", "pk"}
_WRAPPERS = {"data", "content", "result", "embedded", "payload", "value"}
_VERBS = {"create", "add", "new", "search", "list", "all", "get", "update", "delete"}


class FieldMeaning(NamedTuple):
    """What a field's name and place say about its value."""

    words: tuple[str, ...]  # of the field's own name
    things: frozenset[str]  # what it may identify
    is_key: bool

    def feeds(self, wanted: "FieldMeaning", in_path: bool) -> bool:
        """Whether a response field of this name is what a request field asks for."""
        if self.is_key and self.things & wanted.things:
            return True
        if self.words != wanted.words or not self.words:
            return False
        if set(self.words) <= _KEY_WORDS:  # every kind of thing has an `id`
            return False
        return in_path or wanted.is_key


@lru_cache(maxsize=16384)
def guess_meaning(operation: str, pointer: str) -> FieldMeaning:
    """Guess what a field identifies from its name, else from what holds it, else from the path."""
    place, *keys = (key for key in split_pointer(pointer) if not key.isdigit())
    template = split_key(operation.partition(" ")[2])[0]
    own = _stemmed_words(keys[-1]) if keys else ("id",)  # a body that is one bare value
    things = set(own) - _KEY_WORDS
    if not things:
        if place == "path":
            template = template.partition("{" + keys[0])[0]
        segments = [part for part in template.split("/") if "{" not in part]
        holders = (set(_stemmed_words(holder)) - _WRAPPERS - _VERBS for holder in keys[-2::-1])
        things = next(filter(None, holders), set())
        if things <= {"item"}:
            things |= next(
                filter(None, (set(_stemmed_words(s)) - _VERBS for s in segments[::-1])), set()
            )
    return FieldMeaning(own, frozenset(things), bool(own) and own[-1] in _KEY_WORDS)


def _stemmed_words(name: str) -> tuple[str, ...]:
    return tuple(_stem(word.lower()) for word in _WORD.findall(name))


def _stem(word: str) -> str:
    """Cut a word to a stem that both forms share: `branch` and `branches`, `case` and `cases`."""
    if word in _KEY_WORDS | _WRAPPERS | _VERBS:
        return word
    if (bare := word.removesuffix("s")) in _KEY_WORDS | _WRAPPERS | _VERBS:
        return bare
    return re.sub(r"(?:ies|ie|y|s*es|s*e|s+)$", "", word[:60]) or word
