"""Takes out of a gRPC call's error what it quotes of a request that could not be decoded."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote_to_bytes

from ..codings import MAX_SEARCHED, salvage
from ..grpc_calls import MESSAGE_CODINGS, frames, quote_message
from ..headers import header
from ..journal import Row
from ..wire_fields import read_fields
from .text import MASK

_MESSAGE = re.compile(rb"(?im)^(grpc-message: *)([^\r\n]+)")
_LONG_WORD = re.compile(rb"[\w\x80-\xff]{8,}")
_SHORTEST, _DEEPEST = 3, 20


def without_quoted_values(row: Row) -> Row:
    """Without their names, any of the request's values may be a secret.

    A whole value is masked, and so is a long word within one. A shorter word would hit the error's
    own wording by chance, and turn one fault into many.
    """

    def masked(line: re.Match[bytes]) -> bytes:
        if (values := _sent_values(row)) is None:
            return line[1] + MASK.encode()
        said = unquote_to_bytes(line[2])
        for value in sorted((each for each in values if each in said), key=len, reverse=True):
            said = re.sub(rb"(?<!\w)%s(?!\w)" % re.escape(value), MASK.encode(), said)
        return line[1] + quote_message(said)

    headers = row.response_headers
    return row._replace(response_headers=headers and _MESSAGE.sub(masked, headers))


def _sent_values(row: Row) -> set[bytes] | None:
    """None if not all of the request can be read."""
    body, coding = row.request_body or b"", header(row.request_headers, "grpc-encoding")
    values: set[bytes] = set()
    for data, is_compressed, is_whole in frames(body):
        if is_compressed and coding in MESSAGE_CODINGS:
            data = salvage(data, coding, MAX_SEARCHED)
        elif is_compressed:
            return None
        if not is_whole or len(data) > MAX_SEARCHED:
            return None
        values.update(_values_in(data))
    return values if len(body) >= (row.request_size or 0) else None


def _values_in(data: bytes, depth: int = 0) -> Iterator[bytes]:
    """Nothing tells a text from a nested message, so each is taken for both."""
    yield from _LONG_WORD.findall(data)
    with suppress(IndexError):
        for _, value, _ in read_fields(data) if depth < _DEEPEST else ():
            if len(value) >= _SHORTEST:
                yield value
                yield from _values_in(value, depth + 1)
