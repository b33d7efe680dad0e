"""Finds a document's operations: under `paths`, and in the extensions of Azure and AWS."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from restmeter.openapi.references import resolve_mapping
from restmeter.openapi.schemas import Node

METHODS = {"CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE"}
ANY_METHOD = "ANY"
ANY_METHOD_KEY = "x-amazon-apigateway-any-method"
PATH_MAPS = ("paths", "x-ms-paths")


class OperationObject(NamedTuple):
    """An operation as the document has it, with its `$ref`s followed."""

    method: str
    path: str
    item: Node
    operation: Node
    extension: str | None  # the `x-` key that holds it


def find_operations(root: Any) -> list[OperationObject]:
    """A parsed document's operations in id order. Those in extensions come last."""
    found: dict[tuple[str, str], OperationObject] = {}
    for each in sorted(declared_operations(root), key=lambda each: each.extension is not None):
        found.setdefault((each.method, each.path), each)
    return list(found.values())


def operation_objects(root: Any) -> Iterator[tuple[str, str, Node, Node]]:
    """Method, path, path item and operation of a parsed document, resolved and in id order."""
    return (found[:4] for found in find_operations(root))


def declared_operations(root: Any) -> Iterator[OperationObject]:
    """Every operation by path and method, also one that repeats another's method and path."""
    for holder in PATH_MAPS:
        for path, node in path_entries(root, holder):
            item = resolve_mapping(root, node)
            listed = [(key, value) for key, value in item.items() if key.upper() in METHODS][::-1]
            listed += resolve_mapping(root, item.get("additionalOperations")).items()
            extension = None if holder == "paths" else holder
            for key, value in sorted(listed, key=lambda pair: pair[0].upper()):
                yield OperationObject(
                    key.upper(), path, item, resolve_mapping(root, value), extension
                )
            if ANY_METHOD_KEY in item:
                operation = resolve_mapping(root, item[ANY_METHOD_KEY])
                yield OperationObject(ANY_METHOD, path, item, operation, ANY_METHOD_KEY)


def path_entries(root: Any, holder: str) -> Iterator[tuple[str, Any]]:
    """The keys of a map of paths with their values, but for extensions."""
    entries = resolve_mapping(root, root.get(holder)).items()
    return ((path, node) for path, node in entries if not path.lower().startswith("x-"))
