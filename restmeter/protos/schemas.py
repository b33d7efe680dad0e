"""Describes messages by JSON Schema, in the form that protobuf's JSON mapping gives them."""

from typing import Any

from google.protobuf.descriptor import FieldDescriptor as Field

Node = dict[str, Any]

_FLOAT: Node = {"type": "number"}
_INT32: Node = {"type": "integer", "format": "int32", "minimum": -(2**31), "maximum": 2**31 - 1}
_UINT32: Node = {"type": "integer", "minimum": 0, "maximum": 2**32 - 1}
_INT64: Node = {"type": "string", "format": "int64", "pattern": "^(0|-?[1-9][0-9]{0,17})$"}
_UINT64: Node = {"type": "string", "format": "uint64", "pattern": "^(0|[1-9][0-9]{0,18})$"}
_SCALARS: dict[int, Node] = {
    **dict.fromkeys((Field.TYPE_DOUBLE, Field.TYPE_FLOAT), _FLOAT),
    **dict.fromkeys((Field.TYPE_INT32, Field.TYPE_SINT32, Field.TYPE_SFIXED32), _INT32),
    **dict.fromkeys((Field.TYPE_UINT32, Field.TYPE_FIXED32), _UINT32),
    **dict.fromkeys((Field.TYPE_INT64, Field.TYPE_SINT64, Field.TYPE_SFIXED64), _INT64),
    **dict.fromkeys((Field.TYPE_UINT64, Field.TYPE_FIXED64), _UINT64),
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_STRING: {"type": "string"},
    Field.TYPE_BYTES: {"type": "string", "format": "byte"},
}
# The types whose JSON is not an object of their fields. Wrappers are their one value.
_WELL_KNOWN: dict[str, Node] = {
    "google.protobuf.Timestamp": {"type": "string", "format": "date-time"},
    "google.protobuf.Duration": {"type": "string", "pattern": r"^[0-9]{1,6}(\.[0-9]{1,9})?s$"},
    "google.protobuf.FieldMask": {"type": "string", "pattern": "^[a-z][a-zA-Z0-9.,]*$"},
    "google.protobuf.Any": {"type": "object"},
    "google.protobuf.Struct": {"type": "object"},
    "google.protobuf.ListValue": {"type": "array"},
    "google.protobuf.Value": {},
}


def is_repeated(field: Any) -> bool:
    """Newer libraries have no `label`, and older ones no `is_repeated`."""
    return bool(
        field.is_repeated if hasattr(field, "is_repeated") else field.label == Field.LABEL_REPEATED
    )


def map_value(field: Any) -> Any:
    """The field that describes a map's values, or None if this is no map."""
    entry = field.message_type
    return entry.fields_by_name["value"] if entry and entry.GetOptions().map_entry else None


def wrapped_field(message: Any) -> Any:
    """The one field of a type such as Int64Value, or None for any other type."""
    is_wrapper = message.file.name == "google/protobuf/wrappers.proto"
    return message.fields_by_name["value"] if is_wrapper else None


def is_well_known(message: Any) -> bool:
    return message.full_name in _WELL_KNOWN or bool(wrapped_field(message))


class MessageSchemas:
    """Collects the schemas of the messages that it is asked for, and of all that those hold.

    A boolean or an enum that the wire leaves out when it is zero has that value as its `default`.
    """

    def __init__(self, pointer: str) -> None:
        """`pointer` is where in the document `by_name` will lie."""
        self._pointer = pointer
        self._by_name: dict[str, Node] = {}
        self._messages: list[Any] = []

    def reference(self, message: Any) -> Node:
        if wrapped := wrapped_field(message):
            return self._of_value(wrapped)
        if message.full_name in _WELL_KNOWN:
            return dict(_WELL_KNOWN[message.full_name])
        if message.full_name not in self._by_name:
            self._by_name[message.full_name] = {}
            self._messages.append(message)
        return {"$ref": f"{self._pointer}/{message.full_name}"}

    def by_name(self) -> dict[str, Node]:
        for message in self._messages:  # which grows
            self._by_name[message.full_name] = self._of_message(message)
        return dict(sorted(self._by_name.items()))

    def _of_message(self, message: Any) -> Node:
        fields = {field.name: self._of_field(field) for field in message.fields}
        required = [
            field.name
            for field in message.fields
            if getattr(field, "is_required", getattr(field, "label", 0) == Field.LABEL_REQUIRED)
        ]
        return {"type": "object", "properties": fields} | (
            {"required": required} if required else {}
        )

    def _of_field(self, field: Any) -> Node:
        if value := map_value(field):
            return {"type": "object", "additionalProperties": self._of_value(value)}
        schema = self._of_value(field)
        if is_repeated(field):
            return {"type": "array", "items": schema}
        if not field.has_presence and (field.type == Field.TYPE_BOOL or "enum" in schema):
            schema["default"] = schema["enum"][0] if "enum" in schema else False
        return schema

    def _of_value(self, field: Any) -> Node:
        if field.message_type:
            return self.reference(field.message_type)
        if not (enum := field.enum_type):
            return dict(_SCALARS[field.type])
        if enum.full_name == "google.protobuf.NullValue":
            return {"type": "null"}
        # Of a number's aliases, JSON uses one.
        names = (enum.values_by_number[value.number].name for value in enum.values)
        return {"type": "string", "enum": list(dict.fromkeys(names))}
