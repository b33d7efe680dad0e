"""Names what a specification holds that its totals leave out, or that no request can cover."""

from collections.abc import Iterable, Iterator
from typing import Any

from restmeter.openapi.conditions import Weight
from restmeter.openapi.grpc_part import GRPC_KEY
from restmeter.openapi.path_items import (
    ANY_METHOD_KEY,
    METHODS,
    PATH_MAPS,
    declared_operations,
    path_entries,
)
from restmeter.openapi.references import BUNDLE_KEY, dangling_references, resolve, resolve_mapping
from restmeter.openapi.specification import Operation, Specification
from restmeter.output.text import in_short

_MOST_NAMED = 5
_NO_OPERATIONS = (BUNDLE_KEY, GRPC_KEY, "x-components", "x-definitions", "x-ms-examples")
_CALLS_OUT = "which the API calls rather than serves"


def list_doubts(root: Any, specification: Specification) -> Iterator[str]:
    """Yield a sentence for each thing that makes the operations or their items uncertain."""
    if not specification.operations:
        yield "it declares no operations under `paths`, so no request can match."
    yield from _unreadable_paths(root)
    yield from _uncounted_operations(root)
    for operation, twin in indistinguishable(specification.operations):
        labels = [c.name for c in operation.conditions if c not in twin.conditions]
        yield (
            f"{operation.name!r} is covered only by a request that has {labels[0]!r} in its query: "
            f"nothing else tells it from {twin.name!r}."
            if labels
            else f"{operation.name!r} cannot be covered: its requests match {twin.name!r} first."
        )
    of_paths = {
        resolve_mapping(root, node).get("$ref")
        for holder in PATH_MAPS
        for _, node in path_entries(root, holder)
        if isinstance(resolve_mapping(root, node).get("$ref"), str)
    }
    if dangling := sorted(dangling_references(root) - of_paths):
        yield f"a $ref leads nowhere, so what it describes is not counted: {_listed(dangling)}."


def indistinguishable(operations: Iterable[Operation]) -> Iterator[tuple[Operation, Operation]]:
    """Each operation whose ordinary requests go to another, with that other."""
    groups: dict[object, list[Operation]] = {}
    for operation in operations:
        asked = frozenset(c for c in operation.conditions if c.weight is not Weight.LABEL)
        shape = operation.route.shape(spanning=True)
        groups.setdefault((operation.method, shape, asked), []).append(operation)
    for group in groups.values():
        first = min(group, key=lambda operation: len(operation.conditions))
        for operation in group:
            own = set(operation.conditions) - set(first.conditions)
            if operation is not first and not any(f"{c.name}={{" in operation.path for c in own):
                yield operation, first


def _unreadable_paths(root: Any) -> Iterator[str]:
    for holder in PATH_MAPS:
        if root.get(holder) and not isinstance(resolve(root, root[holder]), dict):
            yield f"`{holder}` is not a mapping, so its operations are not counted."
        for path, node in path_entries(root, holder):
            item = resolve(root, node)
            if path == "$ref" or (isinstance(item, dict) and "$ref" in item):
                named = repr(path) if isinstance(item, dict) else f"`{holder}`"
                yield f"the $ref of {named} leads nowhere, so its operations are not counted."
            elif item and not isinstance(item, dict):
                yield f"{path!r} is not a mapping of methods, so its operations are not counted."


def _uncounted_operations(root: Any) -> Iterator[str]:
    left_out: dict[str, list[str]] = {}

    def note(why: str, names: Iterable[str]) -> None:
        left_out.setdefault(why, []).extend(names)

    for key, node in root.items():
        if key in ("webhooks", "x-webhooks"):
            note(f"in `{key}`, {_CALLS_OUT}", _operations_in(root, node))
        elif key not in (*PATH_MAPS, *_NO_OPERATIONS) and key.startswith(("x-", "/")):
            note(f"in `{key}`, outside `paths`", _operations_in(root, node, key))
    for holder in PATH_MAPS:
        for path, node in resolve_mapping(root, root.get(holder)).items():
            if path.lower().startswith("x-"):
                note(f"under the extension `{path}`", _operations_in(root, node, path))
                continue
            for key, value in resolve_mapping(root, node).items():
                if key.upper() not in METHODS and key not in (
                    ANY_METHOD_KEY,
                    "additionalOperations",
                ):
                    names = [path] if _is_operation(value) else _operations_in(root, value, path)
                    note(f"under `{key}`, which is no method of OpenAPI", names)
    seen = set()
    for method, path, _, operation, _ in declared_operations(root):
        note("for repeating a method and path", [f"{method} {path}"] * ((method, path) in seen))
        seen.add((method, path))
        note(f"in `callbacks`, {_CALLS_OUT}", _operations_in(root, operation.get("callbacks")))
    for why, names in left_out.items():
        if names:
            count = "1 operation is" if len(names) == 1 else f"{len(names):,} operations are"
            yield f"{count} not counted, {why}: {_listed(names)}."


def _operations_in(root: Any, node: Any, name: str = "", depth: int = 3) -> Iterator[str]:
    """The method and key of whatever looks like an operation, a few levels below a node."""
    node = resolve(root, node)
    entries = node.items() if isinstance(node, dict) else ()
    for key, value in ((name, each) for each in node) if isinstance(node, list) else entries:
        if (key.upper() in METHODS or key == ANY_METHOD_KEY) and _is_operation(value):
            yield f"{key.upper()} {name}"
        elif depth:
            yield from _operations_in(root, value, key, depth - 1)


def _is_operation(node: Any) -> bool:
    return isinstance(node, dict) and bool(
        node.keys() & {"responses", "operationId", "requestBody"}
    )


def _listed(names: list[str]) -> str:
    return in_short(map(repr, names), _MOST_NAMED)
