"""The items that a parameter adds to coverage, and how to find each of them in a request."""

import re
from collections.abc import Iterator

from restmeter.openapi.extents import ANY, ONE, SEVERAL
from restmeter.openapi.routes import Route
from restmeter.openapi.schemas import Node, Schemas, has_type, listed_values
from restmeter.openapi.templates import EMPTY

_PLACES = ("path", "query", "querystring", "header", "cookie", "formData")
_IGNORED_HEADERS = ("accept", "content-type", "authorization")  # as OpenAPI 3 demands
_EXTENTS = {ord(ONE): "[^/]+?", ord(SEVERAL): ".+?", ord(ANY): ".*?"}
_SEPARATORS = {
    "ssv": " ",
    "tsv": r"\t",
    "pipes": r"\|",
    "multi": None,
    "spaceDelimited": " ",
    "pipeDelimited": r"\|",
}


def parameter_items(
    schemas: Schemas, parameter: Node, route: Route, swagger: bool
) -> Iterator[Node]:
    """Yield the item for a parameter, and one for each of its enum or boolean values."""
    place, name = parameter.get("in"), parameter["name"]
    if place not in _PLACES or not name:
        return
    if place == "header" and not swagger and name.lower() in _IGNORED_HEADERS:
        return
    if place == "path" and all(hole.name != name for hole in route.holes):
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
        "pattern": _path_pattern(route, name) if place == "path" and values else None,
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


def is_exploded(parameter: Node) -> bool:
    """Whether OpenAPI 3 has each element or property of a parameter sent by itself."""
    style = parameter.get("style", "form" if parameter["in"] in ("query", "cookie") else "simple")
    return str(parameter.get("explode", style in ("form", "cookie"))).lower() == "true"


def _sent_names(schemas: Schemas, parameter: Node, parts: list[Node]) -> list[str]:
    """The names under which a request may send a parameter.

    An exploded object is sent as its properties. `*` is any name that nothing else claims.
    """
    place, name = parameter["in"], parameter["name"]
    if place == "querystring":
        return ["*"]
    if place in ("query", "cookie") and is_exploded(parameter):
        properties = list(schemas.properties(parts))
        if parameter.get("style") != "deepObject" and (properties or has_type(parts, "object")):
            return [name, *(properties or ["*"])]
    return [name.lower() if place == "header" else name]


def _separator_pattern(parameter: Node, is_array: bool, swagger: bool) -> str | None:
    """The regular expression that splits a sent value into its elements, if it needs one."""
    style = str(parameter.get("collectionFormat" if swagger else "style"))
    if isinstance(media_type := parameter.get("content"), str) and "json" in media_type:
        return r'[\[\]"]|,\s*' if is_array else '^"|"$'
    if style == "matrix":
        return f";{_escape_for_re2(parameter['name'])}=" + ("|," if is_array else "")
    if style == "label":
        return r"^\." if not is_array else r"\." if is_exploded(parameter) else r"^\.|,"
    if not is_array:
        return None
    if parameter["in"] in ("query", "cookie") and not swagger and is_exploded(parameter):
        return None
    return _SEPARATORS.get(style, r"\s*,\s*" if parameter["in"] == "header" else ",")


def _path_pattern(route: Route, name: str) -> str:
    """A regular expression that captures one parameter from the path of a matched request.

    It is anchored at the end, as a base path may come first. Empty segments are left out.
    """
    pattern = "(?i)"
    for part in (part for part in route.parts if part.segment != EMPTY):
        text, *rest = (_escape_for_re2(text.decode(errors="replace")) for text in part.segment)
        for hole, literal in zip(part.holes, rest, strict=True):
            value = "[^/]+" if hole.is_matrix else _escape_for_re2(hole.extent).translate(_EXTENTS)
            text += (f"({value})" if hole.name == name else value) + literal
        may_be_absent = [hole.extent for hole in part.holes] == [ANY]
        pattern += f"(?:/{text}(?:;[^/;=]+=[^/]*)?){'?' * may_be_absent}"
    return pattern + "$"


def _escape_for_re2(text: str) -> str:
    """Escape a text for RE2, which refuses some of the escapes that Python writes."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)
