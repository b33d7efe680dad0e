"""What tells apart the operations of one path and method: a query, a form's field or a header."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import unquote

from restmeter.openapi.schemas import Node, Schemas, as_list, listed_values
from restmeter.openapi.templates import BRACES, split_key
from restmeter.proxy_addons.redaction.secret_names import is_secret

_LABEL_NAMES = ("overload", "_overload", "x-id")  # of Azure's and AWS's generators
_PLACEHOLDER = re.compile(r"<.*>|\[.*\]|[:$][A-Za-z_]\w*")  # besides braces
_SET_BY_CLIENTS = ("content-length", "content-type", "accept", "authorization")


class Weight(Enum):
    """How much a condition says."""

    NEEDED = auto()  # a request without it is not for this operation
    EXPECTED = auto()  # the operation asks for it, and another of its path does not
    MEDIA_TYPE = auto()  # likewise, of the type of its body
    LABEL = auto()  # the key has it, but perhaps only to differ from another key


class Condition(NamedTuple):
    """Something that a request for an operation holds."""

    place: str  # query, which a form may stand in for, or header
    name: str  # a header's is in lower case
    values: tuple[str, ...]  # any of these, or anything at all if there are none
    weight: Weight


class Declared(NamedTuple):
    """What the specification says of one operation."""

    key: str
    parameters: list[Node]
    media_types: list[str]  # of its request
    in_extension: bool  # under x-ms-paths, whose keys need not be sent as they are written


def key_fields(key: str) -> list[tuple[str, str | None]]:
    """The names and values after a key's `?` or `#`. A name without `=` has None."""
    pairs = (text.partition("=") for text in re.split(r"[?#&]", split_key(key)[1]))
    return [(unquote(n), unquote(value) if equals else None) for n, equals, value in pairs if n]


def read_conditions(schemas: Schemas, rivals: Sequence[Declared]) -> list[tuple[Condition, ...]]:
    """The conditions of each of the operations that share a method and a path."""
    found = [list(_key_conditions(schemas, one, alone=len(rivals) == 1)) for one in rivals]
    alike: dict[frozenset[Condition], list[int]] = {}
    for number, conditions in enumerate(found if any(found) else ()):
        needed = frozenset(c for c in conditions if c.weight is Weight.NEEDED)
        alike.setdefault(needed, []).append(number)
    for numbers in (numbers for numbers in alike.values() if len(numbers) > 1):
        asked = {number: list(_asked_for(schemas, rivals[number])) for number in numbers}
        shared = set.intersection(*map(set, asked.values()))
        for number in numbers:
            found[number] += _telling(found[number], [c for c in asked[number] if c not in shared])
    return list(map(tuple, found))


def _key_conditions(schemas: Schemas, operation: Declared, *, alone: bool) -> Iterator[Condition]:
    is_fragment = split_key(operation.key)[1].startswith("#")
    sent = [p for p in operation.parameters if p.get("in") in ("query", "header", "formData")]
    for name, value in key_fields(operation.key):
        own = next((p for p in sent if p["name"].lower() == name.lower()), None)
        if BRACES.search(name + (value or "")) or _PLACEHOLDER.fullmatch(value or ""):
            value, needed = None, False
        elif alone and not is_fragment and _is_example(schemas, name, value, own):
            continue
        elif own:  # APIs.guru lists an operation's required parameters after the `#`
            needed = bool(value) or not (alone and is_fragment)
        elif name in _LABEL_NAMES:
            needed = False
        elif operation.in_extension:
            needed = bool(value) and not any(p.get("required") is True for p in sent)
        else:
            needed = bool(value) or not is_fragment
        in_header = own["in"] == "header" if own else is_fragment and name.lower().startswith("x-")
        yield Condition(
            "header" if in_header else "query",
            name.lower() if in_header else name,
            (value,) if value else (),
            Weight.NEEDED if needed else Weight.LABEL,
        )


def _is_example(schemas: Schemas, name: str, value: str | None, parameter: Node | None) -> bool:
    """Whether a key only shows how a parameter may be sent, as `/pets?limit=10` does."""
    if parameter is None:
        return value == "" or (value or "").isdigit() or is_secret(name)
    parts = schemas.parts([parameter.get("schema", parameter)])
    return not any("const" in part or len(as_list(part.get("enum"))) == 1 for part in parts)


def _asked_for(schemas: Schemas, operation: Declared) -> Iterator[Condition]:
    """An operation's required queries and headers, and the types of its body."""
    for parameter in operation.parameters:
        place, name = parameter.get("in"), parameter["name"]
        name = name.lower() if place == "header" else name
        is_telling = place == "query" or (place == "header" and name not in _SET_BY_CLIENTS)
        if is_telling and parameter.get("required") is True:
            parts = schemas.parts([parameter.get("schema", parameter)])
            listed = listed_values(parts) if any(as_list(p.get("enum")) for p in parts) else {}
            values = () if any(listed.values()) else tuple(listed)
            yield Condition(str(place), name, values, Weight.EXPECTED)
    if operation.media_types and not any("*" in name for name in operation.media_types):
        yield Condition("header", "content-type", tuple(operation.media_types), Weight.MEDIA_TYPE)


def _telling(of_key: list[Condition], asked: list[Condition]) -> list[Condition]:
    """What an operation asks for beyond its key. It is needed where a label stands for it."""
    named = {(condition.place, condition.name) for condition in of_key}
    asked = [c for c in asked if (c.place, c.name) not in named]
    parameters = [c for c in asked if c.weight is Weight.EXPECTED] if of_key else []
    needed = [c for c in parameters if len(c.values) == 1]
    if not needed and all(c.weight is Weight.LABEL for c in of_key):
        needed = parameters
    return [c._replace(weight=Weight.NEEDED) if c in needed else c for c in asked]
