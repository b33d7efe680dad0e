"""A specification and its operations, from Swagger 2.0 or OpenAPI 3.0 to 3.2."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from restmeter.errors import RestmeterError, warn
from restmeter.formats.documents import load_document
from restmeter.openapi.references import Fetch, bundle, resolve, resolve_mapping
from restmeter.openapi.servers import base_path, server_base_paths
from restmeter.openapi.templates import parse_template

_METHODS = {"CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE"}


@dataclass(frozen=True)
class Operation:
    """A method and a path template. Ids count from 0, by path, then by method alphabetically."""

    id: int
    method: str
    path: str
    base_paths: tuple[str, ...] = ()  # of the nearest `servers`, as in "/v2"; "" is the root
    tags: tuple[str, ...] = ()
    deprecated: bool = False

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"


@dataclass(frozen=True)
class Specification:
    """An API's specification and its operations, in the form that a study stores.

    `document` is self-contained JSON, and `digest` its SHA-256.
    """

    title: str
    source: str
    document: str = field(repr=False)
    digest: str
    operations: tuple[Operation, ...] = field(repr=False)
    base_paths: tuple[str, ...] = ()  # declared at any level

    @classmethod
    def from_document(cls, document: str, source: str) -> Self:
        """Rebuild a specification from its stored `document`, with no file and no warning."""
        root = json.loads(document)
        shared = server_base_paths(root.get("servers"))
        if isinstance(root.get("basePath"), str):
            shared += (base_path("/" + root["basePath"].lstrip("/")),)
        operations: list[Operation] = []
        declared = dict.fromkeys(shared)
        for method, path, item, operation in operation_objects(root):
            of_path = server_base_paths(item.get("servers"))
            own = server_base_paths(operation.get("servers"))
            declared.update(dict.fromkeys(of_path + own))
            bases = own or of_path or shared
            deprecated = str(operation.get("deprecated")).lower() in ("true", "yes")
            tags = _tags(operation.get("tags"))
            operations.append(Operation(len(operations), method, path, bases, tags, deprecated))
        title = resolve_mapping(root, root.get("info")).get("title")
        title = str(title).strip() if isinstance(title, str | int | float) else ""
        digest = hashlib.sha256(document.encode()).hexdigest()
        title = title or Path(source).name.partition(".")[0]
        return cls(title, source, document, digest, tuple(operations), tuple(declared))


def load_specification(path: Path, fetch: Fetch | None = None) -> Specification:
    """Read a specification, valid or not, and warn of whatever makes its operations uncertain."""
    root = load_document(path)
    if not isinstance(root, dict) or not root.keys() & {"openapi", "swagger", "paths"}:
        cause = "is empty" if root is None else "has no `openapi`, `swagger` or `paths` key"
        raise RestmeterError(
            f"{path} {cause}, so it is not an OpenAPI specification. "
            "Give --spec a Swagger 2.0 or OpenAPI 3 file, in JSON or YAML."
        )
    root = bundle(root, path, fetch)
    if root.get("paths") and not isinstance(resolve(root, root["paths"]), dict):
        raise RestmeterError(f"{path}: `paths` is not a mapping. Write it as `/pets: {{get: …}}`.")
    text = json.dumps(root, ensure_ascii=False, separators=(",", ":"))
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # no half pairs
    specification = Specification.from_document(text, str(path))
    for doubt in _doubts_about_operations(root, specification):
        warn("%s: %s", path, doubt)
    return specification


def operation_objects(root: Any) -> Iterator[tuple[str, str, dict[str, Any], dict[str, Any]]]:
    """Method, path, path item and operation of a parsed document, resolved and in id order."""
    for path, item in _path_items(root):
        declared = {key.upper(): value for key, value in item.items() if key.upper() in _METHODS}
        for key, value in resolve_mapping(root, item.get("additionalOperations")).items():
            declared.setdefault(key.upper(), value)
        for method in sorted(declared):
            yield method, path, item, resolve_mapping(root, declared[method])


def _path_items(root: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    for path, item in resolve_mapping(root, root.get("paths")).items():
        if not path.lower().startswith("x-"):
            yield path, resolve_mapping(root, item)


def _tags(tags: Any) -> tuple[str, ...]:
    listed = tags if isinstance(tags, list) else [tags]
    return tuple(str(tag).strip() for tag in listed if isinstance(tag, str | int | float))


def _doubts_about_operations(root: Any, specification: Specification) -> Iterator[str]:
    if not specification.operations:
        yield "it declares no operations under `paths`, so no request can match."
    for path, item in _path_items(root):
        if "$ref" in item:
            yield f"the $ref of {path!r} leads nowhere, so its operations are not counted."
    first: dict[object, Operation] = {}
    for operation in specification.operations:
        twin = first.setdefault((operation.method, parse_template(operation.path)), operation)
        if twin is not operation:
            yield f"{operation.name!r} cannot be covered: its requests match {twin.name!r} first."
