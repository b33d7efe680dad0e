"""Reads the keywords of a schema that hold no other schema. A malformed one is left out."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jsonschema_rs

from restmeter.formats.shapes import TYPES, type_name
from restmeter.openapi.schemas import Node, as_list

_TYPES = {*TYPES, "integer"}
_COUNTS = [f"{end}{unit}" for unit in ("Length", "Items", "Properties") for end in ("min", "max")]
# The formats on whose meaning validators agree.
_CHECKED_FORMATS = ("date", "date-time", "uuid", "email", "ipv4", "ipv6")
_INTEGER_BITS = {"int32": 31, "int64": 63}

Doubt = Callable[[str], None]  # is told what could not be read


def value_keywords(node: Node, doubt: Doubt) -> Node:
    """What a schema of any dialect says of a value itself, as JSON Schema 2020-12 says it."""
    found = _type_and_values(node, doubt) | _bounds(node)
    found |= {key: node[key] for key in _COUNTS if type(node.get(key)) is int and node[key] >= 0}
    if node.get("uniqueItems") is True:
        found["uniqueItems"] = True
    if node.get("format") in _CHECKED_FORMATS:
        found["format"] = node["format"]
    if "pattern" in node and is_usable_pattern(node["pattern"], doubt):
        found["pattern"] = node["pattern"]
    return found


def is_usable_pattern(pattern: Any, doubt: Doubt) -> bool:
    """Whether it is a regular expression of ECMA-262. One between slashes would match nothing."""
    if isinstance(pattern, str) and not pattern.startswith("/^") and _compiles(pattern):
        return True
    doubt(f"the pattern {json.dumps(pattern)[:80]} cannot be read")
    return False


@lru_cache(maxsize=4096)
def _compiles(pattern: str) -> bool:
    try:
        jsonschema_rs.Draft202012Validator({"pattern": pattern}, offline=True)
    except ValueError:
        return False
    return True


def _type_and_values(node: Node, doubt: Doubt) -> Node:
    found: Node = {}
    declared = node.get("type", [])
    types = ["null" if name is None else str(name) for name in as_list(declared) or [declared]]
    if set(types) <= _TYPES:
        found["type"] = list(dict.fromkeys(types))
    elif declared != []:
        doubt(f"the type {json.dumps(declared)[:80]} is unknown")
    if values := as_list(node.get("enum")):
        allowed = {name.replace("integer", "number") for name in found.get("type", _TYPES)}
        # As where YAML made `on` a boolean, or an array lists the values of its elements.
        if all(value is None or type_name(value) in allowed for value in values):
            found["enum"] = values
        else:
            doubt("an enum has values of another type than its schema")
    return found


def _bounds(node: Node) -> Node:
    """The limits of a number. In draft 4, `exclusiveMinimum` is a flag on `minimum`."""
    found: Node = {}
    if node.get("type") == "integer" and (bits := _INTEGER_BITS.get(str(node.get("format")))):
        found = {"minimum": -(2**bits), "maximum": 2**bits - 1}
    for key in ("minimum", "maximum"):
        exclusive = f"exclusive{key.title()}"
        if type(node.get(key)) in (int, float):
            found[exclusive if node.get(exclusive) is True else key] = node[key]
        if type(node.get(exclusive)) in (int, float):
            found[exclusive] = node[exclusive]
    if type(node.get("multipleOf")) in (int, float) and node["multipleOf"] > 0:
        found["multipleOf"] = node["multipleOf"]
    return found
