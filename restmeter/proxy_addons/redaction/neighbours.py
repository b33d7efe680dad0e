"""Finds the fields whose meaning those beside them tell, as a patch's `value` is by `path`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from .named_values import JSON_TOKEN, NamedValue, NameTest, json_tokens, unquoted
from .rules import Rules

_DIRECTORY_NAMES = {"sn": "surname", "cn": "fullName", "gecos": "fullName", "l": "locality"}
_OF_A_DIRECTORY = {"givenname", "mail", "samaccountname", "userprincipalname", "telephonenumber"}
_OF_A_PERSON = {"givenname", "familyname", "firstname", "lastname", "surname", "preferredusername"}
_PERSON_KEY = re.compile(r'"(?:(?:given|family|first|last|sur|preferred_?user)[_-]?name|sub)"')
_CONTENTS = ("contents", "data")  # of a thing with a `name`, such as a model's input
IMPLYING_KEYS = {"value", "name", *_CONTENTS, *_DIRECTORY_NAMES}  # no other stands for a name
_PATH_SYNTAX = re.compile(r"\[[^\[\]]*\]|^urn:.*:")  # SCIM's filters and schemas
_LONGEST = 256  # of a key or a path


def directory_names(names: Iterable[str], *, is_certain: bool = False) -> dict[str, str]:
    """What LDAP's short names stand for, if these are a person's attributes, by their lower case.

    Alone, `sn` is as often a serial number.
    """
    plain = set(map(_plain, names))
    is_person = is_certain or {"sn", "cn"} <= plain or plain & _OF_A_DIRECTORY
    return _DIRECTORY_NAMES if is_person or {"sn", "dn"} <= plain else {}


def implied_names(names: Collection[str]) -> dict[str, str]:
    """What some of one record's names stand for, by their lower case."""
    plain = set(map(_plain, names))
    is_person = plain & _OF_A_PERSON or {"sub", "email"} <= plain
    return {**directory_names(plain), **({"name": "fullName"} if is_person else {})}


def implied_json_names(text: str, rules: Rules) -> dict[int, str]:
    """The names that keys of a JSON text stand for, by where each key begins."""
    lower = text.lower()
    if not (
        ('"path"' in lower and '"value"' in lower)
        or ('"sn"' in lower or '"cn"' in lower)
        or ('"name"' in lower and ('"contents"' in lower or '"datatype"' in lower))
        or ('"name"' in lower and _PERSON_KEY.search(lower))
    ):
        return {}
    found = {}
    for fields in _objects(text):
        implied = implied_names([key for _, key, _ in fields])
        values = {key: value for _, key, value in fields}
        for at, key, value in fields:
            name = _patched_name(values, value, rules) if key == "value" else implied.get(key)
            if key in _CONTENTS and rules.hides_all(values.get("name", "")):
                name = values["name"]
            is_label = key == "name" and "value" in values and rules.is_sensitive(value)
            if name and not (is_label or rules.is_kept(key) or rules.is_sensitive(key)):
                found[at] = name
    return found


def values_named_by_neighbours(
    text: str, rules: Rules, is_wanted: NameTest, covers_nested: NameTest
) -> Iterator[NamedValue]:
    """The values of a JSON text that are wanted for the name that their key stands for."""
    if implied := implied_json_names(text, rules):
        names = set(implied.values())
        for token in json_tokens(text, is_wanted, covers_nested, implied=implied):
            if token.wanted_by in names:
                yield token.place._replace(name=token.wanted_by)


def _patched_name(fields: dict[str, str], value: str, rules: Rules) -> str:
    """The field that a JSON Patch or SCIM operation sets, or that a validator refuses."""
    path = fields.get("path", "")[-_LONGEST:]
    if "op" not in fields and "/" in path:
        return ""
    parts = re.split(r"[/.]", _PATH_SYNTAX.sub("", path))
    name = ".".join(part for part in parts if part not in ("", "-") and not part.isdigit())
    if not value:  # an object's fields may need the name above them, as `name.first` does
        return rules.telling_name(name) or ("name" if parts[-1] == "name" else "")
    return rules.telling_name(name, value)


def _objects(text: str) -> Iterator[list[tuple[int, str, str]]]:
    """Each object's keys, also of a cut one: the place, the lower case and any plain value."""
    stack: list[list[tuple[int, str, str]]] = [[]]
    follows_key = False
    for token in JSON_TOKEN.finditer(text):
        if token[3]:
            stack[-1].append((token.start(), unquoted(token[1])[-_LONGEST:].lower(), ""))
        elif token[0] == "{":
            stack.append([])
        elif token[0] == "}":
            yield stack.pop()
            stack = stack or [[]]
        elif follows_key and token[0] != "[":
            at, key, _ = stack[-1][-1]
            stack[-1][-1] = (at, key, token[0] if token[1] is None else unquoted(token[1]))
        follows_key = bool(token[3])
    yield from stack


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")
