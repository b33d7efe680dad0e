"""Compares names word by word, so that their letter case and punctuation do not matter."""

from __future__ import annotations

import re

LONGEST = 128  # of a longer name, only the end is read
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# What may follow any telling word, as in `emailConfirm`.
QUALIFIERS = "hash|value|confirm|confirmation|repeat|again|new|old|plain|raw|string|text"
# How a filter's name ends in Django, Ransack, JHipster, FHIR, Strapi and their like.
_OPERATORS = (
    "i?exact|i?contains?i?|i?(?:starts|ends)_?with|i?regexp?|i?like|cont|match(?:es)?|search|eqi?"
    "|equals?|neq?|n?in|[gl]te?|[gl]teq|[gl]e|range|between|prefix|not|i|any|all|unaccent|lower"
)
_FILTER = re.compile(
    rf"(?:(?:__?|[.:\[]|\]\[)\$?(?:{_OPERATORS})|(?<=[a-z])(?:Contains|(?:Starts|Ends)With|Like|Eq))"
    r"{1,4}\]?(?:\[\d*\])?$"
)
_RANSACK_FILTER = re.compile(r"(?<=^q\[)(\w+)_(?:start|end)(?:_any|_all)?\]")


class Names:
    """Names of one kind, known by how they end.

    One of the `short_words` must be a word of its own, or `spin` would pass for `pin`. An ending
    may also close a longer word. Any of the `trailing` words may follow either.
    """

    def __init__(self, short_words: str, endings: str, trailing: str = QUALIFIERS) -> None:
        self._word, self._trailing = re.compile(short_words), trailing.split("|")
        self._ending = re.compile(f"(?:{endings})(?:{QUALIFIERS})?$")

    def __contains__(self, name: str) -> bool:
        words = words_of(name)
        while words:
            if self._word.fullmatch(words[-1]) or self._ending.search("".join(words)):
                return True
            if words.pop() not in self._trailing:
                break
        return False


def filtered_name(name: str) -> str:
    """The field that a filter such as `last_name__icontains` is for. Any other name stays."""
    return _FILTER.sub("", _RANSACK_FILTER.sub(r"\1]", name[-LONGEST:]))


def words_of(name: str) -> list[str]:
    """A name's words in lower case, without its digits."""
    return [word.lower() for word in WORD.findall(name[-LONGEST:])]
