"""Reads HTTP Archives, as browsers, API clients, proxies and Schemathesis write them."""

import binascii
import math
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus

from restmeter.errors import RestmeterError
from restmeter.formats.files import open_text
from restmeter.ingest.facts import Note
from restmeter.ingest.traffic.exchange import (
    MALFORMED,
    Exchange,
    Message,
    body_bytes,
    describe_malformed,
    epoch_seconds,
    is_http,
    raw_headers,
    split_url,
    status_of,
    to_bytes,
)
from restmeter.ingest.traffic.json_stream import JsonStream
from restmeter.proxy_addons.headers import header

_START = re.compile(
    r'\s*\{\s*(?:"[^"]*"\s*:\s*[^,{\[]*,\s*)*"log"\s*:\s*\{\s*'
    r'"(?:version|creator|browser|pages|entries|comment|_[^"]*)"'
)


def looks_like(head: str) -> bool:
    """Whether a file that starts with this text is a HAR."""
    return bool(_START.match(head))


def read(path: Path, notes: list[Note]) -> Iterator[Exchange]:
    """Yield a HAR's HTTP exchanges. A file that is cut short gets a note."""
    number = 0
    with open_text(path) as file:
        stream = JsonStream(path, file)
        try:
            for number, entry in enumerate(_entries(path, stream), 1):
                try:
                    exchange = _to_exchange(entry)
                except MALFORMED as error:
                    raise stream.error(
                        f"entry {number:,} is unreadable: {describe_malformed(error)}"
                    ) from None
                if exchange:
                    yield exchange
        except EOFError:
            message = f"{path} is cut short; its {number:,} whole entries were read."
            notes.append(Note("damaged-log", message))


def _entries(path: Path, stream: JsonStream) -> Iterator[Any]:
    has_entries = False
    while stream.peek():  # `cat` joins several archives
        for outer in stream.keys():  # noqa: SIM118
            if outer != "log":
                stream.value()
                continue
            for key in stream.keys():  # noqa: SIM118
                if key == "entries":
                    has_entries = True
                    yield from stream.items()
                else:
                    stream.value()
    if not has_entries:
        raise RestmeterError(f"{path} starts like a HAR, but has no `entries`. Export it again.")


def _to_exchange(entry: Any) -> Exchange | None:
    request, response = entry["request"], entry.get("response") or {}
    method, url = request["method"].encode(errors="replace"), request["url"]
    host, target = split_url(url)
    if not is_http(url) or (method == b"CONNECT" and target == b"/"):
        return None
    exchange = Exchange(method, target, host, _request_message(request))
    exchange.started_at = epoch_seconds(entry.get("startedDateTime"))
    exchange.status = status_of(response.get("status"))
    failure = response.get("_error") or response.get("_failureText") or entry.get("_error")
    exchange.failure = str(failure) if failure else None
    content = response.get("content") or {}
    if exchange.status:
        exchange.response = _response_message(response, content)
        if exchange.started_at is not None and (latency := _latency_ms(entry)) is not None:
            exchange.responded_at = exchange.started_at + latency / 1000
    # mitmproxy keeps what it could not decompress, and says that compression saved nothing.
    size = len(exchange.response.body or b"")
    exchange.finish_decompressing(
        response_is_raw=content.get("compression") == 0 and response.get("bodySize") == size
    )
    return exchange


def _request_message(request: Any) -> Message:
    headers, size = _headers(request), _size(request.get("bodySize"))
    posted = request.get("postData") or {}
    kind = (posted.get("text") or posted.get("params")) and posted.get("mimeType")
    if kind and not header(headers, "content-type"):
        headers += raw_headers([("Content-Type", kind)])
    if text := posted.get("text"):
        body = _decode_body(posted, size)
        # Schemathesis' --report-preserve-bytes writes base64 and does not say so.
        if size and len(text) == 4 * math.ceil(size / 3) != size:
            with suppress(ValueError):
                body = plain if len(plain := b64decode(text, validate=True)) == size else body
        return Message(headers, body)
    if params := posted.get("params"):
        return Message(headers, _encode_form(params, posted.get("mimeType") or ""))
    if size or (text is None and posted.get("mimeType")):
        return Message(headers, None, size)
    return Message(headers, b"")


def _response_message(response: Any, content: Any) -> Message:
    headers, size = _headers(response), _size(content.get("size"))
    if not content.get("text"):
        return Message(headers, b"" if size == 0 or content.get("text") == "" else None, size)
    if size is not None:  # mitmproxy gives the size before decompressing
        wire = size == response.get("bodySize")
        size += int(content.get("compression") or 0) if wire else 0
    truncated = "truncated" in str(content.get("comment"))
    return Message(headers, _decode_body(content, size), size if truncated else None)


def _headers(message: Any) -> bytes:
    return raw_headers((h["name"], h.get("value")) for h in message.get("headers") or ())


def _decode_body(holder: Any, size: int | None) -> bytes:
    if str(holder.get("encoding")).lower() == "base64":
        text = holder["text"]
        # Some writers mark plain text as base64, and some leave out the padding.
        with suppress(binascii.Error, UnicodeError):
            digits = b"".join(text.encode("ascii").split()).rstrip(b"=")
            return b64decode(digits + b"=" * (-len(digits) % 4), b"-_", validate=True)
    return body_bytes(holder["text"], size)


def _encode_form(params: Any, mime_type: str) -> bytes:
    if not mime_type.lower().startswith("multipart/"):
        pairs = ((to_bytes(p["name"]), to_bytes(p.get("value") or "")) for p in params)
        return "&".join(f"{quote_plus(name)}={quote_plus(value)}" for name, value in pairs).encode()
    found = re.search(r'boundary="?([^";]+)', mime_type)
    boundary, text = f"--{found[1] if found else 'boundary'}", ""
    for param in params:
        text += f'{boundary}\r\nContent-Disposition: form-data; name="{param["name"]}"'
        text += f'; filename="{param["fileName"]}"' if param.get("fileName") else ""
        text += f"\r\nContent-Type: {param['contentType']}" if param.get("contentType") else ""
        text += f"\r\n\r\n{param.get('value') or ''}\r\n"
    return to_bytes(f"{text}{boundary}--\r\n")


def _latency_ms(entry: Any) -> float | None:
    """The time until the response's headers came.

    Some writers know only the whole time, and put it under `receive`.
    """
    timings = entry.get("timings") or {}
    if _known_amount(timings.get("wait")):
        phases = ("blocked", "dns", "connect", "send", "wait")
        return sum(_known_amount(timings.get(phase)) or 0 for phase in phases)
    return _known_amount(entry.get("time"))


def _known_amount(value: Any) -> float | None:
    """A size or a time as a number, or None if it is unknown, which HAR writes as -1."""
    with suppress(TypeError, ValueError):
        return float(value) if 0 <= float(value) < 2**53 else None
    return None


def _size(value: Any) -> int | None:
    return None if (amount := _known_amount(value)) is None else int(amount)
