"""Tells that a text has nothing to redact but echoes, without walking through it token by token.

It errs only on the side of doubt. Its verdicts depend on the rules alone, so they can be kept.
"""

from __future__ import annotations

import hashlib
import json
import re
from sys import getsizeof
from typing import Any, Callable

from .code import JsonFrames, may_have_home, without_home
from .echoes import Unescaped
from .named_values import LABELLED, LABELS, LONGEST_KEY, looks_like_json
from .neighbours import IMPLYING_KEYS, implied_json_names
from .personal_names import doubtful_name
from .recent import Recent
from .replacements import from_base64
from .rules import PARTS, Rules
from .sign_on import AMBIGUOUS_NAMES, has_sign_on_value
from .suspects import base64_runs, may_have_suspects, suspects_in

DEEPEST = 6  # strings within strings, and escapes of escapes
DOUBT = ""  # the verdict on a text that must be searched in full
_LAYERED = re.compile(r'[%&\\"\[{<]')  # a text without these has no escape, JSON or markup
_LONGEST_KEPT = 4096  # a longer text is known by its digest
_LONGEST_JOINED = 200  # a longer value may well come again, and is worth a verdict of its own


class Screen:
    """The verdicts for one scrubber.

    Unless it is `DOUBT`, a verdict holds all that an echo could stand in: the text or its strings,
    what lies under their escapes, and what their Base64 says, with a line break after each.
    """

    def __init__(self, rules: Rules, most_bytes: int) -> None:
        self._rules = rules
        self._verdicts: Recent[str | bytes | tuple[str, int], str] = Recent(most_bytes)
        self._fields: list[tuple[str, Any]] = []
        decoder = json.JSONDecoder(
            object_pairs_hook=self._fields.extend,
            parse_int=str,
            parse_float=str,
            parse_constant=str,
        )
        self._decode: Callable[[str], Any] = decoder.decode

    def plain(self, text: str) -> str:
        """The verdict for `Scrubber.plain`."""
        # Only what follows the text is kept, so thousands of long ones fit until their second pass.
        key = text if len(text) <= _LONGEST_KEPT else _digest(text)
        rest = self._verdicts.get(key)
        if rest is None:
            try:
                rest = self._judge_plain(text)[len(text) :]
            except ValueError:  # as for an entity of 5,000 digits
                rest = DOUBT
            self._verdicts.put(key, rest, getsizeof(key) + getsizeof(rest))
        return DOUBT if rest == DOUBT else text + rest

    def text(self, text: str, depth: int) -> str:
        """The verdict for `Scrubber.text`."""
        if depth > DEEPEST:
            return DOUBT
        if not looks_like_json(text):
            return self.plain(text)
        if len(text) > _LONGEST_KEPT:
            return self._judge_json(text, depth)
        verdict = self._verdicts.get((text, depth))
        if verdict is None:
            verdict = self._judge_json(text, depth)
            self._verdicts.put((text, depth), verdict, getsizeof(text) + getsizeof(verdict))
        return verdict

    def _judge_plain(self, text: str) -> str:
        if without_home(text) != text:
            return DOUBT
        searched = []
        for _ in range(DEEPEST + 1):
            if any(suspects_in(text, self._rules)):
                return DOUBT
            searched += [text, *_decoded_runs(text)]
            text, escaped = Unescaped(text).text, text
            if text == escaped:
                break
        return "\n".join([*searched, ""])

    def _judge_json(self, text: str, depth: int) -> str:
        try:
            whole = self._decode(text)
            fields = [("", whole), *self._fields]
        except (ValueError, RecursionError):
            return DOUBT
        finally:
            self._fields.clear()
        keys = {key for key, _ in fields}
        named, parents = _values_and_parents(fields)
        if self._may_be_named(keys, parents, named, text):
            return DOUBT
        values = {value for _, value in named}
        verdicts = [*map(self.plain, keys), *self._judge_values(values, depth + 1)]
        if JsonFrames(text):
            if any(without_home(value, anywhere=True) != value for value in values):
                return DOUBT
            verdicts += map(self.plain, values)
        return DOUBT if DOUBT in verdicts else "".join(verdicts)

    def _judge_values(self, values: set[str], depth: int) -> list[str]:
        """Most values are short and simple, and those are judged all at once."""
        simple = [
            value
            for value in values
            if len(value) <= _LONGEST_JOINED and not _LAYERED.search(value)
        ]
        lines = "\n".join([*simple, ""])
        if (
            not simple
            or depth > DEEPEST
            or may_have_home(lines)
            or may_have_suspects(lines, self._rules)
        ):
            return [self.text(value, depth) for value in values]
        together = "\n".join([lines, *_decoded_runs(lines), ""])
        return [together, *(self.text(value, depth) for value in values.difference(simple))]

    def _may_be_named(
        self, keys: set[str], parents: set[str], named: set[tuple[str, str]], text: str
    ) -> bool:
        """Whether a value may be sensitive by its key, by one above it or by one beside it."""
        is_sensitive = self._rules.is_sensitive
        if max(map(len, keys)) > LONGEST_KEY:
            return True
        if any(map(is_sensitive, keys)) or any(map(doubtful_name, keys)):
            return True
        lower = set(map(str.lower, keys))
        parts = () if lower.isdisjoint(PARTS) else [key for key in keys if key.lower() in PARTS]
        if any(is_sensitive(f"{parent}.{part}") for part in parts for parent in parents if parent):
            return True
        if not lower.isdisjoint(LABELLED) and any(
            key.lower() in LABELS and is_sensitive(value) for key, value in named
        ):
            return True
        if not lower.isdisjoint(AMBIGUOUS_NAMES) and has_sign_on_value(named, text):
            return True
        return not lower.isdisjoint(IMPLYING_KEYS) and bool(implied_json_names(text, self._rules))


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()


def _decoded_runs(text: str) -> list[str]:
    return [from_base64(run[0]) for run in base64_runs(text)]


def _values_and_parents(fields: list[tuple[str, Any]]) -> tuple[set[tuple[str, str]], set[str]]:
    """Each string and number with its key, and the keys that more may be nested under.

    An object is None here, since its fields are listed apart.
    """
    named, parents = set(), set()
    for field in fields:  # it grows by the items of each list
        key, value = field
        if type(value) is str:
            named.add(field)
        else:
            parents.add(key)
            if type(value) is list:
                fields += [(key, item) for item in value]
    return named, parents
