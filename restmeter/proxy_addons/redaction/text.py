"""Replaces the secrets in a text, and leaves every other character as it was."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from .code import CodeSpans, JsonFrames, code_in, could_be_code, without_home
from .echoes import Unescaped
from .named_values import (
    JsonToken,
    NamedValue,
    json_tokens,
    looks_like_json,
)
from .neighbours import implied_json_names
from .replacements import MASK as MASK
from .replacements import PSEUDONYM, Replacements
from .rules import Rules
from .screening import DEEPEST, DOUBT, Screen
from .sign_on import AMBIGUOUS_NAMES, is_sign_on_value
from .stand_ins import NUMBER
from .suspects import base64_runs, suspects_in

MASKED = re.compile(rf"\*{{3,}}|(?:%2[aA]){{3,}}|{PSEUDONYM}")  # what stands for a secret
_CACHE_BYTES = 16 << 20


def is_masked(value: str) -> bool:
    """True if the value holds a `***` mask or a pseudonym, and so must never be sent."""
    return bool(MASKED.search(value))


class Scrubber(Replacements):
    """Finds the sensitive values in texts, and replaces them. One serves a whole copy.

    It keeps at most `cache_bytes` of the texts that it has seen, since most come again and again.
    """

    def __init__(
        self,
        rules: Rules,
        key: bytes | None,
        memory: int | None = None,
        cache_bytes: int = _CACHE_BYTES,
    ) -> None:
        super().__init__(rules, key, memory, cache_bytes * 3 // 4)
        self._screen = Screen(rules, cache_bytes // 4)

    def field(self, name: str, value: str, depth: int = 0) -> str:
        """Redact a named value: all of it if the name is sensitive, and none if it is kept."""
        if self.rules.is_kept(name):
            return value
        telling = self.rules.telling_name(name, value)
        new = self.hide(value, telling) if telling else value
        return self.text(value, depth) if new == value else new

    def text(self, text: str, depth: int = 0) -> str:
        """Redact a text that may be JSON. `depth` counts the strings that it lies within."""
        if depth > DEEPEST:
            return MASK
        if looks_like_json(text):
            if self._is_clean(self._screen.text(text, depth)):
                return text
            text = self._redact_json(text, depth)
            with suppress(ValueError, RecursionError):
                json.loads(text, parse_int=str)
                return text
        return self.plain(text)

    def name_in_parts(self, name: str, separator: str) -> str:
        """Redact each part alone, lest `TestPassword::test_reset` be read as a password."""
        return separator.join(self.plain(part, is_name=True) for part in name.split(separator))

    def plain(self, text: str, *, is_name: bool = False) -> str:
        """Redact a text without reading it as JSON.

        `is_name` is for keys and path segments, where a plain word is no echo of a secret.
        """
        if not text or self._is_clean(self._screen.plain(text)):
            return text
        return without_home(self._replaced(text, self._secret_spans(text, is_name, 0)))

    def code(self, name: str) -> str:
        """Redact a type, a function or a file of a stack trace, where words are no echoes."""
        spans = [(start, end, name[start:end]) for start, end in self.rules.shapes(name)]
        spans += [span for span in self._echoes(name) if not could_be_code(name, *span[:2])]
        unnamed = (NamedValue(*span, "") for span in spans)
        return without_home(self._replaced(name, unnamed), anywhere=True)

    def _is_clean(self, verdict: str) -> bool:
        return verdict != DOUBT and not self._may_echo(verdict)

    def _replaced(self, text: str, spans: Iterable[NamedValue]) -> str:
        parts, at = [], 0
        for start, end, value, name in sorted(spans, key=lambda s: (s.start, -s.end, not s.name)):
            hidden = self.hide(value, name)
            if start >= at and end > start and hidden != value:
                parts += [text[at:start], hidden]
            elif start >= at:
                continue
            at = max(at, end)
        return "".join([*parts, text[at:]])

    def _secret_spans(self, text: str, is_name: bool, layer: int) -> Iterator[NamedValue]:
        """Where a text has secrets, by shape, name or echo, also under layers of escapes."""
        suspects = suspects_in(text, self.rules)
        yield from suspects.by_shape_or_name
        code = None
        for start, end, value in self._echoes(text):
            if is_name and value.isalpha():
                continue
            if could_be_code(text, start, end):
                code = code or CodeSpans(code_in(text))
                if code.holds(start, end):
                    continue
            yield NamedValue(start, end, value, "")
        yield from suspects.credentials
        for found in base64_runs(text):
            if any(self._encoded_echoes(found[0])):
                yield NamedValue(*found.span(), found[0], "")
        if layer < DEEPEST and (inner := Unescaped(text)).text != text:
            for start, end, value, name in self._secret_spans(inner.text, is_name, layer + 1):
                yield NamedValue(inner.origin(start), inner.origin(end), value, name)

    def _redact_json(self, text: str, depth: int) -> str:
        parts, at, frames = [], 0, JsonFrames(text)
        rules, implied = self.rules, implied_json_names(text, self.rules)
        clean: dict[str, int] = {}  # each key or value that was clean, and at how many finds
        for token in json_tokens(
            text, rules.is_sensitive, prevails=rules.hides_all, implied=implied
        ):
            start, end, value, name = token.place
            if token.kind == "key":
                if self._is_clean_token(value, depth, clean):
                    continue
                new = self.plain(value, is_name=True)
            elif rules.is_kept(name):
                continue
            elif telling := self._telling_name(token, text):
                new = self.hide(value, telling, is_number=token.kind == "bare")
                new = self.plain(value) if new == value else new
            elif frames.holds(name, start, end):
                new = value if token.kind == "bare" and len(value) < 6 else self.code(value)
            elif self._is_clean_token(value, depth, clean):
                continue
            else:
                new = self.text(value, depth + 1) if token.kind == "string" else self.plain(value)
            if new == value:
                continue
            if token.kind != "bare":
                new = json.dumps(new)[1:-1]
            elif token.is_nested and not NUMBER.fullmatch(new) and _is_one_value(value, new):
                new = f'"{new}"'
            parts += [text[at:start], new]
            at = end
        return "".join([*parts, text[at:]])

    def _is_clean_token(self, value: str, depth: int, clean: dict[str, int]) -> bool:
        """Whether `plain` and `text` both leave it as it is. Only a find can change that."""
        if clean.get(value) == self.finds:
            return True
        if (
            depth >= DEEPEST
            or looks_like_json(value)
            or not self._is_clean(self._screen.plain(value))
        ):
            return False
        clean[value] = self.finds
        return True

    def _telling_name(self, token: JsonToken, text: str) -> str:
        """The name by which a JSON value is sensitive. Empty if it is not.

        `Screen._may_be_named` must know each way in which a value gets one.
        """
        start, _, value, name = token.place
        if name.lower() in AMBIGUOUS_NAMES and is_sign_on_value(
            name, value, text, start, in_url=False
        ):
            return name
        return self.rules.telling_name_within(token.wanted_by, token.parent, name, value)


def _is_one_value(old: str, new: str) -> bool:
    """Whether a bare token was a number or is wholly replaced, and so is no broken JSON."""
    return bool(NUMBER.fullmatch(old) or MASKED.fullmatch(new))
