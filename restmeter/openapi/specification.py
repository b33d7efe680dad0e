"""A specification and its operations, from Swagger 2.0 or OpenAPI 3.0 to 3.2."""

import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from restmeter.openapi.conditions import Condition, Declared, read_conditions
from restmeter.openapi.grpc_part import RPC_KEY
from restmeter.openapi.identifiers import KEYWORDS, Identifiers
from restmeter.openapi.parameters import declared_parameters, read_route, request_media_types
from restmeter.openapi.path_items import OperationObject, find_operations
from restmeter.openapi.references import resolve_mapping
from restmeter.openapi.routes import Route
from restmeter.openapi.schemas import Node, Schemas
from restmeter.openapi.servers import document_base_paths, server_base_paths
from restmeter.openapi.templates import split_key

# Raise it when a document gives other operations, items or matches than before. Stored runs then
# differ in their `spec_id`, and are labelled again.
_READING = 2
IGNORE_CASE_KEY = "x-restmeter-ignore-case"  # stands for --ignore-case in an anonymised copy


@dataclass(frozen=True)
class Operation:
    """A method and a path template.

    Ids count from 0, by path, then by method alphabetically. Those of extensions come last.
    """

    id: int
    method: str  # ANY stands for each that has no operation of its own
    path: str  # the key, as it is written
    route: Route
    base_paths: tuple[str, ...] = ()  # of the nearest `servers`, as in "/v2"; "" is the root
    tags: tuple[str, ...] = ()
    deprecated: bool = False
    extension: str | None = None  # the `x-` key that holds it
    matrix_names: tuple[str, ...] = ()  # those that its path may have as `;name=value`
    conditions: tuple[Condition, ...] = ()
    rpc: str | None = None  # of a gRPC method, its RpcKind

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"


@dataclass(frozen=True)
class Specification:
    """An API's specification and its operations, in the form that a study stores.

    `document` is self-contained JSON. `digest` identifies it together with the way it is read.
    """

    title: str
    source: str
    document: str = field(repr=False)
    digest: str
    operations: tuple[Operation, ...] = field(repr=False)
    base_paths: tuple[str, ...] = ()  # declared at any level
    ignores_case: bool = False

    @classmethod
    def from_document(cls, document: str, source: str) -> Self:
        """Rebuild a specification from its stored `document`, with no file and no warning."""
        root = json.loads(document)
        if any(f'"{keyword}"' in document for keyword in KEYWORDS):  # stored by an earlier reading
            Identifiers(root).rewrite_references()
            document = to_document(root)
        shared = document_base_paths(root)
        found = find_operations(root)
        own = (server_base_paths(n.get("servers")) for f in found for n in (f.item, f.operation))
        declared = tuple(dict.fromkeys([*shared, *(path for paths in own for path in paths)]))
        title = resolve_mapping(root, root.get("info")).get("title")
        title = str(title).strip() if isinstance(title, str | int | float) else ""
        title = title or Path(source).name.partition(".")[0]
        digest = hashlib.sha256(f"{_READING} {document}".encode()).hexdigest()
        operations = _read_operations(root, found, shared)
        ignores_case = root.get(IGNORE_CASE_KEY) is True
        return cls(title, source, document, digest, operations, declared, ignores_case)


def is_swagger(root: Node) -> bool:
    """Whether a parsed document is Swagger 2.0. One that names no version is told by its parts."""
    return "swagger" in root or ("openapi" not in root and "components" not in root)


def to_document(root: Node) -> str:
    """A parsed document as the text that a study stores."""
    text = json.dumps(root, ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # no half pairs


def _read_operations(
    root: Node, found: list[OperationObject], shared: tuple[str, ...]
) -> tuple[Operation, ...]:
    schemas, operations = Schemas(root), list[Operation]()
    rivals: dict[object, dict[int, Declared]] = {}
    for number, (method, path, item, node, extension) in enumerate(found):
        parameters = declared_parameters(schemas, item, node)
        route = read_route(root, path, node, parameters)
        bases = server_base_paths(node.get("servers")) or server_base_paths(item.get("servers"))
        operations.append(
            Operation(
                *(number, method, path, route, bases or shared, _tags(node.get("tags"))),
                deprecated=str(node.get("deprecated")).lower() in ("true", "yes"),
                extension=extension,
                rpc=str(node[RPC_KEY]) if RPC_KEY in node else None,
                matrix_names=_matrix_names(schemas, path, parameters),
            )
        )
        types = request_media_types(schemas, root, node, parameters)
        declared = Declared(path, parameters, types, extension == "x-ms-paths")
        rivals.setdefault((method, route.shape()), {})[number] = declared
    for group in rivals.values():
        for number, conditions in zip(
            group, read_conditions(schemas, [*group.values()]), strict=True
        ):
            if conditions:
                operations[number] = replace(operations[number], conditions=conditions)
    return tuple(operations)


def _matrix_names(schemas: Schemas, key: str, parameters: list[Node]) -> tuple[str, ...]:
    written = re.findall(r";([\w.,-]+)", split_key(key)[0])
    names = [name for listed in written for name in listed.split(",")]
    for parameter in parameters:
        if parameter.get("style") == "matrix":
            parts = schemas.parts([parameter.get("schema")])
            names += [parameter["name"], *schemas.properties(parts)]
    return tuple(names)


def _tags(tags: Any) -> tuple[str, ...]:
    listed = tags if isinstance(tags, list) else [tags]
    return tuple(str(tag).strip() for tag in listed if isinstance(tag, str | int | float))
