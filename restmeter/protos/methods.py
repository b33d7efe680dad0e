"""Describes the methods of a descriptor set as the path items of an OpenAPI document."""

from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from restmeter.protos.descriptors import pool_of
from restmeter.protos.rpc_kinds import RpcKind
from restmeter.protos.schemas import MessageSchemas, Node
from restmeter.proxy_addons.grpc_calls import CONTENT_TYPE

_KINDS = {
    (False, False): RpcKind.UNARY,
    (False, True): RpcKind.SERVER_STREAMING,
    (True, False): RpcKind.CLIENT_STREAMING,
    (True, True): RpcKind.BIDIRECTIONAL,
}


def describe_methods(
    descriptors: FileDescriptorSet, schemas: MessageSchemas, kind_key: str
) -> dict[str, Node]:
    """Each method's operation by its path. It says under `kind_key` which sides are streams."""
    pool, operations = pool_of(descriptors), {}
    for file in descriptors.file:
        if file.package.startswith("grpc.reflection."):  # it is about the API, and no part of it
            continue
        for service in pool.FindFileByName(file.name).services_by_name.values():
            for method in service.methods:
                takes = _content(schemas, method.input_type, method.client_streaming)
                gives = _content(schemas, method.output_type, method.server_streaming)
                operations[f"/{service.full_name}/{method.name}"] = {
                    kind_key: _KINDS[method.client_streaming, method.server_streaming],
                    "tags": [service.full_name],
                    "deprecated": method.GetOptions().deprecated or service.GetOptions().deprecated,
                    "requestBody": {"required": True, "content": takes},
                    "responses": {
                        "200": {"description": "OK", "content": gives},
                        "default": {"description": "Any other status"},
                    },
                }
    return operations


def _content(schemas: MessageSchemas, message: Any, is_stream: bool) -> Node:
    schema = schemas.reference(message)
    return {CONTENT_TYPE: {"schema": {"type": "array", "items": schema} if is_stream else schema}}
