"""Replaces the secrets in a text, and leaves every other character as it was."""

from __future__ import annotations

import base64
import hmac
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from .code import CodeSpans, JsonFrames, code_in, could_be_code, without_home
from .echoes import Echoes, Span, Unescaped
from .named_values import json_tokens, looks_like_json, values_in_markup, values_in_pairs
from .rules import Rules

MASK = "***"
_PSEUDONYM = "anon_[0-9a-f]{16}"
MASKED = re.compile(rf"\*{{3,}}|(?:%2[aA]){{3,}}|{_PSEUDONYM}")  # what stands for a secret
_HIDDEN = re.compile(rf"\*+|{_PSEUDONYM}")
_DEEPEST = 6  # strings within strings, and escapes of escapes
_SCHEME = re.compile(r"(?:bearer|basic|token|apikey|digest|negotiate|jwt) +(?=\S)", re.IGNORECASE)
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{12,}={0,2}")
_BASIC = re.compile(r"\b[Bb]asic ([A-Za-z0-9+/]{4,}={0,2})")
# Tools send these as passwords, and elsewhere they are only words.
COMMON_WORDS = re.compile(
    r"password|string|null|none|true|false|undefined|error|test|example|username|required|invalid",
    re.IGNORECASE,
)


def is_masked(value: str) -> bool:
    """True if the value holds a `***` mask or a pseudonym, and so must never be sent."""
    return bool(MASKED.search(value))


