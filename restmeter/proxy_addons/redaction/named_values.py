"""Finds the values of sensitive names in free text and in markup, well-formed or not."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

from .echoes import Span
from .rules import Rules

# In {"name": "password", "value": …} and its like, one field says what the other holds.
LABELS = ("name", "key", "field", "param", "type", "id")
LABELLED = ("value", "content", "rejectedvalue", "invalidvalue")

_NAME = re.compile(r"""(?<![\w.-])([\w.-]+)(["'\]]{0,2})[ \t]{0,8}(=>?|:)[ \t]{0,8}""")
_VALUE = re.compile(
    r""""((?:[^"\\\n]|\\.)*)|'((?:[^'\\\n]|\\.)*)"""
    r"""|(?:(?:Bearer|Basic|Token) )?([^\s&;,"'<>(){}\[\]]+)"""
)
_PROSE = re.compile(r"[A-Za-z][a-z]{0,14} [a-z]")  # as in "password: must not be blank"
_MARKUP = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<(/?)([^\s<>/]+)([^<>]*)>?|([^<]+)", re.DOTALL)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]+)\s{0,8}=\s{0,8}("[^"]*|'[^']*|[^\s"']+)""")
_CLOSING = re.compile(r"</([^\s<>/]+)")


def in_pairs(text: str, rules: Rules) -> Iterator[Span]:
    """`name=value` and `name: value`, with or without quotes."""
    end = 0
    for name in _NAME.finditer(text):
        if name.start() < end or not rules.is_secret(name[1]):
            continue
        if name[3] == ":" and not name[2] and _PROSE.match(text, name.end()):
            continue
        if value := _VALUE.match(text, name.end()):
            start, end = value.span(value.lastindex or 0)
            plain = text[start:end]
            if plain not in ("null", "None", "true", "false"):
                yield start, end, unquote(plain) if value[3] else html.unescape(plain)


def in_markup(text: str, rules: Rules) -> Iterator[Span]:
    """All that a sensitive element holds. One that never closes counts only at the text's end."""
    closing = set(_CLOSING.findall(text))
    inside, depth = "", 0
    for token in _MARKUP.finditer(text):
        name = token[3]
        if name is None:
            start, end = token.span(token.lastindex or 0)
            value = text[start:end].strip()
            if depth and value:
                start = text.index(value[0], start)
                yield start, start + len(value), value if token[1] else html.unescape(value)
        elif token[2]:
            depth -= bool(depth) and name == inside
        else:
            attributes = list(_ATTRIBUTE.finditer(text, *token.span(4)))
            is_secret = rules.is_secret(name) or any(
                found[1].lower() in LABELS and rules.is_secret(found[2].lstrip("\"'"))
                for found in attributes
            )
            for found in attributes:
                if depth or (is_secret and found[1].lower() in LABELLED):
                    value = found[2].lstrip("\"'")
                    yield found.end() - len(value), found.end(), html.unescape(value)
            if token[4].endswith("/"):
                continue
            if depth:
                depth += name == inside
            elif is_secret and (name in closing or text.startswith("<")) and name not in _EMPTY:
                inside, depth = name, 1


_EMPTY = ("input", "meta", "img", "link")  # HTML never closes these
