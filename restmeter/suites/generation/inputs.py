"""What the specification says an operation takes, as one plain JSON schema of a request."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from restmeter.openapi import Operation, Specification, operation_objects
from restmeter.openapi.extents import ANY, ONE, SEVERAL
from restmeter.openapi.parameters import as_sent, declared_parameters
from restmeter.openapi.schemas import Node, Schemas, as_list
from restmeter.openapi.security import required_schemes
from restmeter.protos.method_names import MethodName
from restmeter.suites.fields import child_pointer, split_pointer
from restmeter.suites.generation.method_inputs import request_schema

_DEEPEST_OPTIONAL, _DEEPEST = 4, 8
_ROUTINE_HEADERS = ("accept", "content-type", "authorization", "cookie", "host", "content-length")
_TYPES = ("object", "array", "string", "integer", "number", "boolean")
_KEPT_KEYWORDS = (
    "enum",
    "const",
    "format",
    "pattern",
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
)
_ALSO_KEPT_KEYWORDS = ("multipleOf", "minItems", "maxItems", "uniqueItems", "example")


@dataclass(frozen=True)
class OperationInputs:
    """What one operation takes: its fields, its content type, and whether it needs a login."""

    schema: Node  # an object of `path`, `query`, `header` and `body`, without references
    content_type: str | None
    secured: bool
    answer_fields: tuple[str, ...] = ()  # of a gRPC method, the pointers that its answer declares

    def schema_at(self, field: str) -> Node:
        """The schema of a field. Empty if it is not declared."""
        node = self.schema
        for key in split_pointer(field):
            node = node.get("items") or node.get("properties", {}).get(key, {})
        return node

    def fields(self, pointer: str = "") -> list[str]:
        """The pointer of each declared field at or below `pointer`. A list is one field."""
        names = self.schema_at(pointer).get("properties")
        if names is None:
            return [pointer]
        return [field for name in names for field in self.fields(child_pointer(pointer, name))]


def read_inputs(specification: Specification) -> dict[str, OperationInputs]:
    """The inputs of each operation, by its name, such as `GET /pets`."""
    root = json.loads(specification.document)
    schemas = Schemas(root)
    objects = zip(specification.operations, operation_objects(root), strict=True)
    found: dict[str, OperationInputs] = {}
    for own, (_, _, item, operation) in objects:
        inputs = _operation_inputs(schemas, root, own, item, operation)
        if own.rpc:
            name = MethodName(own.name)
            found[name] = _method_inputs(schemas, name, operation, inputs)
        else:
            found[own.name] = inputs
    return found


def _method_inputs(
    schemas: Schemas, name: MethodName, operation: Node, inputs: OperationInputs
) -> OperationInputs:
    gives = operation["responses"]["200"]["content"][inputs.content_type]["schema"]
    answer = _object_schema({"body": _flatten_schema(schemas, [gives], _DEEPEST_OPTIONAL - 2)}, [])
    places = {"body": request_schema(name, inputs.schema_at("/body"))}
    return replace(
        inputs,
        schema=_object_schema(places, ["body"]),
        secured=False,  # a .proto does not say
        answer_fields=tuple(replace(inputs, schema=answer).fields()),
    )


def _operation_inputs(
    schemas: Schemas, root: Node, own: Operation, item: Node, operation: Node
) -> OperationInputs:
    places = {place: _object_schema({}, []) for place in ("path", "query", "header")}
    in_path = {hole.name: _schema_of_extent(hole.extent) for hole in own.route.holes}
    places["path"] = _object_schema(dict(in_path), list(in_path))
    consumes = list(map(str, as_list(operation.get("consumes", root.get("consumes")))))
    content_type = None
    for declared in declared_parameters(schemas, item, operation):
        parameter = as_sent(schemas, declared, own.path)
        place, name = str(parameter.get("in")), parameter["name"]
        schema = _flatten_schema(schemas, [parameter.get("schema", parameter)], 0)
        schema |= {"example": parameter["example"]} if "example" in parameter else {}
        if place == "body":
            places["body"], content_type = (
                schema,
                _preferred_content_type(consumes or ["application/json"]),
            )
            continue
        if place == "formData":
            forms = [kind for kind in consumes if "form" in kind]
            place, content_type = (
                "body",
                _preferred_content_type(forms or ["application/x-www-form-urlencoded"]),
            )
            places.setdefault(place, _object_schema({}, []))
        name = name.lower() if place == "header" else name
        if (place == "header" and name in _ROUTINE_HEADERS) or (
            place == "path" and name not in in_path
        ):
            continue
        if place == "path" and "pattern" in in_path[name] and "enum" not in schema:
            schema |= in_path[name]
        if target := places.get(place):
            is_whole = parameter.get("style") == "deepObject" or "content" in parameter
            is_spread = place == "query" and not is_whole
            target.setdefault("properties", {}).update(
                (is_spread and schema.get("properties")) or {name: schema}
            )
            if parameter.get("required") is True and name in target["properties"]:
                target["required"] = sorted({*target.get("required", []), name})
    if content := schemas.mapping(schemas.mapping(operation.get("requestBody")).get("content")):
        content_type = _preferred_content_type(list(content))
        places["body"] = _flatten_schema(
            schemas, [schemas.mapping(content[content_type]).get("schema")], 0
        )
    if content_type and "*" in content_type:
        content_type = "application/json"
    secured = bool(required_schemes(root, operation))
    return OperationInputs(_object_schema(places, list(places)), content_type, secured)


def _schema_of_extent(extent: str) -> Node:
    """The schema of a path parameter. That of `{name=shelves/*}` has its fixed segments."""
    if "/" not in extent:
        return {"type": "string"}
    texts = re.split(f"[{ONE}{SEVERAL}{ANY}]", extent)
    return {"type": "string", "pattern": "^" + "[a-z]{4,8}".join(map(re.escape, texts)) + "$"}


def _preferred_content_type(kinds: list[str]) -> str:
    return min(kinds, key=lambda kind: ("json" not in kind, "form" not in kind))


def _object_schema(properties: Node, required: list[str]) -> Node:
    return {"type": "object", "properties": properties, "required": list(dict.fromkeys(required))}


def _schemas_to_merge(schemas: Schemas, nodes: list[Any]) -> list[Node]:
    """These schemas, with all of an allOf, and the first choice of a oneOf or anyOf."""
    waiting, parts = list(nodes), list[Node]()
    while waiting and len(parts) < 50:
        parts.append(part := schemas.mapping(node := waiting.pop(0)))
        waiting += schemas.overridden(node)
        choices = map(schemas.mapping, as_list(part.get("oneOf") or part.get("anyOf")))
        waiting += as_list(part.get("allOf")) + [c for c in choices if c.get("type") != "null"][:1]
    return parts


def _flatten_schema(schemas: Schemas, nodes: list[Any], depth: int) -> Node:
    """Merge schemas into one of a single type, without references or read-only properties."""
    parts = _schemas_to_merge(schemas, nodes)
    merged = {key: value for part in reversed(parts) for key, value in part.items()}
    implied = "object" if "properties" in merged else "array" if "items" in merged else "string"
    declared = as_list(merged.get("type")) or [merged.get("type")]
    kind = next((one for one in declared if one in _TYPES), implied)
    schema = {key: merged[key] for key in _KEPT_KEYWORDS + _ALSO_KEPT_KEYWORDS if key in merged} | {
        "type": kind
    }
    for bound, key in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        limit = schema.pop(bound, None) if merged.get(key) is True else merged.get(key)
        schema |= {key: limit} if type(limit) in (int, float) else {}
    if kind == "array" and depth < _DEEPEST:
        schema["items"] = _flatten_schema(schemas, [merged.get("items")], depth + 1)
    if kind == "object":
        required = [str(name) for part in parts for name in as_list(part.get("required"))]
        listed: dict[str, list[Any]] = {}
        for part in parts if depth < _DEEPEST else ():
            for name, inner in schemas.mapping(part.get("properties")).items():
                wanted = name in required or depth < _DEEPEST_OPTIONAL
                if wanted and not schemas.mapping(inner).get("readOnly"):
                    listed.setdefault(name, []).append(inner)
        properties = {
            name: _flatten_schema(schemas, inner, depth + 1) for name, inner in listed.items()
        }
        schema |= _object_schema(properties, [name for name in required if name in properties])
    return schema


def narrow_to_plausible(schema: Node, mask: str | None = None) -> Node:
    """Narrow a schema to values that a person might send.

    If `mask` is given, it stands for the personal ones.
    """
    kind, example = schema.get("type", "string"), schema.get("example")
    if "const" in schema or as_list(schema.get("enum")):
        return {"enum": as_list(schema.get("enum")) or [schema["const"]]}
    if mask and schema.get("format") in ("email", "password"):
        return {"const": mask}
    if mask and isinstance(example, str | int | float):
        return {"const": str(example) if kind == "string" else example}
    narrow = {key: value for key, value in schema.items() if key != "example"} | {"type": kind}
    if kind == "object":
        inner = {
            name: narrow_to_plausible(_with_format_by_name(name, one), mask)
            for name, one in schema.get("properties", {}).items()
        }
        return narrow | {"properties": inner, "additionalProperties": False}
    if kind == "array":
        items = narrow_to_plausible(schema.get("items", {}), mask)
        most = max(_int_or(schema.get("minItems"), 0), min(_int_or(schema.get("maxItems"), 2), 2))
        return narrow | {"items": items, "maxItems": most}
    if kind in ("integer", "number"):
        lows = [schema[key] for key in ("minimum", "exclusiveMinimum") if key in schema]
        if schema.keys() & {"maximum", "exclusiveMaximum", "multipleOf"}:
            return narrow
        low = _int_or(lows[0], 0) if lows else 1
        return {"minimum": low, "maximum": low + 99} | narrow | {"type": "integer"}
    if kind == "string" and schema.get("format") in ("uri", "url"):
        return {"type": kind, "pattern": r"\Ahttps://example\.com/[a-z]{4}\Z"}
    formatted = schema.get("format") in ("date", "date-time", "time", "uuid", "ipv4", "ipv6")
    if kind == "string" and not formatted:
        narrow.pop("format", None)
        most = _int_or(schema.get("maxLength"), 10**6)
        least = min(max(_int_or(schema.get("minLength"), 0), 4), most)
        pattern = str(schema.get("pattern", f"^[a-z]{{{least},{min(least + 6, most)}}}$"))
        narrow["pattern"] = pattern[:-1] + r"\Z" if pattern.endswith("$") else pattern
    return narrow


def _with_format_by_name(name: str, schema: Node) -> Node:
    """An API that does not check an `email` may store any text there, and then fail to list it."""
    is_address = re.search(r"e-?mail(?:[-_]?address)?$", name, re.IGNORECASE)
    is_free = schema.get("type", "string") == "string" and "pattern" not in schema
    return {"format": "email"} | schema if is_address and is_free else schema


def _int_or(value: Any, default: int) -> int:
    return int(value) if isinstance(value, int | float) else default
