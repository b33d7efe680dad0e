"""Reads and writes protobuf's fields by their numbers, since an API's image may lack protobuf."""

from __future__ import annotations

from collections.abc import Iterable, Iterator


def values_at(messages: Iterable[bytes], *numbers: int) -> list[bytes]:
    """The values of a field of the messages, or of a field within that one, and so on."""
    for wanted in numbers:
        messages = [
            v for each in messages for number, v, _ in read_fields(each) if number == wanted
        ]
    return list(messages)


def read_fields(message: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each field's number, its value if that has a length, and all its bytes.

    Raises IndexError for what is no message.
    """
    at = 0
    while (start := at) < len(message):
        tag, at = _read_varint(message, at)
        length = {1: 8, 5: 4}.get(tag & 7, 0)
        if tag & 7 in (0, 2):
            number, at = _read_varint(message, at)
            length = number if tag & 7 else 0
        at += length
        yield tag >> 3, message[at - length : at], message[start:at]


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        if shift > 63:
            raise IndexError(at)
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number, at


def write_field(number: int, value: bytes) -> bytes:
    encoded, length = bytearray([number << 3 | 2]), len(value)
    while length > 127:
        encoded.append(length & 127 | 128)
        length >>= 7
    return bytes([*encoded, length]) + value
