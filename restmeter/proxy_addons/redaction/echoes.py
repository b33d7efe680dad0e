"""Finds secrets that were seen before, and sees through the escapes that hide them."""

from __future__ import annotations

import html
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING
from urllib.parse import unquote

from .sieve import PREFIX, Sieve

if TYPE_CHECKING:
    from typing import TypeAlias

# A secret's start, end and unescaped value. It is in quotes for Python 3.8.
Span: TypeAlias = "tuple[int, int, str]"
SHORTEST = 4
_HEAD, _LONGEST, _LENGTHS = 48, 8192, 64  # these bound the work at each place in a text
_STARTS = re.compile(r"[A-Za-z0-9]+|\S")
_WITHIN_WORD = re.compile(r"(?<=[A-Za-z0-9])[A-Za-z0-9]|\s")
_SHORT_WORD = re.compile(r"(?<![\w<%\\])(?<!</)\w{2,3}(?!\w)")  # but no tag and no escape
_ESCAPE = re.compile(
    r"%[c-fC-F]\w(?:%[89abAB][0-9a-fA-F]){1,3}|%[0-9a-fA-F]{2}|&#?\w{1,10};"
    r"|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}|\\[\"'\\/nrt]"
)


class Echoes:
    """A growing set of secrets, which can be found again in any text.

    A search costs the same however many secrets are known. `+` and a space count as equal.
    """

    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        self.stand_ins: dict[str, str] = {}  # for the values that keep their form
        self.short_words: set[str] = set()  # too short for `add`, and found only as whole words
        self._heads: dict[str, set[int]] = {}
        self._lengths: dict[str, set[int]] = {}
        self._sieve = Sieve()

    def __bool__(self) -> bool:
        return bool(self.values or self.short_words)

    def add(self, value: str) -> bool:
        """Remember a secret, and say whether it is new. One that is too short is not kept."""
        key = searched_part(value)
        if key.startswith(" "):
            key = "+" + key[1:]  # as in a phone number
        if len(key) < SHORTEST or key in self.values:
            return False
        self.values[key] = value
        self._sieve.add(plus_as_space(key))
        self._heads.setdefault(key[:SHORTEST], set()).add(min(len(key), _HEAD))
        if len(lengths := self._lengths.setdefault(key[:_HEAD], set())) < _LENGTHS:
            lengths.add(len(key))
        return True

    def may_be_in(self, lines: str) -> bool:
        """False only if `find` finds nothing in the texts that were joined to these lines."""
        if self.short_words and not self.short_words.isdisjoint(_SHORT_WORD.findall(lines)):
            return True
        return bool(self.values) and self._sieve.secrets_in(plus_as_space(lines)) != []

    def find(self, text: str) -> Iterator[Span]:
        """The longest secret at each word's start. A short one must also end where a word does."""
        if self.short_words:
            words = _SHORT_WORD.finditer(text)
            yield from ((*word.span(), word[0]) for word in words if word[0] in self.short_words)
        if not self.values:
            return
        plain, end = plus_as_space(text), 0
        for at in self._starts(text, plain):
            heads = self._heads.get(text[at] + plain[at + 1 : at + SHORTEST])
            if not heads or at < end:
                continue
            lengths = {
                length
                for head in heads
                for length in self._lengths.get(text[at] + plain[at + 1 : at + head], ())
            }
            for length in sorted(lengths, reverse=True):
                value = self.values.get(text[at] + plain[at + 1 : at + length])
                if value and (
                    length >= PREFIX or not text[at + length : at + length + 1].isalnum()
                ):
                    end = min(at + length, len(text))
                    yield at, end, value
                    break

    def _starts(self, text: str, plain: str) -> Iterable[int]:
        """The starts of words, in order, less some at which no secret stands."""
        secrets = self._sieve.secrets_in(plain)
        if secrets is None:
            return (word.start() for word in _STARTS.finditer(text))
        places = set()
        for head in {secret[:PREFIX] for secret in secrets}:
            at = -1
            while (at := plain.find(head, at + 1)) >= 0:
                places.add(at)
        return sorted(at for at in places if not _WITHIN_WORD.match(text, at))


def plus_as_space(text: str) -> str:
    return text.replace("+", " ")


def searched_part(value: str) -> str:
    """What a text must hold, after `plus_as_space`, for the value to be found in it."""
    return plus_as_space(value.strip())[:_LONGEST]


class Unescaped:
    """A text less one layer of percent, JSON and HTML escapes."""

    def __init__(self, escaped: str) -> None:
        self._places, self._shifts = [0], [0]
        has_marks = "%" in escaped or "&" in escaped or "\\" in escaped
        self.text = _ESCAPE.sub(self._undo, escaped) if has_marks else escaped

    def origin(self, place: int) -> int:
        """Where a place in `text` was before."""
        return place + self._shifts[bisect_right(self._places, place) - 1]

    def _undo(self, found: re.Match[str]) -> str:
        escape = found[0]
        if escape[0] == "%":
            plain = unquote(escape, errors="surrogateescape")
        elif escape[0] == "&":
            plain = html.unescape(escape)
        elif escape[1] == "u":
            plain = bytes.fromhex(escape.replace("\\u", "")).decode("utf-16-be", "replace")
        else:
            plain = {"n": "\n", "r": "\r", "t": "\t"}.get(escape[1], escape[1])
        self._shifts.append(self._shifts[-1] + len(escape) - len(plain))
        self._places.append(found.end() - self._shifts[-1])
        return plain
