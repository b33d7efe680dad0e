"""Turns one entry of a HAR into an exchange."""

import math
from base64 import b64decode
from contextlib import suppress
from typing import Any

from restmeter.ingest.traffic.exchange import (
    Exchange,
    Message,
    epoch_seconds,
    is_http,
    raw_headers,
    split_url,
    status_of,
)
from restmeter.ingest.traffic.har_bodies import read_body
from restmeter.ingest.traffic.har_fields import read_headers, rebuild_form
from restmeter.ingest.traffic.har_files import BodyReader, MissingBody
from restmeter.proxy_addons.headers import header

# The comments by which restmeter's own export marks the numbers that HAR made it fill in.
UNKNOWN_TIME, UNKNOWN_DURATION = "The time is unknown.", "The duration is unknown."
_PHASES_BEFORE_ANSWER = ("blocked", "dns", "connect", "send", "wait")


def to_exchange(entry: Any, read_file: BodyReader) -> tuple[Exchange | None, str | None]:
    """The entry's exchange, if it is one of HTTP, and why a body of it cannot be had.

    Raises one of `exchange.MALFORMED`.
    """
    request, response = entry["request"], entry.get("response") or {}
    method, url = request["method"].encode(errors="replace"), request["url"]
    host, target = split_url(url)
    if not is_http(url) or (method == b"CONNECT" and target == b"/"):
        return None, None
    sent, lack = _request_message(request, read_file)
    exchange = Exchange(method, target, host, sent)
    unknown = entry.get("comment")
    if unknown != UNKNOWN_TIME:
        exchange.started_at = epoch_seconds(entry.get("startedDateTime"))
    exchange.status = status_of(response.get("status"))
    failure = response.get("_error") or response.get("_failureText") or entry.get("_error")
    exchange.failure = str(failure) if failure else None
    content = _body_holder(response.get("content"))
    if exchange.status:
        bodiless = method == b"HEAD" or exchange.status in (204, 304)
        exchange.response, cause = _response_message(response, content, read_file, bodiless)
        lack = cause or lack
        latency = None if unknown == UNKNOWN_DURATION else _latency_ms(entry)
        if exchange.started_at is not None and latency is not None:
            exchange.responded_at = exchange.started_at + latency / 1000
    # mitmproxy keeps what it could not decompress, and says that compression saved nothing.
    size = len(exchange.response.body or b"")
    exchange.finish_decompressing(
        response_is_raw=content.get("compression") == 0 and response.get("bodySize") == size
    )
    return exchange, lack


def _request_message(request: Any, read_file: BodyReader) -> tuple[Message, str | None]:
    headers, size = read_headers(request.get("headers")), _size(request.get("bodySize"))
    # HTTP Toolkit puts a body that is no text under `_content`.
    posted = _body_holder(request.get("postData")) or _object(request.get("_content"))
    body, lack = None, None
    try:
        body = read_body(posted, headers, size, read_file) if posted else None
    except MissingBody as error:
        lack = f"the request's body is missing: {error}"
    kind = (body or posted.get("params")) and posted.get("mimeType")
    if kind and not header(headers, "content-type"):
        headers += raw_headers([("Content-Type", kind)])
    if body is not None:
        # Schemathesis' --report-preserve-bytes writes base64 and does not say so.
        if size and len(body) == 4 * math.ceil(size / 3) != size:
            with suppress(ValueError):
                body = plain if len(plain := b64decode(body, validate=True)) == size else body
        return Message(headers, body), None
    size = size or _size(header(headers, "content-length")) or size
    if posted.get("params"):
        return Message(*rebuild_form(headers, posted, size)), None
    if size or lack or (posted.get("text") is None and posted.get("mimeType")):
        return Message(headers, None, size), lack
    return Message(headers, b""), None


def _response_message(
    response: Any, content: Any, read_file: BodyReader, bodiless: bool
) -> tuple[Message, str | None]:
    headers, size = read_headers(response.get("headers")), _size(content.get("size"))
    try:
        body = read_body(content, headers, size, read_file)
    except MissingBody as error:
        return Message(headers, None, size or None), f"the response's body is missing: {error}"
    if body is None:
        length = _size(header(headers, "content-length"))
        if bodiless or not (size or length):
            if size == 0 or content.get("text") == "":
                return Message(headers, b"", size), None
            if bodiless or length == 0:
                return Message(headers, None, size), None
        return Message(headers, None, size or None), "the writer left the response's body out"
    kind = str(content.get("mimeType"))  # encoded bytes are still in their own character set
    if content.get("encoding") and "charset" in kind and not header(headers, "content-type"):
        headers += raw_headers([("Content-Type", kind)])
    if size is not None:  # mitmproxy gives the size before decompressing
        wire = size == response.get("bodySize")
        size += int(content.get("compression") or 0) if wire else 0
    truncated = "truncated" in str(content.get("comment"))
    return Message(headers, body, _size(size) if truncated else None), None


def _body_holder(value: Any) -> dict[str, Any]:
    return {"text": value} if isinstance(value, str) else _object(value)


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _latency_ms(entry: Any) -> float | None:
    """The time until the response's headers came.

    Some writers know only the whole time, and put it under `receive`.
    """
    timings = _object(entry.get("timings"))
    if _known_amount(timings.get("wait")):
        return sum(filter(None, map(_known_amount, map(timings.get, _PHASES_BEFORE_ANSWER))))
    return _known_amount(entry.get("time"))


def _known_amount(value: Any) -> float | None:
    """A size or a time as a number, or None if it is unknown, which HAR writes as -1."""
    if value is None:
        return None
    try:
        amount = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return amount if 0 <= amount < 2.0**53 else None


def _size(value: Any) -> int | None:
    if type(value) is int and 0 <= value < 1 << 53:
        return value
    return None if (amount := _known_amount(value)) is None else int(amount)
