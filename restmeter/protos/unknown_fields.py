"""Finds what a parsed message holds that its descriptor does not describe."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet

from restmeter.protos.schemas import is_repeated, map_value


def discard_unknown_fields(message: Any) -> str | None:
    """Take them out, and name the first, such as `field 7 of shop.v1.Item`."""
    logged = message.SerializePartialToString()
    message.DiscardUnknownFields()
    if len(message.SerializePartialToString()) == len(logged):  # far quicker than a search
        return None
    return next(_unknown_in(type(message).FromString(logged)), message.DESCRIPTOR.full_name)


def _unknown_in(message: Any) -> Iterator[str]:
    if len(unknown := UnknownFieldSet(message)):
        yield f"field {unknown[0].field_number} of {message.DESCRIPTOR.full_name}"
    for field, value in message.ListFields():
        if of_map := map_value(field):
            inner = value.values() if of_map.message_type else ()
        else:
            inner = () if not field.message_type else value if is_repeated(field) else [value]
        for each in inner:
            yield from _unknown_in(each)
