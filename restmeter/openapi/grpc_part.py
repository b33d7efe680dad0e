"""Keeps an API's gRPC methods in its OpenAPI document, so that one specification has both kinds.

A method is `POST /package.Service/Method`, with schemas for its messages as JSON. The descriptors
that turn messages into that JSON lie under GRPC_KEY, so a stored document needs no other file.
"""

import base64
import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from restmeter import protos
from restmeter.errors import RestmeterError
from restmeter.openapi.references import resolve_mapping
from restmeter.openapi.schemas import Node, as_list

if TYPE_CHECKING:
    from restmeter.protos.messages import Messages

GRPC_KEY = "x-restmeter-grpc"  # at the top of the document
RPC_KEY = "x-restmeter-rpc"  # of an operation, with its RpcKind


def read_grpc_part(paths: Sequence[Path], *, is_reflected: bool = False) -> Node:
    """A document with only the methods of these `.proto` files, folders or descriptor sets."""
    protos.require_libraries(f"reading {paths[0]}")
    from restmeter.protos.descriptors import read_descriptors
    from restmeter.protos.methods import describe_methods
    from restmeter.protos.schemas import MessageSchemas

    descriptors = read_descriptors(paths, is_reflected=is_reflected)
    schemas = MessageSchemas(f"#/{GRPC_KEY}/schemas")
    if not (operations := describe_methods(descriptors, schemas, RPC_KEY)):
        raise RestmeterError(
            f"{paths[0]} declares no method. Give --spec the .proto file that has the `service`."
        )
    service = min(operations, key=lambda path: (path.startswith("/grpc."), path)).split("/")[1]
    return {
        "openapi": "3.1.0",
        "info": {"title": service.rpartition(".")[0] or service, "version": ""},
        # Whatever base path the REST operations have, a method has none.
        "paths": {path: {"servers": [{"url": "/"}], "post": op} for path, op in operations.items()},
        GRPC_KEY: {
            "reflected": is_reflected,
            "schemas": schemas.by_name(),
            "descriptors": base64.b64encode(descriptors.SerializeToString()).decode(),
        },
    }


def with_grpc_part(root: Node, other: Node) -> Node:
    """The document `root` with the methods of the document `other` in place of any of its own."""
    own, methods = _split_paths(root)[0], _split_paths(other)[1]
    if security := as_list(root.get("security")):  # a .proto does not say whether one applies
        optional = {"security": [*security, {}]}
        methods = {path: item | {"post": item["post"] | optional} for path, item in methods.items()}
    return root | {"paths": own | methods, GRPC_KEY: other[GRPC_KEY]}


def has_methods(document: str) -> bool:
    return f'"{GRPC_KEY}"' in document and bool(_grpc_part(document))


def is_reflected(document: str) -> bool:
    """Whether a document has methods, and they came from the server's reflection."""
    return has_methods(document) and _grpc_part(document).get("reflected") is True


def messages_in(document: str | None) -> "Messages | None":
    """What decodes and encodes the messages of a document's methods, if it has any."""
    if not document or not has_methods(document):
        return None
    protos.require_libraries("a specification with gRPC methods")
    from google.protobuf.message import DecodeError

    from restmeter.protos.messages import messages_of

    try:
        return messages_of(_grpc_part(document)["descriptors"])
    except (DecodeError, KeyError, TypeError, ValueError):
        raise RestmeterError(
            f"the specification's `{GRPC_KEY}` is damaged. Give --spec the .proto files."
        ) from None


@lru_cache(maxsize=8)
def _grpc_part(document: str) -> Node:
    part = json.loads(document).get(GRPC_KEY)
    return {key: part[key] for key in part if key != "schemas"} if isinstance(part, dict) else {}


def _split_paths(root: Node) -> tuple[Node, Node]:
    """The path items of REST, and those of methods."""
    split: tuple[Node, Node] = {}, {}
    for path, item in resolve_mapping(root, root.get("paths")).items():
        post = item.get("post") if isinstance(item, dict) else None
        split[isinstance(post, dict) and RPC_KEY in post][path] = item
    return split
