"""Which values of a message could have come from another one."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

from restmeter.suites.scenarios.users import is_starred

_MAX_FIELDS = 500  # read from one message
_MAX_CHARS, _MAX_PIECES = 500, 30
_RARE_VALUE = re.compile(r"(?!\d{4}-\d\d-\d\d)(?=.*\d)\S{8,}")
_PIECE = re.compile(r"\w(?:[\w.@+~-]*\w)?")
_LIST_INDEX = re.compile(r"/\d+(?=/|$)")


def linkable_values(leaves: Iterable[tuple[str, Any]]) -> dict[str, str]:
    """The fields that could link two calls.

    They are text, since a number in a body is text in a path.
    """
    return {
        pointer: text
        for pointer, value in islice(leaves, _MAX_FIELDS)
        if type(value) in (str, int)
        and len(text := str(value)) <= _MAX_CHARS
        and not is_starred(text)
    }


def is_rare(value: str) -> bool:
    """Whether chance would hardly give this value twice."""
    return bool(_RARE_VALUE.fullmatch(value))


def pieces_of(text: str) -> list[str]:
    """The words and ids within a longer text."""
    pieces = _PIECE.findall(text)[:_MAX_PIECES]
    return [] if pieces == [text] else pieces


def pieces_among(text: str, known: Mapping[str, object]) -> Iterator[tuple[tuple[int, int], str]]:
    """Where each of a text's pieces lies that is `known`, with the word before it."""
    if known.keys().isdisjoint(pieces_of(text)):
        return
    before = ""
    for found in islice(_PIECE.finditer(text), _MAX_PIECES):
        if found[0] in known:
            yield found.span(), before
        before = found[0]


@lru_cache(maxsize=16384)
def any_position(pointer: str) -> str:
    """A pointer with `*` for each position in a list."""
    return _LIST_INDEX.sub("/*", pointer)
