"""The values in a specification's path keys, such as `/pets?kind=cat` or `/weather?api_key=…`."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote

from restmeter.openapi.conditions import key_fields
from restmeter.openapi.path_items import PATH_MAPS, declared_operations, path_entries
from restmeter.openapi.templates import BRACES, parse_template
from restmeter.proxy_addons.redaction.bodies import redact_form
from restmeter.proxy_addons.redaction.rules import Rules
from restmeter.proxy_addons.redaction.text import Scrubber

_Field = tuple[str, str | None]
_FIELD = re.compile(r"(?<=[?#&])([^=?#&]+)=([^?#&]+)")


def public_fields(document: Any, rules: Rules) -> Iterator[tuple[str, str]]:
    """The names and values in keys that must stay in requests.

    A sensitive one is among them only if no ordinary one tells its operation from a rival.
    """
    rivals: dict[object, list[frozenset[_Field]]] = {}
    for found in declared_operations(document):
        group = rivals.setdefault((found.method, parse_template(found.path)), [])
        group.append(frozenset(key_fields(found.path)))
    for group in rivals.values():
        sensitive = {field for field in frozenset().union(*group) if _is_sensitive(field, rules)}
        alike: dict[frozenset[_Field], list[frozenset[_Field]]] = {}
        for fields in group:
            alike.setdefault(fields - sensitive, []).append(fields)
        for ordinary, keys in alike.items():
            telling = frozenset.union(*keys) - frozenset.intersection(*keys)
            yield from ((name, value) for name, value in ordinary | telling if value)


def redacted_keys(document: Any, scrubber: Scrubber) -> dict[str, str]:
    """The keys that hold a sensitive value, each with what requests have in its place."""
    keys = [key for holder in PATH_MAPS for key, _ in path_entries(document, holder)]
    public = set(public_fields(document, scrubber.rules))

    def redact_field(found: re.Match[str]) -> str:
        name, value = unquote(found[1]), unquote(found[2])
        if (name, value) in public or BRACES.search(found[0]):
            return found[0]
        scrubber.public -= {value, f"{name}={value}"}  # as for a name that only the user lists
        new = _redacted(name, value, scrubber)
        return found[0] if new == value else f"{found[1]}={quote(new, '*@')}"

    renamed, taken = {}, set(keys)
    for key in dict.fromkeys(keys):
        if (new := _FIELD.sub(redact_field, key)) != key:
            while new in taken:  # masks are all alike
                new += "&"
            renamed[key] = new
            taken.add(new)
    return renamed


def redirected(reference: str, renamed: dict[str, str]) -> str:
    """A reference into `paths`, with its key's new name."""
    parts = reference.split("/")
    if len(parts) > 2 and parts[1] in PATH_MAPS:
        key = unquote(parts[2]).replace("~1", "/").replace("~0", "~")
        if key in renamed:
            parts[2] = quote(renamed[key].replace("~", "~0").replace("/", "~1"))
    return "/".join(parts)


def _is_sensitive(field: _Field, rules: Rules) -> bool:
    name, value = field
    if not value or BRACES.search(value):
        return False
    return _redacted(name, value, Scrubber(rules, None)) != value


def _redacted(name: str, value: str, scrubber: Scrubber) -> str:
    query = f"{quote(name, errors='replace')}={quote(value, errors='replace')}"
    return unquote(redact_form(scrubber, query).partition("=")[2])
