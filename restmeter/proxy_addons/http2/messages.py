"""Turns HTTP/2's lists of headers into mitmproxy's messages, and back."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable

from mitmproxy import http

from ..grpc_calls import CONTENT_TYPE, quote_message
from ..headers import TOKEN, header_lines, on_one_line
from .stream import Fields

_NEEDED = (b":method", b":scheme", b":path")
_ONLY_HTTP1 = {b"connection", b"keep-alive", b"proxy-connection", b"transfer-encoding", b"upgrade"}


class MalformedError(Exception):
    """Why a list of headers is no request, or no answer."""


def read_request(fields: Fields, scheme: str, host: str, port: int) -> http.Request:
    """The request, addressed to the API."""
    pseudo, headers = _split(fields)
    if missing := [name for name in _NEEDED if not pseudo.get(name)]:
        raise MalformedError(f"the request has no {missing[0].decode()}")
    if len(pseudo) + len(headers) < len(fields) or pseudo.keys() - {*_NEEDED, b":authority"}:
        raise MalformedError("the request has a repeated or unknown pseudo-header")
    if any(on_one_line(value) != value for _, value in fields):
        raise MalformedError("a header of the request holds a line break or a NUL")
    for name, _ in headers:
        if not TOKEN.fullmatch(name) or name != name.lower() or name in _ONLY_HTTP1:
            raise MalformedError(f"HTTP/2 does not allow the header {name!r} there")
    return http.Request(
        host=host,
        port=port,
        method=pseudo[b":method"],
        scheme=scheme.encode(),
        authority=pseudo.get(b":authority", b""),
        path=pseudo[b":path"],
        http_version=b"HTTP/2.0",
        headers=http.Headers(headers),
        content=None,
        trailers=None,
        timestamp_start=time.time(),
        timestamp_end=None,
    )


def read_response(fields: Fields) -> http.Response:
    pseudo, headers = _split(fields)
    if not re.fullmatch(rb"\d{3}", status := pseudo.get(b":status", b"")):
        raise MalformedError("the response has no valid status code")
    return http.Response(
        b"HTTP/2.0", int(status), b"", read_headers(headers), None, None, time.time(), None
    )


def read_headers(fields: Fields) -> http.Headers:
    return http.Headers([(on_one_line(name), on_one_line(value)) for name, value in fields])


def request_fields(request: http.Request) -> Fields:
    data = request.data
    pseudo = [(b":method", data.method), (b":scheme", data.scheme), (b":path", data.path)]
    if data.authority:
        pseudo.append((b":authority", data.authority))
    return pseudo + header_fields(data.headers)


def response_fields(response: http.Response) -> Fields:
    return [(b":status", b"%d" % response.status_code), *header_fields(response.headers)]


def header_fields(headers: http.Headers | None) -> Fields:
    """As HTTP/2 wants them, also where they come from an addon or over HTTP/1."""
    lowered = [(name.lower(), value) for name, value in headers.fields] if headers else []
    return [field for field in lowered if field[0] not in _ONLY_HTTP1]


def failed_call_fields(code: int, reason: str, *, has_begun: bool) -> Fields:
    """The trailers with which the proxy ends a call, or all of its answer."""
    head = [] if has_begun else [(b":status", b"200"), (b"content-type", CONTENT_TYPE.encode())]
    message = quote_message(f"restmeter: {reason}".encode(errors="replace"))
    return [*head, (b"grpc-status", b"%d" % code), (b"grpc-message", message)]


def as_http1_head(fields: Iterable[tuple[bytes, bytes]]) -> bytes:
    """A malformed request in the form in which the recorder takes those of HTTP/1."""
    headers = list(read_headers(list(fields)).fields)
    line = []
    for wanted in (b":method", b":path"):
        found = next((field for field in headers if field[0] == wanted), None)
        line.append(found[1] if found else b"")
        headers = [field for field in headers if field is not found]
    named = [(b"host" if n == b":authority" else n, v) for n, v in headers if n != b":scheme"]
    return b"%s %s HTTP/2\r\n%s\r\n" % (line[0].replace(b" ", b"%20"), line[1], header_lines(named))


def _split(fields: Fields) -> tuple[dict[bytes, bytes], Fields]:
    count = next((at for at, (name, _) in enumerate(fields) if name[:1] != b":"), len(fields))
    return dict(fields[:count]), fields[count:]
