"""What gRPC adds to HTTP/2: a status in the trailers, and messages with a length before them.

A row holds a call's trailers as further lines of its response headers.
"""

from __future__ import annotations

import re
import string
import struct
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from .headers import header_values
from .journal import Row

CONTENT_TYPE = "application/grpc"
# The header of a call's request, and of its answer. gRPC-Web is not: its status is in the body.
GRPC_HEADERS = r"(?im)^content-type[ \t]*:[ \t]*application/grpc(?:[+;\s]|$)"
# Every gRPC client sends this. A REST fuzzer that tries gRPC's content type does not.
TE_HEADER = r"(?im)^te[ \t]*:[ \t]*trailers"
# Each code's name and HTTP status, as google/rpc/code.proto gives them.
CODES = (
    ("OK", 200),
    ("CANCELLED", 499),
    ("UNKNOWN", 500),
    ("INVALID_ARGUMENT", 400),
    ("DEADLINE_EXCEEDED", 504),
    ("NOT_FOUND", 404),
    ("ALREADY_EXISTS", 409),
    ("PERMISSION_DENIED", 403),
    ("RESOURCE_EXHAUSTED", 429),
    ("FAILED_PRECONDITION", 400),
    ("ABORTED", 409),
    ("OUT_OF_RANGE", 400),
    ("UNIMPLEMENTED", 501),
    ("INTERNAL", 500),
    ("UNAVAILABLE", 503),
    ("DATA_LOSS", 500),
    ("UNAUTHENTICATED", 401),
)
UNKNOWN, UNIMPLEMENTED, UNAUTHENTICATED = 2, 12, 16
GIVEN_UP = (1, 4)  # CANCELLED and DEADLINE_EXCEEDED, by which a server ends a call that was left
MESSAGE_CODINGS = ("gzip", "deflate", "zstd")  # the values of `grpc-encoding` that are unpacked
REFLECTION_PATH = "/grpc.reflection."  # how the paths of that service start

_GRPC_HEADERS = re.compile(GRPC_HEADERS.encode())
_TE_HEADER = re.compile(TE_HEADER.encode())
_UNQUOTED = " " + string.punctuation.replace("%", "")
_PREFIX = struct.Struct(">BI")  # whether the message is compressed, and its length
PREFIX_BYTES = _PREFIX.size


class Frame(NamedTuple):
    """One message as it was sent."""

    data: bytes
    is_compressed: bool
    is_whole: bool


def is_grpc(headers: bytes | None) -> bool:
    """Whether a request or a response has gRPC's content type."""
    return bool(headers and b"grpc" in headers.lower() and _GRPC_HEADERS.search(headers))


def is_grpc_request(headers: bytes | None) -> bool:
    """Whether a logged request is a gRPC call. A log does not say which HTTP it came in."""
    return is_grpc(headers) and bool(_TE_HEADER.search(headers or b""))


def quote_message(text: bytes) -> bytes:
    """A text as `grpc-message` has it."""
    return quote(text, safe=_UNQUOTED).encode()


def grpc_status(response_headers: bytes | None) -> int | None:
    """The code that the API sent. Like clients, this takes one that is no number as UNKNOWN."""
    if not (sent := header_values(response_headers, "grpc-status")):
        return None
    return int(sent[-1]) if re.fullmatch("[0-9]{1,9}", sent[-1]) else UNKNOWN


def code_name(code: int) -> str:
    return CODES[code if code < len(CODES) else UNKNOWN][0]


def http_status(code: int, path: bytes) -> int:
    """Clients try by themselves whether reflection and health checks exist. A no is no fault."""
    if code == UNIMPLEMENTED and path.startswith((REFLECTION_PATH.encode(), b"/grpc.health.")):
        return 404
    return CODES[code if code < len(CODES) else UNKNOWN][1]


def call_status(row: Row, *, was_left: bool) -> int | None:
    """The status that counts for a call whose row has the HTTP one.

    Every gRPC answer begins with 200. Without a code, that counts only for a stream that gave a
    message and `was_left` by its client or the recorder, as a watch is.
    """
    if (code := grpc_status(row.response_headers)) is not None:
        return http_status(code, row.path or b"")
    if row.status != 200:
        return row.status
    start = (row.response_body or b"")[: _PREFIX.size].ljust(_PREFIX.size, b"\0")
    has_message = (row.response_size or 0) >= _PREFIX.size + _PREFIX.unpack(start)[1]
    return 200 if was_left and has_message else None


def frame(message: bytes) -> bytes:
    """A message as it is sent, uncompressed."""
    return _PREFIX.pack(0, len(message)) + message


def frames(body: bytes) -> Iterator[Frame]:
    """The messages of one side of a call. Only the last can be cut."""
    at = 0
    while at + _PREFIX.size <= len(body):
        flag, length = _PREFIX.unpack_from(body, at)
        data = body[at + _PREFIX.size : at + _PREFIX.size + length]
        yield Frame(data, bool(flag), len(data) == length)
        at += _PREFIX.size + length
    if at < len(body):
        yield Frame(b"", is_compressed=False, is_whole=False)
