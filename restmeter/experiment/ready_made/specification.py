"""Writes an API's specification in the form that a ready-made tool can read."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from restmeter.errors import muting_this_thread
from restmeter.openapi import load_specification
from restmeter.openapi.parameters import declared_parameters
from restmeter.openapi.path_items import find_operations
from restmeter.openapi.schemas import Node, Schemas, as_list
from restmeter.openapi.specification import is_swagger


def as_one_file(spec: Path, address: str, base_path: str, *, flat: bool) -> str:
    """The specification as JSON, whose only server is the recorder at `address`."""
    with muting_this_thread():
        root = json.loads(load_specification(spec).document)
    for found in find_operations(root):
        found.item.pop("servers", None)
        found.operation.pop("servers", None)
    top: Node
    if is_swagger(root):
        top = {"swagger": "2.0", "host": address, "basePath": base_path or "/", "schemes": ["http"]}
    else:
        version = str(root.get("openapi", "3.0"))  # YAML makes a number of 3.1
        top = {"openapi": version + ".0" * (2 - version.count("."))}
        top["servers"] = [{"url": f"http://{address}{base_path}"}]
    return json.dumps(top | {"paths": _flat_paths(root)} if flat else root | top)


def _flat_paths(root: Node) -> Node:
    """Only what APIFuzzer reads: each operation's parameters, and its body's outermost fields.

    It ends on a path that has more than operations, on a schema that refers to itself, on
    OpenAPI 3.1's lists of types, and on many examples that are not text.
    """
    schemas, paths = Schemas(root), dict[str, Node]()
    for method, path, item, operation, extension in find_operations(root):
        if extension:
            continue
        declared = declared_parameters(schemas, item, operation)
        parameters = [_flat_parameter(schemas, parameter) for parameter in declared]
        flat = _pick(root | operation, ["consumes"]) | {"parameters": parameters}
        if content := schemas.mapping(schemas.mapping(operation.get("requestBody")).get("content")):
            bodies = {name: _flat_value(schemas, media) for name, media in content.items()}
            flat["requestBody"] = {"content": bodies}
        paths.setdefault(path, {})[method.lower()] = flat
    return paths


def _flat_parameter(schemas: Schemas, parameter: Node) -> Node:
    flat = _pick(parameter, ["name", "in"]) | _flat_value(schemas, parameter)
    place = flat.get("in")
    if place == "cookie" or (place in ("body", "header") and flat.get("type") == "array"):
        flat["example"] = flat.get("example") or flat.get("default") or "1"  # its own is no text
    return flat


def _flat_value(schemas: Schemas, holder: Any) -> Node:
    """What a parameter or a media type, and its schema, say of the value and of its fields."""
    holder = schemas.mapping(holder)
    merged = holder | schemas.mapping(holder.get("schema"))
    fields = schemas.mapping(merged.get("properties"))
    flat = {name: _plain_value(schemas.mapping(field)) for name, field in fields.items()}
    return _plain_value(merged) | ({"properties": flat} if flat else {})


def _plain_value(schema: Node) -> Node:
    plain = _pick(schema, ["type", "format"])
    if isinstance(plain.get("type"), list):
        plain["type"] = next((name for name in plain["type"] if name != "null"), "string")
    plain |= {key: _as_text(schema[key]) for key in ("default", "example") if schema.get(key)}
    return plain | {"enum": list(map(_as_text, as_list(schema.get("enum"))))}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _pick(node: Node, keys: Iterable[str]) -> Node:
    return {key: node[key] for key in keys if key in node}
