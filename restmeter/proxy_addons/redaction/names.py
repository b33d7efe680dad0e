"""Compares names word by word, so that their letter case and punctuation do not matter."""

from __future__ import annotations

import re

LONGEST = 128  # of a longer name, only the end is read
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# What may follow any telling word, as in `emailConfirm`.
QUALIFIERS = "hash|value|confirm|confirmation|repeat|again|new|old|plain|raw|string|text"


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


def words_of(name: str) -> list[str]:
    """A name's words in lower case, without its digits."""
    return [word.lower() for word in WORD.findall(name[-LONGEST:])]
