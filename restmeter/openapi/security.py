"""What a specification says about credentials: its security schemes and its password fields."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from restmeter.openapi.references import all_objects, resolve, resolve_mapping
from restmeter.openapi.schemas import Node, as_list


class ApiKey(NamedTuple):
    """A credential that travels under a name which the API chose."""

    place: str  # header, query or cookie
    name: str


def security_schemes(root: Node) -> dict[str, Node]:
    """The schemes of Swagger 2.0 or OpenAPI 3 by name, with their `$ref`s followed."""
    components = resolve_mapping(root, root.get("components"))
    listed = resolve_mapping(root, root.get("securityDefinitions"))
    listed = listed | resolve_mapping(root, components.get("securitySchemes"))
    return {name: resolve_mapping(root, scheme) for name, scheme in listed.items()}


def api_keys(root: Node) -> list[ApiKey]:
    """The named credentials. A name is enough, since many files misspell the type `apiKey`."""
    schemes = security_schemes(root).values()
    return [ApiKey(str(s.get("in")), str(s["name"])) for s in schemes if "name" in s]


def required_schemes(root: Node, operation: Node) -> dict[str, Node | None]:
    """The schemes that an operation names, or else the document does. None if not declared."""
    choices = as_list(operation.get("security", root.get("security")))
    declared = security_schemes(root) if choices else {}
    names = (name for one in choices for name in ([one] if isinstance(one, str) else _keys(one)))
    return {name: declared.get(name) for name in names}


def declared_secrets(root: Node) -> Iterator[str]:
    """The names of the API keys, and of the parameters and fields with `format: password`."""
    yield from (key.name for key in api_keys(root))
    for node in all_objects(root):
        if isinstance(node.get("name"), str) and _is_password(root, node):
            yield node["name"]
        for fields in (node.get("properties"), node.get("headers")):
            if isinstance(fields, dict):
                yield from (name for name in fields if _is_password(root, fields[name]))


def _keys(node: Any) -> list[str]:
    return list(node) if isinstance(node, dict) else []


def _is_password(root: Any, node: Any, depth: int = 0) -> bool:
    node = resolve(root, node)
    if not isinstance(node, dict) or depth > 4:
        return False
    inner = [node.get("schema"), node.get("items")]
    for key in ("allOf", "anyOf", "oneOf"):
        inner += node[key] if isinstance(node.get(key), list) else []
    return node.get("format") == "password" or any(_is_password(root, n, depth + 1) for n in inner)
