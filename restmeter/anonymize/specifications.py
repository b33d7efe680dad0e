"""What a specification says about secrets, and the secrets that it holds itself."""

import json
from collections.abc import Iterator
from typing import Any

from restmeter.openapi.conditions import key_fields
from restmeter.openapi.path_items import PATH_MAPS
from restmeter.openapi.references import all_objects
from restmeter.proxy_addons.redaction.stand_ins import NUMBER
from restmeter.proxy_addons.redaction.text import Scrubber

_EXAMPLE_KEYS = ("example", "examples", "x-example", "x-examples", "default")
_PROSE_KEYS = ("description", "summary", "url", "email")
_MAPS_OF_NAMES = ("properties", "headers", "schemas", "definitions", "responses")


def enum_values(root: Any) -> Iterator[str]:
    """Every value of every `enum`, and in a key such as `/pets?kind=cat`.

    These are public, so they are neither personal nor a secret to look for elsewhere.
    """
    for node in all_objects(root):
        if isinstance(node.get("enum"), list):
            yield from map(str, node["enum"])
        for paths in (node[key] for key in PATH_MAPS if isinstance(node.get(key), dict)):
            for name, value in (field for key in paths for field in key_fields(key)):
                yield from (value, f"{name}={value}") if value else ()


def redact_document(node: Any, scrubber: Scrubber, name: str = "", parent: str = "") -> Any:
    """Copy a specification without its secrets.

    Only examples, defaults and prose change, so that it still describes the same API.
    """
    if isinstance(node, list):
        return [redact_document(item, scrubber, name) for item in node]
    if not isinstance(node, dict):
        return node
    if parent in _MAPS_OF_NAMES:
        return {key: redact_document(value, scrubber, key) for key, value in node.items()}
    name = "password" if node.get("format") == "password" else str(node.get("name", name))
    redacted = {}
    for key, value in node.items():
        if key in _EXAMPLE_KEYS:
            redacted[key] = _redact_example(value, scrubber, name)
        elif key in _PROSE_KEYS and isinstance(value, str):
            redacted[key] = scrubber.plain(value, is_name=True)
        else:
            redacted[key] = redact_document(value, scrubber, name, key)
    return redacted


def _redact_example(value: Any, scrubber: Scrubber, name: str) -> Any:
    if isinstance(value, list):
        return [_redact_example(item, scrubber, name) for item in value]
    if isinstance(value, dict):
        inherits = scrubber.rules.is_sensitive(name)
        return {
            key: item
            if key == "$ref"
            else _redact_example(item, scrubber, name if inherits else key)
            for key, item in value.items()
        }
    if value is None or isinstance(value, bool):
        return value
    new = scrubber.field(name, str(value))
    if new == str(value):
        return value
    return json.loads(new) if isinstance(value, int | float) and NUMBER.fullmatch(new) else new
