"""Flattens a specification into the items that coverage counts: rows of `_store.spec_items`."""

import json
import re
from collections.abc import Iterable, Iterator

from restmeter.openapi.parameters import declared_parameters, parameter_items
from restmeter.openapi.schemas import Node, Schemas
from restmeter.openapi.security import api_keys
from restmeter.openapi.specification import Operation, Specification, operation_objects
from restmeter.openapi.templates import PARAMETER, Segment, parse_template

_STATUS = re.compile(r"[1-5](?:[0-9]{2}|XX)|DEFAULT")
_AFTER_CREATE = {"GET": "read", "PUT": "update", "PATCH": "update", "DELETE": "delete"}


def documented_items(spec: Specification) -> Iterator[Node]:
    """Yield what a specification documents, each item with the id of its operation."""
    root = json.loads(spec.document)
    schemas = Schemas(root)
    for number, (_, path, path_item, operation) in enumerate(operation_objects(root)):
        parameters = declared_parameters(schemas, path_item, operation)
        swagger = "swagger" in root or ("openapi" not in root and "components" not in root)
        items = [i for p in parameters for i in parameter_items(schemas, p, path, swagger)]
        items += _query_key_items(root)
        items += _request_items(schemas, root, operation, parameters)
        items += _response_items(schemas, root, operation)
        yield from (item | {"operation_id": number} for item in items)
    yield from _flow_items(spec.operations)


def _query_key_items(root: Node) -> Iterator[Node]:
    """Items for the API keys in a query, which are neither parameters nor undocumented."""
    for place, name in api_keys(root):
        if place == "query":
            yield {"item": f"key {name}", "place": "query", "keys": [name]}


def _request_items(
    schemas: Schemas, root: Node, operation: Node, parameters: list[Node]
) -> list[Node]:
    types = _media_types(schemas.mapping(operation.get("requestBody")).get("content"))
    if any(parameter.get("in") in ("body", "formData") for parameter in parameters):
        types += _media_types(operation.get("consumes", root.get("consumes")))
    return _items_of_criterion("request content types", types)


def _response_items(schemas: Schemas, root: Node, operation: Node) -> Iterator[Node]:
    responses = {
        code.strip().upper().replace("DEFAULT", "default"): schemas.mapping(response)
        for code, response in schemas.mapping(operation.get("responses")).items()
        if _STATUS.fullmatch(code.strip().upper())
    }
    has_body = any("schema" in response for response in responses.values())
    produces = _media_types(operation.get("produces", root.get("produces") if has_body else None))
    types = [name for each in responses.values() for name in _media_types(each.get("content"))]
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
        steps = schemas.steps(bodies)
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
    shapes = [(op, tuple(s for s in parse_template(op.path) if s != (b"",))) for op in operations]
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


def _media_types(declared: object) -> list[str]:
    """The declared media types in lower case, without parameters such as charset."""
    listed = declared if isinstance(declared, list | dict) else [declared]
    names = (name.partition(";")[0].strip().lower() for name in listed if isinstance(name, str))
    return [name for name in names if name]


def _may_be_json(media_type: str) -> bool:
    return "json" in media_type.lower() or media_type.startswith(("*", "application/*"))


def _items_of_criterion(criterion: str, names: Iterable[str]) -> list[Node]:
    return [{"criterion": criterion, "item": name} for name in dict.fromkeys(names)]
