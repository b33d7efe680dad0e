"""An operation's parameters, and how to find each one and its values in a request."""

import re
from collections.abc import Iterator

from restmeter.openapi.schemas import Node, Schemas, as_list, has_type, listed_values
from restmeter.openapi.templates import is_catch_all, parameter_names, parse_template

_PLACES = ("path", "query", "querystring", "header", "cookie", "formData")
_IGNORED_HEADERS = ("accept", "content-type", "authorization")  # as OpenAPI 3 demands
_SEPARATORS = {
    "ssv": " ",
    "tsv": r"\t",
    "pipes": r"\|",
    "multi": None,
    "spaceDelimited": " ",
    "pipeDelimited": r"\|",
}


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


def parameter_items(schemas: Schemas, parameter: Node, path: str, swagger: bool) -> Iterator[Node]:
    """Yield the item for a parameter, and one for each of its enum or boolean values."""
    place, name = parameter.get("in"), parameter["name"]
    if place not in _PLACES or not name:
        return
    if place == "header" and not swagger and name.lower() in _IGNORED_HEADERS:
        return
    if place == "path" and name not in parameter_names(path):
        return  # no request could hold it
    parts = schemas.parts([parameter.get("schema", parameter)])
    elements = schemas.elements(parts)
    is_array = bool(elements) or has_type(parts, "array")
    values = listed_values(elements) or listed_values(parts)
    label = f"{place} {name}"
    found = {"place": "query" if place == "querystring" else place}
    yield found | {
        "criterion": "parameters",
        "item": label,
        "keys": _sent_names(schemas, parameter, parts),
        "pattern": _path_pattern(path, name) if place == "path" and values else None,
        "separator": _separator_pattern(parameter, is_array, swagger),
    }
    for value, is_boolean in values.items():
        yield found | {
            "criterion": "parameter values",
            "item": f"{label}={value}",
            "parent": label,
            "value": value,
            "any_case": is_boolean,
        }


def _is_exploded(parameter: Node) -> bool:
    style = parameter.get("style", "form" if parameter["in"] in ("query", "cookie") else "simple")
    return str(parameter.get("explode", style in ("form", "cookie"))).lower() == "true"


def _sent_names(schemas: Schemas, parameter: Node, parts: list[Node]) -> list[str]:
    """The names under which a request may send a parameter.

    An exploded object is sent as its properties. `*` is any name that nothing else claims.
    """
    place, name = parameter["in"], parameter["name"]
    if place == "querystring":
        return ["*"]
    if place in ("query", "cookie") and _is_exploded(parameter):
        properties = list(schemas.properties(parts))
        if parameter.get("style") != "deepObject" and (properties or has_type(parts, "object")):
            return [name, *(properties or ["*"])]
    return [name.lower() if place == "header" else name]


def _separator_pattern(parameter: Node, is_array: bool, swagger: bool) -> str | None:
    """The regular expression that splits a sent value into its elements, if it needs one."""
    style = str(parameter.get("collectionFormat" if swagger else "style"))
    if style == "matrix":
        return f";{_escape_for_re2(parameter['name'])}=" + ("|," if is_array else "")
    if style == "label":
        return r"^\." if not is_array else r"\." if _is_exploded(parameter) else r"^\.|,"
    if not is_array:
        return None
    if parameter["in"] in ("query", "cookie") and not swagger and _is_exploded(parameter):
        return None
    return _SEPARATORS.get(style, r"\s*,\s*" if parameter["in"] == "header" else ",")


def _path_pattern(path: str, name: str) -> str:
    """A regular expression that captures one parameter from a request's path.

    It is anchored at the end, as a base path may come first. Empty segments are left out.
    """
    holes = iter(parameter_names(path))
    segments = [segment for segment in parse_template(path) if segment != (b"",)]
    pattern = ""
    for segment in segments[:-1] if is_catch_all(path) else segments:
        first, *rest = (_escape_for_re2(text.decode(errors="replace")) for text in segment)
        pattern += f"/{first}"
        for text in rest:
            pattern += ("([^/]+)" if next(holes, None) == name else "[^/]+") + text
    if is_catch_all(path):
        pattern += "/(.*)" if next(holes, None) == name else "(?:/.*)?"
    return pattern + "$"


def _escape_for_re2(text: str) -> str:
    """Escape a text for RE2, which refuses some of the escapes that Python writes."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)
