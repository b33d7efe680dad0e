"""Finds the values of sensitive names in free text, in markup and in JSON, well-formed or not."""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterator, Mapping
from typing import Callable, NamedTuple
from urllib.parse import unquote

# In {"name": "password", "value": …} and its like, one field says what the other holds.
LABELS = ("name", "key", "field", "param", "type", "id")
LABELLED = ("value", "content", "rejectedvalue", "invalidvalue")

_NAME = re.compile(
    r"""(?<![\w.-])([\w.-]+)(["'\]]{0,2})[ \t]{0,8}(===?(?=[ \t])|=>?|:)[ \t]{0,8}"""
)
# The same names, in a reversed text. There they follow a mark, which is far quicker to look for.
_REVERSED_NAME = re.compile(r"""[=:][ \t]{0,8}["'\]]{0,2}([\w.-]+)""")
_VARIABLE = re.compile(r"[A-Za-z_.]+")  # with which source code may compare a secret
_VALUE = re.compile(
    r""""((?:[^"\\\n]|\\.)*)|'((?:[^'\\\n]|\\.)*)"""
    r"""|(?:(?:Bearer|Basic|Token) )?([^\s&;,"'<>(){}\[\]]+)"""
)
_PROSE = re.compile(  # as in "password: must not be blank"
    r"(?!Bearer |Basic |Token )[A-Za-z][a-z]{0,14} [a-z]"
)
_MARKUP = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<(/?)([^\s<>/]+)([^<>]*)>?|([^<]+)", re.DOTALL)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]+)\s{0,8}=\s{0,8}("[^"]*|'[^']*|[^\s"']+)""")
_CLOSING = re.compile(r"</([^\s<>/]+)")
_EMPTY = ("input", "meta", "img", "link")  # HTML never closes these
_JSON_START = re.compile(r'\s*[\[{"]|[^"]*"[^"]*"\s*:')
JSON_TOKEN = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)("?)(\s*:)?|[{}\[\]]|[^\s"{}\[\],:]+', re.DOTALL)

LONGEST_KEY = 256  # each value under a key looks at it again

NameTest = Callable[[str], bool]


def _always(name: str) -> bool:
    return True


class NamedValue(NamedTuple):
    """A stretch of a text, what it says once unescaped, and the name that it stands under."""

    start: int
    end: int
    value: str
    name: str


class JsonToken(NamedTuple):
    """A key, a string or a number. A string's stretch is what stands between its quotes."""

    place: NamedValue
    kind: str  # key, string or bare
    wanted_by: str  # its own name, a label beside it or a name above it; empty if not wanted
    parent: str  # the name of the object that it lies in
    is_nested: bool


def has_wanted_pair(text: str, is_wanted: NameTest) -> bool:
    """Whether a wanted name stands before an `=` or a `:`."""
    return any(is_wanted(name[::-1]) for name in set(_REVERSED_NAME.findall(text[::-1])))


def values_in_pairs(text: str, is_wanted: NameTest) -> Iterator[NamedValue]:
    """The values of wanted names in `name=value` and `name: value`, with or without quotes."""
    if not has_wanted_pair(text, is_wanted):
        return
    end = 0
    for name in _NAME.finditer(text):
        if name.start() < end or not is_wanted(name[1]):
            continue
        if name[3] == ":" and not name[2] and _PROSE.match(text, name.end()):
            continue
        if value := _VALUE.match(text, name.end()):
            start, end = value.span(value.lastindex or 0)
            plain = text[start:end]
            if name[3].startswith("==") and value[3] and _VARIABLE.fullmatch(plain):
                continue
            if plain not in ("null", "None", "true", "false"):
                yield NamedValue(
                    start, end, unquote(plain) if value[3] else html.unescape(plain), name[1]
                )


