"""Finds the operations that differ between two versions of a specification."""

import json
import re
from typing import Any

from restmeter.openapi import Specification, operation_objects, resolve
from restmeter.openapi.grpc_part import messages_in
from restmeter.openapi.loading import with_methods_of
from restmeter.openapi.parameters import declared_parameters
from restmeter.openapi.references import overridden_targets
from restmeter.openapi.schemas import Schemas
from restmeter.openapi.security import required_schemes

_PROSE_KEY = re.compile(
    r"description|summary|title|examples?|externalDocs|tags|\$comment"
    r"|x-.*(?:descriptions?|summary|title|examples?|samples|display-?name|docs?|comments?|tags)",
    re.IGNORECASE,
)
# What the value of a keyword is. Any other holds objects, whose own keys are keywords again.
_OBJECT, _NAMES, _RESPONSES, _NAMED_PROSE, _DATA, _SET = range(6)
_MAPS_OF_NAMES = (
    *("properties", "patternProperties", "dependentSchemas", "$defs", "definitions", "variables"),
    *("parameters", "headers", "content", "encoding", "links", "callbacks", "schemes"),
)
_KINDS = (
    dict.fromkeys(_MAPS_OF_NAMES, _NAMES)
    | dict.fromkeys(("default", "const", "security", "mapping", "dependentRequired"), _DATA)
    | {"responses": _RESPONSES, "scopes": _NAMED_PROSE, "required": _SET, "enum": _SET}
)


def changed_operations(old: Specification, new: Specification) -> set[str]:
    """Name the operations that are new, or whose contract differs, also behind a `$ref`.

    Prose does not count. A property, header or response that is only named like prose does.
    An `old` that has only gRPC methods says nothing about the other operations.
    """
    if old.operations and all(operation.rpc for operation in old.operations):
        old = with_methods_of(new, old)
    roots = json.loads(old.document), json.loads(new.document)
    before, after = map(_contracts, roots)
    changed = {n for n in after if not _is_same_contract(roots, before.get(n), after[n])}
    if (was := messages_in(old.document)) and (now := messages_in(new.document)):
        methods = (operation for operation in new.operations if operation.rpc)
        changed |= {
            op.name for op in methods if was.wire_layout(op.path) != now.wire_layout(op.path)
        }
    return changed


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
    waiting = [(old, new, _OBJECT)]
    seen = {}  # it holds the nodes, so that their ids stay their own
    while waiting:
        old, new, kind = waiting.pop()
        if (id(old), id(new), kind) in seen:  # a recursive schema
            continue
        seen[id(old), id(new), kind] = old, new
        old, new = _without_prose(roots[0], old, kind), _without_prose(roots[1], new, kind)
        if kind in (_DATA, _SET, _NAMED_PROSE):
            if old != new:
                return False
        elif isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
            kinds = _KINDS if kind == _OBJECT else {}
            waiting += [(old[key], new[key], kinds.get(key, _OBJECT)) for key in old]
        elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            waiting += [(a, b, _OBJECT) for a, b in zip(old, new, strict=True)]
        elif old != new:
            return False
    return True


def _without_prose(root: Any, node: Any, kind: int) -> Any:
    """A node with its `$ref`s followed, and without the prose of its own level."""
    if kind == _DATA:
        return node
    if kind in (_SET, _NAMED_PROSE):
        return sorted(node, key=repr) if isinstance(node, list | dict) else node
    hidden = list(overridden_targets(root, node))
    if not isinstance(node := resolve(root, node), dict) or kind == _NAMES:
        return node
    if kind == _RESPONSES:
        return {k: v for k, v in node.items() if not (k.startswith("x-") and _is_prose(k))}
    kept = {key: value for key, value in node.items() if not _is_prose(key)}
    if isinstance(kept.get("allOf"), list):  # writers wrap a `$ref` in one, to describe it
        kept["allOf"] = [part for part in kept["allOf"] if not _is_only_prose(part)]
        if len(kept["allOf"]) == 1 and isinstance(inner := resolve(root, kept["allOf"][0]), dict):
            inner = {key: value for key, value in inner.items() if not _is_prose(key)}
            if not inner.keys() & kept.keys() - {"allOf"}:
                del kept["allOf"]
                kept |= inner
    return kept | ({"$ref": hidden} if hidden else {})


def _is_prose(key: str) -> bool:
    return bool(_PROSE_KEY.fullmatch(key))


def _is_only_prose(node: Any) -> bool:
    return isinstance(node, dict) and all(map(_is_prose, node))
