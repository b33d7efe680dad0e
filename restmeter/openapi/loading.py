"""Reads a specification from its files."""

import json
from collections.abc import Sequence
from pathlib import Path

from restmeter.errors import RestmeterError, warn
from restmeter.formats.documents import load_document
from restmeter.openapi.bundling import Fetch, bundle
from restmeter.openapi.doubts import list_doubts
from restmeter.openapi.grpc_part import read_grpc_part, with_grpc_part
from restmeter.openapi.references import resolve
from restmeter.openapi.schemas import Node
from restmeter.openapi.specification import Specification, to_document
from restmeter.protos.sources import describes_grpc

_REFLECTION = "the server's reflection"


def load_specification(given: Path | Sequence[Path], fetch: Fetch | None = None) -> Specification:
    """Read a specification, valid or not, and warn of whatever makes its operations uncertain.

    It may have one OpenAPI file, and any `.proto` files, folders of them and descriptor sets.
    """
    paths = [given] if isinstance(given, Path) else list(dict.fromkeys(given))
    of_grpc = list(filter(describes_grpc, paths))
    of_rest = [path for path in paths if path not in of_grpc]
    if of_rest[1:]:
        warn(
            "an API has one OpenAPI file, so only %s is read. For several APIs, use --apis.",
            of_rest[-1],
        )
        del of_rest[:-1]
    source = ", ".join(map(str, [*of_rest, *of_grpc]))
    if not of_rest:
        return Specification.from_document(to_document(read_grpc_part(of_grpc)), source)
    root = _read_openapi(of_rest[0], fetch)
    specification = Specification.from_document(to_document(root), source)
    for doubt in list_doubts(root, specification):
        warn("%s: %s", of_rest[0], doubt)
    if not of_grpc:
        return specification
    both = with_grpc_part(root, read_grpc_part(of_grpc))
    return Specification.from_document(to_document(both), source)


def load_reflection(path: Path) -> Specification:
    """Read the descriptors that a recorder got from the server."""
    document = to_document(read_grpc_part([path], is_reflected=True))
    return Specification.from_document(document, _REFLECTION)


def with_methods_of(spec: Specification | None, reflected: Specification) -> Specification:
    """A specification's REST operations, if it has any, and the methods that a server named."""
    if not spec or all(operation.rpc for operation in spec.operations):
        return reflected
    both = with_grpc_part(json.loads(spec.document), json.loads(reflected.document))
    source = f"{spec.source.removesuffix(f', {_REFLECTION}')}, {_REFLECTION}"
    return Specification.from_document(to_document(both), source)


def _read_openapi(path: Path, fetch: Fetch | None) -> Node:
    root = load_document(path)
    if not isinstance(root, dict) or not root.keys() & {"openapi", "swagger", "paths"}:
        cause = "is empty" if root is None else "has no `openapi`, `swagger` or `paths` key"
        raise RestmeterError(
            f"{path} {cause}, so it is not an OpenAPI specification. "
            "Give --spec a Swagger 2.0 or OpenAPI 3 file, in JSON or YAML, or a .proto file."
        )
    bundled: Node = bundle(root, path, fetch)
    if bundled.get("paths") and not isinstance(resolve(bundled, bundled["paths"]), dict):
        raise RestmeterError(f"{path}: `paths` is not a mapping. Write it as `/pets: {{get: …}}`.")
    return bundled
