"""Takes the secrets out of text that users pass on, such as a baseline or an API's message."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Callable

from .echoes import SHORTEST, Echoes, Unescaped
from .named_values import NameTest, named_values
from .replacements import COMMON_WORDS
from .rules import KEY_SHAPES, SIGNPOSTED_SHAPES
from .secret_names import is_secret, is_wholly_secret

_WORD = r"""[^\s"'\\<&;,]+"""
# Not before the `==` of source code, where `named_values` tells a literal from a variable.
_NAME = re.compile(r"(?<![\w.-])(/?)([\w.-]+)(?:[ \t]{0,8}(?!===?[ \t])[=:][ \t]{0,8}|>)")
_BARE_VALUE = re.compile(rf"(?:bearer |basic |token )?({_WORD})", re.IGNORECASE)
_SHAPES = (
    KEY_SHAPES,
    SIGNPOSTED_SHAPES,
    re.compile(rf"\bbearer (?![a-z]{{1,15}}(?![\w.-]))({_WORD})", re.IGNORECASE),
    re.compile(r"\beyJ[\w-]{1,512}\.[\w-]+\.[\w-]*"),
)
_PROSE = re.compile(
    r"(?<=: )[A-Za-z]?[a-z]{0,14}[^\w\s]{0,3}"  # one bare word, as in "Invalid token: Expired."
    r"|(?:[A-Za-z]+,? ){2}.*"  # a sentence, as in {"password": ["This field is required."]}
)


def without_secrets(text: str, mask: str, is_named: NameTest = is_secret) -> str:
    """For text that is committed: `mask` stands for all that may be a secret, by name or by look.

    Prose is not spared, since a lost word costs less than a leak.
    """

    def spans(text: str) -> Iterator[tuple[int, int]]:
        yield from _named_spans(text, is_named)
        yield from _shaped_spans(text)
        yield from _words_after_names(text, is_named)

    return _masked(text, mask, spans)


def message_without_secrets(
    text: str, mask: str, is_named: NameTest, known: Collection[str]
) -> str:
    """For an API's message, which must still explain: as `without_secrets`, but prose stays.

    The `known` secrets go wherever they stand, also if the text's end cuts one short.
    """
    echoes = Echoes()
    for secret in known:
        if not COMMON_WORDS.fullmatch(secret):
            echoes.add(secret)

    def spans(text: str) -> Iterator[tuple[int, int]]:
        yield from (s for s in _named_spans(text, is_named) if not _PROSE.fullmatch(text, *s))
        yield from _shaped_spans(text)
        yield from (found[:2] for found in echoes.find(text))
        yield from _cut_echoes(text, echoes.values.values())

    return _masked(text, mask, spans)


def _masked(text: str, mask: str, find: Callable[[str], Iterable[tuple[int, int]]]) -> str:
    inner = Unescaped(text)  # JSON within a JSON string has its quotes escaped
    spans = [(inner.origin(start), inner.origin(end)) for start, end in find(inner.text)]
    parts, at = [], 0
    for start, end in sorted([*find(text), *spans], key=lambda s: (s[0], -s[1])):
        if start >= at:
            parts += [text[at:start], mask]
        at = max(at, end)
    return "".join([*parts, text[at:]])


def _named_spans(text: str, is_named: NameTest) -> Iterator[tuple[int, int]]:
    named = named_values(text, is_named, is_wholly_secret)
    return ((found.start, found.end) for found in named if found.value)


def _shaped_spans(text: str) -> Iterator[tuple[int, int]]:
    for shape in _SHAPES:
        yield from (found.span(found.lastindex or 0) for found in shape.finditer(text))


def _words_after_names(text: str, is_named: NameTest) -> Iterator[tuple[int, int]]:
    end = 0
    for name in _NAME.finditer(text):
        is_closing_tag = name[1] and name[0].endswith(">")
        if name.start() < end or is_closing_tag or not is_named(name[2]):
            continue
        if value := _BARE_VALUE.match(text, name.end()):
            end = value.end()
            yield value.span(1)


def _cut_echoes(text: str, secrets: Iterable[str]) -> Iterator[tuple[int, int]]:
    """Where the text ends with the start of a secret."""
    for secret in secrets:
        at = text.find(secret[:SHORTEST], max(0, len(text) - len(secret)))
        while at >= 0 and not secret.startswith(text[at:]):
            at = text.find(secret[:SHORTEST], at + 1)
        if at >= 0:
            yield at, len(text)
