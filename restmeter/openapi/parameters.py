"""What an operation declares that it takes: its parameters and the types of its body."""

from restmeter.openapi.conditions import key_fields
from restmeter.openapi.extents import declared_extent
from restmeter.openapi.routes import Hole, Route
from restmeter.openapi.schemas import Node, Schemas, as_list
from restmeter.openapi.templates import parameter_names


def declared_parameters(schemas: Schemas, path_item: Node, operation: Node) -> list[Node]:
    """An operation's parameters, with those of its path.

    Its own replaces its path's of the same name and place.
    """
    found = {}
    for node in as_list(path_item.get("parameters")) + as_list(operation.get("parameters")):
        parameter = schemas.mapping(node)
        place, name = str(parameter.get("in")), str(parameter.get("name", ""))
        found[place, name.lower() if place == "header" else name] = parameter | {"name": name}
    return list(found.values())


def as_sent(schemas: Schemas, parameter: Node, key: str) -> Node:
    """A parameter with the schema of its `content`, and in the place where requests have it.

    The `{id}` of a key such as `/pets?id={id}` is often declared to be in the path.
    """
    content = schemas.mapping(parameter.get("content"))
    if content and "schema" not in parameter:
        media_type, media = next(iter(content.items()))
        schema = schemas.mapping(media).get("schema", {})
        parameter = parameter | {"schema": schema, "content": media_type, "explode": False}
    if parameter.get("in") == "path" and parameter["name"] not in parameter_names(key):
        for name, value in key_fields(key):
            if value == f"{{{parameter['name']}}}":
                return parameter | {"in": "query", "name": name}
    return parameter


def read_route(root: Node, key: str, operation: Node, parameters: list[Node]) -> Route:
    """The route of an operation with these parameters."""
    holes = (
        Hole(p["name"], declared_extent(root, key, operation, p), p.get("style") == "matrix", True)
        for p in parameters
        if p.get("in") == "path"
    )
    return Route.parse(key, {hole.name: hole for hole in holes})


def request_media_types(
    schemas: Schemas, root: Node, operation: Node, parameters: list[Node]
) -> list[str]:
    """The media types that an operation's body may have."""
    types = media_types(schemas.mapping(operation.get("requestBody")).get("content"))
    if any(parameter.get("in") in ("body", "formData") for parameter in parameters):
        types += media_types(operation.get("consumes", root.get("consumes")))
    return types


def media_types(declared: object) -> list[str]:
    """The declared media types in lower case, without parameters such as charset."""
    listed = declared if isinstance(declared, list | dict) else [declared]
    names = (name.partition(";")[0].strip().lower() for name in listed if isinstance(name, str))
    return [name for name in names if name]