class Scrubber:
    """Replaces sensitive values, and remembers them to find their echoes. One serves a whole copy.

    With a key it writes pseudonyms, else masks. Beyond `memory` secrets, it forgets the older half.
    """

    def __init__(self, rules: Rules, key: bytes | None, memory: int | None = None) -> None:
        self.rules, self._key, self._memory = rules, key, memory
        self._older, self._known, self._nearby = Echoes(), Echoes(), Echoes()
        self.public: set[str] = set()  # values that are never followed, such as an enum's
        self.finds = 0  # of new secrets, in this exchange
        self._clean: set[tuple[str, bool]] = set()  # most keys and values come again and again

    def next_exchange(self) -> None:
        """Begin a new exchange.

        Short secrets occur by chance, so they are looked for only in their own exchange.
        """
        self._nearby, self.finds = Echoes(), 0
        if self._memory and len(self._known.values) > self._memory // 2:
            self._older, self._known = self._known, Echoes()

    def hide(self, value: str) -> str:
        """What stands for a secret, which is from now on also found without its name."""
        scheme = found[0] if (found := _SCHEME.match(value)) else ""
        value = value[len(scheme) :]
        if not value.strip() or _HIDDEN.fullmatch(value):
            return scheme + value
        self._remember_secret(value)
        if scheme.lower().startswith("basic"):
            self._remember_secret(_from_base64(value).partition(":")[2])
        if self._key is None:
            return scheme + MASK
        digest = hmac.digest(self._key, value.encode("utf-8", "backslashreplace"), "sha256")
        return f"{scheme}anon_{digest[:8].hex()}"

    def field(self, name: str, value: str, depth: int = 0) -> str:
        """Redact a named value: all of it if the name is sensitive, and none if it is kept."""
        if self.rules.is_kept(name):
            return value
        return self.hide(value) if self.rules.is_sensitive(name) else self.text(value, depth)

    def text(self, text: str, depth: int = 0) -> str:
        """Redact a text that may be JSON. `depth` counts the strings that it lies within."""
        if depth > _DEEPEST:
            return MASK
        if looks_like_json(text):
            text = self._redact_json(text, depth)
            with suppress(ValueError, RecursionError):
                json.loads(text, parse_int=str)
                return text
        return self.plain(text)

    def plain(self, text: str, *, is_name: bool = False) -> str:
        """Redact a text without reading it as JSON.

        `is_name` is for keys and path segments, where a plain word is no echo of a secret.
        """
        if not text or (text, is_name) in self._clean:
            return text
        new = without_home(self._replaced(text, self._secret_spans(text, is_name, 0)))
        if new == text and len(text) < 256:
            if len(self._clean) > 50_000:
                self._clean.clear()
            self._clean.add((text, is_name))
        return new

    def code(self, name: str) -> str:
        """Redact a type, a function or a file of a stack trace, where words are no echoes."""
        shapes = [(start, end, name[start:end]) for start, end in self.rules.shapes(name)]
        echoes = [span for span in self._echoes(name) if not could_be_code(name, *span[:2])]
        return without_home(self._replaced(name, [*shapes, *echoes]), anywhere=True)

    def is_secret(self, value: str) -> bool:
        """Whether all of this is a secret that was seen before."""
        return any(end - start == len(value) for start, end, _ in self._echoes(value))

    def _echoes(self, text: str) -> Iterator[Span]:
        for echoes in (self._older, self._known, self._nearby):
            yield from echoes.find(text)

    def _replaced(self, text: str, spans: Iterable[Span]) -> str:
        parts, at = [], 0
        for start, end, value in sorted(spans, key=lambda s: (s[0], -s[1])):
            hidden = self.hide(value)
            if start >= at and end > start and hidden != value:
                parts += [text[at:start], hidden]
            elif start >= at:
                continue
            at = max(at, end)
        return "".join([*parts, text[at:]])

    def _remember_secret(self, value: str) -> None:
        if not COMMON_WORDS.fullmatch(value) and value not in self.public:
            is_mixed = len(value) >= 6 and not value.isalpha() and not value.isdigit()
            if (self._known if is_mixed or len(value) >= 8 else self._nearby).add(value):
                self.finds += 1
                self._clean.clear()

    def _secret_spans(self, text: str, is_name: bool, layer: int) -> Iterator[Span]:
        """Where a text has secrets, by shape, name or echo, also under layers of escapes."""
        yield from ((start, end, text[start:end]) for start, end in self.rules.shapes(text))
        if "<" in text:
            yield from (found[:3] for found in values_in_markup(text, self.rules.is_sensitive))
        pairs = [found[:3] for found in values_in_pairs(text, self.rules.is_sensitive)]
        echoes = [span for span in self._echoes(text) if not (is_name and span[2].isalpha())]
        if pairs or echoes:
            code = CodeSpans(code_in(text))
            yield from (span for span in pairs if not code.holds(*span[:2]))
            for span in echoes:
                if not (code.holds(*span[:2]) and could_be_code(text, *span[:2])):
                    yield span
        for found in _BASIC.finditer(text):
            if ":" in _from_base64(found[1]):
                yield (*found.span(), found[0])
        for found in _BASE64.finditer(text):
            if any(self._known.find(_from_base64(found[0]))):
                yield (*found.span(), found[0])
        if layer < _DEEPEST and (inner := Unescaped(text)).text != text:
            for start, end, value in self._secret_spans(inner.text, is_name, layer + 1):
                yield inner.origin(start), inner.origin(end), value

    def _redact_json(self, text: str, depth: int) -> str:
        parts, at, frames = [], 0, JsonFrames(text)
        for token in json_tokens(text, self.rules.is_sensitive):
            start, end, value, name = token.place
            if token.kind == "key":
                new = self.plain(value, is_name=True)
            elif self.rules.is_kept(name):
                continue
            elif token.is_wanted:
                new = self.hide(value)
            elif frames.holds(name, start, end):
                new = value if token.kind == "bare" and len(value) < 6 else self.code(value)
            else:
                new = self.text(value, depth + 1) if token.kind == "string" else self.plain(value)
            if new == value:
                continue
            if token.kind != "bare":
                new = json.dumps(new)[1:-1]
            elif token.is_nested and _HIDDEN.fullmatch(new):
                new = f'"{new}"'
            parts += [text[at:start], new]
            at = end
        return "".join([*parts, text[at:]])


def _from_base64(text: str) -> str:
    try:
        return base64.b64decode(text + "==").decode()
    except ValueError:
        return ""
