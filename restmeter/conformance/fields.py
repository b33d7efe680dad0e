"""Names the field of a validation error, so that one defect has one name in every run."""

from collections.abc import Sequence
from typing import Any

from restmeter.openapi.schemas import Node, step_in_path

_NAMED = ("properties", "patternProperties", "dependentSchemas")
_NUMBERED = ("allOf", "anyOf", "oneOf", "prefixItems")
_STEPS = dict.fromkeys(("patternProperties", "additionalProperties", "unevaluatedProperties"), ".*")
_STEPS |= dict.fromkeys(("items", "prefixItems", "unevaluatedItems"), "[]")


def follow(schema: Node, keywords: Sequence[str | int]) -> tuple[str, Any]:
    """The field that a validator's way through `schema` leads to, and the schema there.

    A field has only the schema's own names: `[]` is any element, and `*` any key of a map. A schema
    that holds itself counts once, so `.children[].children[].name` is `.name`.
    """
    node: Any = schema
    field, entered, tokens = "", dict[str, str](), iter(keywords)
    for keyword in map(str, tokens):
        if keyword == "$ref":
            name = node["$ref"].rpartition("/")[2]
            field, node = entered.setdefault(name, field), schema["$defs"][name]
            entered = {other: start for other, start in entered.items() if field.startswith(start)}
            continue
        node = node[keyword]
        field += _STEPS.get(keyword, "")
        if keyword in _NUMBERED:
            node = node[int(next(tokens))]
        elif keyword in _NAMED:
            name = _key_in(node, next(tokens))
            field += property_step(name) if keyword == "properties" else ""
            node = node[name]
    return field, node


def property_step(name: str) -> str:
    return step_in_path(f".{name}")


def _key_in(listed: Node, token: str | int) -> str:
    """The validator gives a name such as `007` as a number."""
    if isinstance(token, str) or str(token) in listed:
        return str(token)
    return next(name for name in listed if name.lstrip("+0") == str(token).lstrip("0"))
