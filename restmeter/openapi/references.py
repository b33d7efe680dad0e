"""Follows `$ref`s within a document."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

BUNDLE_KEY = "x-restmeter-bundled"  # holds what was taken from other files
_ADDING_KEYWORDS = {"properties", "required", "allOf", "anyOf", "oneOf", "items"}
_SAMPLE_KEYS = ("example", "examples", "x-example", "x-examples", "x-ms-examples")


def resolve(document: Any, node: Any) -> Any:
    """What `node` stands for, after any chain of local `$ref`s in the parsed `document`.

    Keys beside a `$ref` override its target's. A reference that is remote, dangling or leads back
    to itself stays in the result, under "$ref". Children are left alone, so a recursive schema
    is safe to resolve; whoever walks into one must bound the walk.
    """
    return _resolve(document, node, through_references=True)


def resolve_mapping(document: Any, node: Any) -> dict[str, Any]:
    """As `resolve`, where a mapping belongs. Anything else reads as an empty one."""
    resolved = resolve(document, node)
    return resolved if isinstance(resolved, dict) else {}


def _resolve(document: Any, node: Any, *, through_references: bool) -> Any:
    seen = set()
    while isinstance(node, dict) and isinstance(reference := node.get("$ref"), str):
        if reference in seen or not reference.startswith("#"):
            break
        seen.add(reference)
        target = look_up(document, reference[1:], through_references=through_references)
        if not isinstance(target, dict):
            return node if target is None else target
        node = target | {key: value for key, value in node.items() if key != "$ref"}
    return node


def look_up(document: Any, pointer: str, *, through_references: bool = True) -> Any:
    """The value at a JSON pointer, or None. The way there may itself lead through a `$ref`."""
    node = document
    for token in pointer.removeprefix("/").split("/") if pointer.strip("/") else []:
        key = token.replace("~1", "/").replace("~0", "~")
        if isinstance(node, dict) and key not in node:
            key = unquote(token).replace("~1", "/").replace("~0", "~")
            if key not in node and through_references:
                node = _resolve(document, node, through_references=False)
        if isinstance(node, dict):
            node = node.get(key)
        elif isinstance(node, list) and re.fullmatch(r"[0-9]{1,9}", key) and int(key) < len(node):
            node = node[int(key)]
        else:
            return None
    return node


def overridden_targets(document: Any, node: Any) -> Iterator[dict[str, Any]]:
    """The schemas in a chain of `$ref`s whose properties or parts `resolve` would hide.

    In JSON Schema, what stands beside a `$ref` adds to its target.
    """
    seen, above = set(), set[str]()
    while isinstance(node, dict) and isinstance(reference := node.get("$ref"), str):
        if reference in seen or not reference.startswith("#"):
            return
        seen.add(reference)
        above |= node.keys() & _ADDING_KEYWORDS
        if isinstance(node := look_up(document, reference[1:]), dict) and above & node.keys():
            yield node


def dangling_references(root: Any) -> set[str]:
    """The local `$ref`s that lead to nothing. What an example holds is no reference."""
    references, waiting = set(), [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, list):
            waiting += node
        elif isinstance(node, dict):
            waiting += (value for key, value in node.items() if key not in _SAMPLE_KEYS)
            if isinstance(reference := node.get("$ref"), str) and reference.startswith("#"):
                references.add(reference)
    return {reference for reference in references if look_up(root, reference[1:]) is None}


def all_objects(root: Any) -> Iterator[dict[str, Any]]:
    """Every mapping in a parsed document, at any depth."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, list):
            waiting += node
        elif isinstance(node, dict):
            waiting += node.values()
            yield node