def values_in_markup(
    text: str, is_wanted: NameTest, covers_nested: NameTest = _always
) -> Iterator[NamedValue]:
    """What a wanted element holds. One that never closes counts only at the text's end.

    Its child elements count too if its name `covers_nested`.
    """
    closing = set(_CLOSING.findall(text))
    inside, depth = "", 0
    for token in _MARKUP.finditer(text):
        name = token[3]
        if name is None:
            start, end = token.span(token.lastindex or 0)
            value = text[start:end].strip()
            if depth and value:
                start = text.index(value[0], start)
                plain = value if token[1] else html.unescape(value)
                yield NamedValue(start, start + len(value), plain, inside)
        elif token[2]:
            depth -= bool(depth) and name == inside
        else:
            depth = depth if covers_nested(inside) else 0
            attributes = list(_ATTRIBUTE.finditer(text, *token.span(4)))
            is_named = is_wanted(name) or any(
                found[1].lower() in LABELS and is_wanted(found[2].lstrip("\"'"))
                for found in attributes
            )
            for found in attributes:
                if depth or (is_named and found[1].lower() in LABELLED):
                    value = found[2].lstrip("\"'")
                    start = found.end() - len(value)
                    yield NamedValue(start, found.end(), html.unescape(value), name)
            if token[4].endswith("/"):
                continue
            if depth:
                depth += name == inside
            elif is_named and (name in closing or text.startswith("<")) and name not in _EMPTY:
                inside, depth = name, 1


def looks_like_json(text: str) -> bool:
    """Whether a text starts like JSON, or like a piece cut out of it."""
    return ('"' in text or "[" in text or "{" in text) and bool(_JSON_START.match(text))


def json_tokens(
    text: str,
    is_wanted: NameTest,
    covers_nested: NameTest = _always,
    prevails: NameTest | None = None,
    implied: Mapping[int, str] | None = None,
) -> Iterator[JsonToken]:
    """Yield the keys, strings and numbers of a JSON text, and mark the wanted values.

    It goes token by token, so that cut text, duplicate keys and any nesting do no harm. The fields
    under a wanted name are wanted too if that name `covers_nested`, and by that name rather than
    their own if it `prevails`. `implied` has the names that keys stand for, by their places.
    """
    stack: list[tuple[str, str]] = []
    key = inherited = ""
    labels: list[str] = []  # most are ids, so they are judged only when it matters
    for token in JSON_TOKEN.finditer(text):
        raw, (content, _, colon) = token[0], token.groups()
        if colon:
            value = unquoted(content)
            yield JsonToken(NamedValue(*token.span(1), value, key), "key", "", "", bool(stack))
            key = (implied and implied.get(token.start())) or value[-LONGEST_KEY:]
            continue
        if raw in ("}", "]"):
            key, inherited = stack.pop() if stack else ("", "")
            key = key if stack else ""
            labels.clear()
            continue
        lower = key.lower()
        if inherited and prevails and prevails(inherited):
            wanted = inherited
        elif is_wanted(key):
            wanted = key
        else:
            wanted = (lower in LABELLED and _last_label(labels, is_wanted)) or inherited
        if raw in ("{", "["):
            stack.append((key, inherited))
            if wanted and (inherited or _last_label(labels, is_wanted) or covers_nested(key)):
                inherited = wanted
            labels.clear()
        elif raw not in ("true", "false", "null"):
            if content is None:
                kind, place = "bare", NamedValue(*token.span(), raw, key)
            else:
                kind, place = "string", NamedValue(*token.span(1), unquoted(content), key)
            yield JsonToken(place, kind, wanted, _parent(stack, key), bool(stack))
            if not wanted and lower in LABELS:
                labels.append(place.value)
            key = key if stack else ""


def named_values(text: str, is_wanted: NameTest, covers_nested: NameTest) -> Iterator[NamedValue]:
    """The values of the wanted names in a text of any kind. They may overlap."""
    if looks_like_json(text):
        tokens = json_tokens(text, is_wanted, covers_nested)
        yield from (token.place for token in tokens if token.wanted_by)
    if "<" in text:
        yield from values_in_markup(text, is_wanted, covers_nested)
    yield from values_in_pairs(text, is_wanted)


def _last_label(labels: list[str], is_wanted: NameTest) -> str:
    """The last of these that is wanted, or nothing. Those after it are dropped."""
    while labels and not is_wanted(labels[-1]):
        labels.pop()
    return labels[-1][-LONGEST_KEY:] if labels else ""


def _parent(stack: list[tuple[str, str]], key: str) -> str:
    """The name above a key. An array's items have the array's name, so that one is passed over."""
    if len(stack) > 1 and stack[-1][0] == key:
        return stack[-2][0]
    return stack[-1][0] if stack else ""


def unquoted(content: str) -> str:
    """What a JSON string says, from what stands between its quotes."""
    try:
        return str(json.loads(f'"{content}"', strict=False)) if "\\" in content else content
    except ValueError:
        return content
