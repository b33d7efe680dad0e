"""What a specification says about secrets, and the secrets that it holds itself."""

import json
from collections.abc import Iterator
from typing import Any

from restmeter.anonymize.path_keys import public_fields, redacted_keys, redirected
from restmeter.openapi.path_items import PATH_MAPS
from restmeter.openapi.references import all_objects
from restmeter.openapi.security import declared_secrets
from restmeter.proxy_addons.redaction.rules import Rules
from restmeter.proxy_addons.redaction.stand_ins import NUMBER
from restmeter.proxy_addons.redaction.text import Scrubber

_EXAMPLE_KEYS = ("example", "examples", "x-example", "x-examples", "default")
_PROSE_KEYS = ("description", "summary", "url", "email")
_MAPS_OF_NAMES = ("properties", "headers", "schemas", "definitions", "responses")


def enum_values(root: Any, rules: Rules | None = None) -> Iterator[str]:
    """Every value of every `enum`, and of `public_fields`, in a specification or a list of them.

    These are public, so they are neither personal nor a secret to look for elsewhere.
    """
    for node in all_objects(root):
        if isinstance(node.get("enum"), list):
            yield from map(str, node["enum"])
    for document in root if isinstance(root, list) else [root]:
        for name, value in public_fields(document, rules or Rules(declared_secrets(document))):
            yield from (value, f"{name}={value}")


def redact_document(document: Any, scrubber: Scrubber) -> Any:
    """Copy a specification without its secrets.

    Only examples, defaults, prose and the values in path keys change, so that it still describes
    the same API.
    """
    renamed = redacted_keys(document, scrubber)
    copy = _redact_node(document, scrubber)
    for node in list(all_objects(copy)) if renamed else ():
        for key, value in node.items():
            if key in PATH_MAPS and isinstance(value, dict):
                node[key] = {renamed.get(path, path): item for path, item in value.items()}
            elif key in ("$ref", "operationRef") and isinstance(value, str):
                node[key] = redirected(value, renamed)
    return copy


def _redact_node(node: Any, scrubber: Scrubber, name: str = "", parent: str = "") -> Any:
    if isinstance(node, list):
        return [_redact_node(item, scrubber, name) for item in node]
    if not isinstance(node, dict):
        return node
    if parent in _MAPS_OF_NAMES:
        return {key: _redact_node(value, scrubber, key) for key, value in node.items()}
    name = "password" if node.get("format") == "password" else str(node.get("name", name))
    redacted = {}
    for key, value in node.items():
        if key in _EXAMPLE_KEYS:
            redacted[key] = _redact_example(value, scrubber, name)
        elif key in _PROSE_KEYS and isinstance(value, str):
            redacted[key] = scrubber.plain(value, is_name=True)
        else:
            redacted[key] = _redact_node(value, scrubber, name, key)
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
