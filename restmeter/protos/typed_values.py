"""Reads a message's JSON beside its descriptor: what is left out, and what may not be sent."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from google.protobuf.descriptor import FieldDescriptor as Field

from restmeter.protos.schemas import MessageSchemas, Node, is_repeated, is_well_known, map_value

Keys = tuple[str, ...]

_BASE64 = re.compile(r"(?:[\w+/-]{4})*(?:[\w+/-]{2}(?:==)?|[\w+/-]{3}=?)?", re.ASCII)
_ZEROS = {
    Field.CPPTYPE_BOOL: False,
    Field.CPPTYPE_STRING: "",
    Field.CPPTYPE_INT64: "0",
    Field.CPPTYPE_UINT64: "0",
}
_NUMBER: Node = {"type": "integer"}
_TYPES: dict[int, Node] = {
    Field.CPPTYPE_BOOL: {"type": "boolean"},
    Field.CPPTYPE_STRING: {"type": "string"},
    Field.CPPTYPE_INT64: {"type": "string", "format": "int64"},
    Field.CPPTYPE_UINT64: {"type": "string", "format": "uint64"},
}


def zero_value(message: Any, keys: Sequence[str]) -> Any:
    """What it means that a field is absent: its zero value, or None if it was really not set.

    `keys` lead to the field, without positions in lists. Raises KeyError for an undeclared one.
    """
    if not message or is_well_known(message):
        return None
    field, inner = message.fields_by_name[keys[0]], keys[1:]
    if value := map_value(field):
        return zero_value(value.message_type, inner[1:]) if inner[1:] else {}
    if inner:
        return zero_value(field.message_type, inner)
    if is_repeated(field):
        return []
    if field.has_presence:
        return None
    return field.enum_type.values[0].name if field.enum_type else _ZEROS.get(field.cpp_type, 0)


def schema_at(message: Any, value: Any, keys: Sequence[str]) -> Node:
    """The type of one value in a message's JSON, at any depth, also in a map or an `Any`.

    `keys` lead to it, with positions in lists. Empty if it is not declared.
    """
    if message.full_name == "google.protobuf.Any" and keys and keys[0] != "@type":
        try:
            name = str(_inside(value, ["@type"])).rpartition("/")[2]
            message = message.file.pool.FindMessageTypeByName(name)
        except KeyError:
            return {}
        if is_well_known(message):
            value, keys = _inside(value, keys[:1]), keys[1:]
    if is_well_known(message):
        return {} if keys else MessageSchemas("").reference(message)
    if not keys or not (field := message.fields_by_name.get(keys[0])):
        return {}
    depth, field = 1 + is_repeated(field), map_value(field) or field
    if len(keys) < depth:
        return {}
    if field.message_type:
        return schema_at(field.message_type, _inside(value, keys[:depth]), keys[depth:])
    if field.enum_type:
        return {"type": "string", "enum": list(field.enum_type.values_by_name)}
    is_bytes = field.type == Field.TYPE_BYTES
    return {"type": "string", "format": "byte"} if is_bytes else _TYPES.get(field.cpp_type, _NUMBER)


def rival_fields(message: Any, value: Any, holder: Keys = ()) -> Iterator[list[Keys]]:
    """For each `oneof` of which several fields are set, those fields. Lists are not looked into."""
    if not message or is_well_known(message) or not isinstance(value, dict):
        return
    for oneof in message.oneofs:
        rivals = [(*holder, field.name) for field in oneof.fields if field.name in value]
        if len(rivals) > 1:
            yield rivals
    for field in message.fields:
        if field.name in value and not is_repeated(field):
            yield from rival_fields(field.message_type, value[field.name], (*holder, field.name))


def as_declared(message: Any, value: Any) -> Any:
    """A copy in which a number is text where the field is a string, as an id from REST may be.

    Raises ValueError for bytes that are not base64, which the library would read as something else.
    """
    if not message or is_well_known(message) or not isinstance(value, dict):
        return value
    fields = message.fields_by_name
    return {
        name: _field_as_declared(fields[name], inner) if name in fields else inner
        for name, inner in value.items()
    }


def wire_layout(message: Any) -> set[tuple[str, ...]]:
    """What JSON does not show of a message and all that it holds: numbers, types and `oneof`s."""
    found, messages = set[tuple[str, ...]](), [message]
    for each in messages:  # which grows
        for field in each.fields:
            oneof = field.containing_oneof.name if field.containing_oneof else ""
            found.add((field.full_name, str(field.number), str(field.type), oneof))
            for value in field.enum_type.values if field.enum_type else ():
                found.add((field.full_name, value.name, str(value.number)))
            if field.message_type and field.message_type not in messages:
                messages.append(field.message_type)
    return found


def _inside(value: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        if isinstance(value, list):
            value = value[int(key)] if key.isdecimal() and int(key) < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def _field_as_declared(field: Any, value: Any) -> Any:
    if (of_map := map_value(field)) and isinstance(value, dict):
        return {str(key): _field_as_declared(of_map, inner) for key, inner in value.items()}
    if isinstance(value, list) and is_repeated(field):
        return [_field_as_declared(field, inner) for inner in value]
    if field.type == Field.TYPE_STRING and type(value) is int:
        return str(value)
    if field.type == Field.TYPE_BYTES and isinstance(value, str) and not _BASE64.fullmatch(value):
        raise ValueError(f"{field.name} holds bytes, which are written in base64")
    return as_declared(field.message_type, value)
