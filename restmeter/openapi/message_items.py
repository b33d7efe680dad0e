"""The items that a gRPC method adds to coverage: the fields of its messages, and their values."""

from collections import deque
from collections.abc import Iterator

from restmeter.openapi.schemas import MAX_DEPTH, MAX_PROPERTIES, Node, Schemas, listed_values
from restmeter.proxy_addons.grpc_calls import CONTENT_TYPE

# For each side: how its items begin, and the criteria of its fields and of their values.
_REQUEST = "field", "parameters", "parameter values"
_RESPONSE = "200", "response properties", "response properties"


def method_items(schemas: Schemas, operation: Node) -> Iterator[Node]:
    """Yield the items of an operation that `grpc_part` made."""
    yield {"criterion": "status classes", "item": "2XX"}
    yield from ({"criterion": "status codes", "item": code} for code in ("200", "default"))
    answer = schemas.mapping(operation.get("responses")).get("200")
    for side, holder in ((_REQUEST, operation.get("requestBody")), (_RESPONSE, answer)):
        media = schemas.mapping(schemas.mapping(holder).get("content")).get(CONTENT_TYPE)
        message, _ = _element(schemas, schemas.mapping(media).get("schema"))
        yield from _field_items(schemas, message, *side)


def _field_items(
    schemas: Schemas, message: Node, place: str, of_fields: str, of_values: str
) -> Iterator[Node]:
    """Shallowest first, within the limits of `Schemas.steps`. No message is opened in itself."""
    waiting: deque[tuple[str, Node, tuple[int, ...]]] = deque([(f"{place} ", message, ())])
    count, is_cut = 0, False
    while waiting:
        parent, message, above = waiting.popleft()
        fields = schemas.mapping(message.get("properties"))
        if not fields or id(message["properties"]) in above:
            continue
        if len(above) == MAX_DEPTH or count >= MAX_PROPERTIES:
            is_cut = True
            continue
        for name, schema in fields.items():
            inner, step = _element(schemas, schema)
            item, values = parent + ("." if above else "") + name, listed_values([inner])
            if place != _REQUEST[0] and "enum" not in inner:  # an answer's booleans are no input
                values = {}
            count += 1
            yield {
                "criterion": of_fields,
                "item": item,
                "place": place,
                "parent": parent,
                "keys": [name],
                "step": step,
                "value": next(iter(listed_values([{"const": inner.get("default")}])), None),
            }
            for value in values:
                listed = {"item": f"{item}={value}", "parent": item, "step": "=", "value": value}
                yield {"criterion": of_values, "place": place} | listed
            waiting.append((item, inner, (*above, id(message["properties"]))))
    if is_cut:
        yield {"item": "further properties", "place": "200" if place == "200" else "request"}


def _element(schemas: Schemas, schema: object) -> tuple[Node, str]:
    """The schema of a field's values, and the step to them: `[]`, `*` for a map, or else `.`."""
    node = schemas.mapping(schema)
    for key, step in (("items", "[]"), ("additionalProperties", "*")):
        if isinstance(node.get(key), dict):
            return schemas.mapping(node[key]), step
    return node, "."
