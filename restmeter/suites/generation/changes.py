"""Finds the operations that differ between two versions of a specification."""

import json
from typing import Any

from restmeter.openapi import Specification, operation_objects, resolve
from restmeter.openapi.parameters import declared_parameters
from restmeter.openapi.schemas import Schemas
from restmeter.openapi.security import required_schemes

_PROSE_KEYS = {"description", "summary", "title", "example", "examples", "externalDocs", "tags"}
_MAPS_OF_NAMES = {"properties", "headers", "default", "const"}  # their keys are the API's own words
_UNORDERED_LISTS = {"required", "enum"}


def changed_operations(old: Specification, new: Specification) -> set[str]:
    """Name the operations that are new, or whose contract differs, also behind a `$ref`.

    Prose does not count.
    """
    roots = json.loads(old.document), json.loads(new.document)
    before, after = map(_contracts, roots)
    return {name for name in after if not _is_same_contract(roots, before.get(name), after[name])}


def _contracts(root: Any) -> dict[str, Any]:
    """Each operation's object, with what it inherits from its path and from the document."""
    schemas, found = Schemas(root), {}
    for method, path, item, operation in operation_objects(root):
        own = {key: root.get(key) for key in ("security", "consumes", "produces")} | operation
        parameters = declared_parameters(schemas, item, operation)
        own["parameters"] = {f"{one.get('in')} {one['name']}": one for one in parameters}
        own["schemes"] = required_schemes(root, operation)
        found[f"{method} {path}"] = own
    return found


def _is_same_contract(roots: tuple[Any, Any], old: Any, new: Any) -> bool:
    waiting, seen = [(old, new, "")], set()
    while waiting:
        old, new, key = waiting.pop()
        if (id(old), id(new), key) in seen:  # a recursive schema
            continue
        seen.add((id(old), id(new), key))
        old, new = resolve(roots[0], old), resolve(roots[1], new)
        if isinstance(old, dict) and isinstance(new, dict):
            named = key in _MAPS_OF_NAMES
            ignored = set() if named else _PROSE_KEYS
            if (keys := old.keys() - ignored) != new.keys() - ignored:
                return False
            waiting += [(old[k], new[k], "" if named else k) for k in keys]
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            if key in _UNORDERED_LISTS:
                old, new = sorted(old, key=repr), sorted(new, key=repr)
            waiting += [(a, b, "") for a, b in zip(old, new, strict=True)]
        elif old != new:
            return False
    return True
