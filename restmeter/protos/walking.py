"""Changes the single values in a message's JSON, each by the field that holds it."""

from collections.abc import Callable
from typing import Any

from restmeter.protos.schemas import is_repeated, is_well_known, map_value, wrapped_field

# Is given the descriptors of a field and of its message type, one of which is None, and a value.
Change = Callable[[Any, Any, Any], Any]


def with_values_changed(kind: Any, value: Any, change: Change) -> Any:
    """A copy of the JSON of a message of this `kind`, without what `change` makes None of.

    A well-known type such as a Timestamp is one value. A key that names no field is left out.
    """
    if wrapped := wrapped_field(kind):
        return change(wrapped, None, value)
    if kind.full_name == "google.protobuf.Any" and isinstance(value, dict) and value:
        return _changed_any(kind, value, change)
    if is_well_known(kind):
        return change(None, kind, value)
    if not isinstance(value, dict):
        return None
    fields = kind.fields_by_name
    return _without_none(
        {
            name: _changed_field(fields[name], value[name], change)
            for name in value
            if name in fields
        }
    )


def _changed_any(kind: Any, value: dict[str, Any], change: Change) -> Any:
    try:
        inner = kind.file.pool.FindMessageTypeByName(str(value.get("@type")).rpartition("/")[2])
    except KeyError:
        return None
    if not is_well_known(inner):
        return {"@type": value["@type"]} | with_values_changed(inner, value, change)
    changed = with_values_changed(inner, value.get("value"), change)
    return None if changed is None else {"@type": value["@type"], "value": changed}


def _changed_field(field: Any, value: Any, change: Change) -> Any:
    def changed(field: Any, one: Any) -> Any:
        kind = field.message_type
        return with_values_changed(kind, one, change) if kind else change(field, None, one)

    if of_values := map_value(field):
        of_keys = field.message_type.fields_by_name["key"]
        pairs = value.items() if isinstance(value, dict) else ()
        entries = {change(of_keys, None, key): changed(of_values, one) for key, one in pairs}
        return _without_none({str(key): one for key, one in entries.items() if key is not None})
    if is_repeated(field):
        elements = (changed(field, one) for one in (value if isinstance(value, list) else ()))
        return [one for one in elements if one is not None]
    return changed(field, value)


def _without_none(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
