"""Takes the secrets out of text that users pass on, such as a baseline's examples.

Where `anonymize` spares what looks like prose, this does so only when asked: a lost word costs
less than a leak.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from .echoes import Unescaped
from .named_values import named_values
from .rules import KEY_SHAPES, SIGNPOSTED_SHAPES
from .secret_names import is_secret, is_wholly_secret

_WORD = r"""[^\s"'\\<&;,]+"""
_NAME = re.compile(r"(?<![\w.-])(/?)([\w.-]+)(?:[ \t]{0,8}[=:][ \t]{0,8}|>)")
_BARE_VALUE = re.compile(rf"(?:bearer |basic |token )?({_WORD})", re.IGNORECASE)
_SHAPES = (
    KEY_SHAPES,
    SIGNPOSTED_SHAPES,
    re.compile(rf"\bbearer (?![a-z]{{1,15}}(?![\w.-]))({_WORD})", re.IGNORECASE),
    re.compile(r"\beyJ[\w-]{1,512}\.[\w-]+\.[\w-]*"),
)


def without_secrets(text: str, mask: str, *, spare_prose: bool = False) -> str:
    """The text with `mask` for each secret that its name or its look gives away.

    `spare_prose` is for text that explains, such as "password: must not be blank".
    """
    find = _evident_secrets if spare_prose else _possible_secrets
    inner = Unescaped(text)  # JSON within a JSON string has its quotes escaped
    spans = [(inner.origin(start), inner.origin(end)) for start, end in find(inner.text)]
    parts, at = [], 0
    for start, end in sorted([*find(text), *spans], key=lambda s: (s[0], -s[1])):
        if start >= at:
            parts += [text[at:start], mask]
        at = max(at, end)
    return "".join([*parts, text[at:]])


def _evident_secrets(text: str) -> Iterator[tuple[int, int]]:
    named = named_values(text, is_secret, is_wholly_secret)
    yield from ((found.start, found.end) for found in named if found.value)
    for shape in _SHAPES:
        yield from (found.span(found.lastindex or 0) for found in shape.finditer(text))


def _possible_secrets(text: str) -> Iterator[tuple[int, int]]:
    """The evident ones, and any word that follows a secret's name."""
    yield from _evident_secrets(text)
    end = 0
    for name in _NAME.finditer(text):
        is_closing_tag = name[1] and name[0].endswith(">")
        if name.start() < end or is_closing_tag or not is_secret(name[2]):
            continue
        if value := _BARE_VALUE.match(text, name.end()):
            end = value.end()
            yield value.span(1)
