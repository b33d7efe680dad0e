"""Flattens a specification into the items that coverage counts: rows of `_store.spec_items`."""

import json
import re
from collections.abc import Iterable, Iterator

from restmeter.openapi.conditions import Weight
from restmeter.openapi.message_items import method_items
from restmeter.openapi.parameter_items import parameter_items
from restmeter.openapi.parameters import (
    as_sent,
    declared_parameters,
    media_types,
    request_media_types,
)
from restmeter.openapi.path_items import operation_objects
from restmeter.openapi.schemas import Node, Schemas
from restmeter.openapi.security import api_keys
from restmeter.openapi.specification import Operation, Specification, is_swagger
from restmeter.openapi.templates import EMPTY, PARAMETER, Segment

_STATUS = re.compile(r"[1-5](?:[0-9]{2}|XX)|DEFAULT")
_AFTER_CREATE = {"GET": "read", "PUT": "update", "PATCH": "update", "DELETE": "delete"}


def documented_items(spec: Specification) -> Iterator[Node]:
    """Yield what a specification documents, each item with the id of its operation."""
    root = json.loads(spec.document)
    schemas = Schemas(root)
    swagger = is_swagger(root)
    for own, (_, path, item, operation) in zip(
        spec.operations, operation_objects(root), strict=True
    ):
        if own.rpc:
            yield from (
                each | {"operation_id": own.id} for each in method_items(schemas, operation)
            )
            continue
        parameters = declared_parameters(schemas, item, operation)
        sent = (as_sent(schemas, parameter, path) for parameter in parameters)
        items = [i for p in sent for i in parameter_items(schemas, p, own.route, swagger)]
        items += _query_key_items(root, own)
        types = request_media_types(schemas, root, operation, parameters)
        items += _items_of_criterion("request content types", types)
        items += _response_items(schemas, root, operation)
        yield from (item | {"operation_id": own.id} for item in items)
    yield from _flow_items(spec.operations)


def _query_key_items(root: Node, operation: Operation) -> Iterator[Node]:
    """Items for what a query holds that is no parameter, nor undocumented.

    Those are API keys, and the names in a key such as `/pets?archived`.
    """
    for place, name, *_ in (*api_keys(root), *operation.conditions):
        if place == "query":
            yield {"item": f"key {name}", "place": "query", "keys": [name]}


def documented_responses(schemas: Schemas, operation: Node) -> dict[str, Node]:
    """An operation's responses by their keys, which are spelled as in 200, 4XX and default."""
    return {
        code.strip().upper().replace("DEFAULT", "default"): schemas.mapping(response)
        for code, response in schemas.mapping(operation.get("responses")).items()
        if _STATUS.fullmatch(code.strip().upper())
    }


def _response_items(schemas: Schemas, root: Node, operation: Node) -> Iterator[Node]:
    responses = documented_responses(schemas, operation)
    has_body = any("schema" in response for response in responses.values())
    produces = media_types(operation.get("produces", root.get("produces") if has_body else None))
    types = [name for each in responses.values() for name in media_types(each.get("content"))]
    yield from _items_of_criterion("response content types", produces + types)
    yield from _items_of_criterion(
        "status classes", (f"{code[0]}XX" for code in responses if code != "default")
    )
    yield from _items_of_criterion("status codes", responses)
    for code, response in responses.items():
        bodies = [
            schemas.mapping(media).get("schema")
            for name, media in schemas.mapping(response.get("content")).items()
            if _may_be_json(name)
        ]
        if not produces or any(map(_may_be_json, produces)):
            bodies.append(response.get("schema"))
        steps, is_cut = schemas.steps(bodies)
        if is_cut:
            yield {"item": "further properties", "place": code}
        parents = {step.parent for step in steps}
        for parent, step, path in steps:
            yield {
                "criterion": "response properties" if step[0] == "." else None,
                "item": f"{code} {path}",
                "place": code,
                "parent": f"{code} {parent}",
                "step": step,
                "opens": path in parents,
            }


def _flow_items(operations: Iterable[Operation]) -> Iterator[Node]:
    """A POST to a collection, then its list or an operation on one of its members."""
    plain = (op for op in operations if all(c.weight is not Weight.NEEDED for c in op.conditions))
    shapes = [(op, tuple(s for s in op.route.shape() if s != EMPTY)) for op in plain]
    creators: dict[tuple[Segment, ...], Operation] = {}
    for operation, shape in shapes:
        if operation.method == "POST" and shape[-1:] != (PARAMETER,):
            creators.setdefault(shape, operation)
    for operation, shape in shapes:
        if shape and len(shape[-1]) > 1 and not shape[-1][0]:  # {id} or {id}.json
            creator, step = creators.get(shape[:-1]), _AFTER_CREATE.get(operation.method)
        else:
            creator, step = creators.get(shape), "list" if operation.method == "GET" else None
        if creator and step:
            yield {
                "operation_id": operation.id,
                "criterion": "operation flows",
                "item": f"{step} after {creator.name}",
                "step": step,
                "creator_id": creator.id,
            }


def _may_be_json(media_type: str) -> bool:
    return "json" in media_type.lower() or media_type.startswith(("*", "application/*"))


def _items_of_criterion(criterion: str, names: Iterable[str]) -> list[Node]:
    return [{"criterion": criterion, "item": name} for name in dict.fromkeys(names)]
