"""Reads mitmproxy's flow files of any version: a row of tnetstrings, one for each flow.

mitmproxy's own reader is slow to import, and refuses the files of a later mitmproxy.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from restmeter.formats.files import open_binary
from restmeter.ingest.facts import Note
from restmeter.ingest.traffic.exchange import (
    MALFORMED,
    MAX_ENTRY_BYTES,
    Exchange,
    Message,
    describe_malformed,
    raw_headers,
    status_of,
)
from restmeter.proxy_addons.headers import header

_START = re.compile(r"\d{2,12}:\d{1,2}:[a-z_]+[;,]\d+:")
_SCALARS: dict[bytes, Callable[[bytes], Any]] = {
    b",": bytes,
    b";": bytes,  # text; whether a field is text or bytes changed between versions
    b"#": int,
    b"^": float,
    b"!": lambda data: data == b"true",
    b"~": lambda _: None,
}
# In these modes the proxy is told an address, and only the request knows the name.
_BY_ADDRESS = (b"transparent", b"wireguard", b"local", b"socks5", b"tun")


def looks_like(head: str) -> bool:
    """Whether a file that starts with this text is a flow file."""
    return bool(_START.match(head))


def read(path: Path, notes: list[Note]) -> Iterator[Exchange]:
    """Yield a file's HTTP exchanges up to the first damage, which gets a note."""
    number = 0
    with open_binary(path) as file:
        try:
            while record := _read_tnetstring(file):
                if exchange := _to_exchange(_parse_tnetstring(*record)):
                    yield exchange
                number += 1
        except MALFORMED as error:
            message = f"{path} is damaged after {number:,} whole flows, which were read"
            notes.append(Note("damaged-log", f"{message}: {describe_malformed(error):.200}."))


def _read_tnetstring(file: BinaryIO) -> tuple[bytes, bytes] | None:
    """The next tnetstring's data and type mark, or None at the end of the file."""
    digits = b""
    while (byte := file.read(1)).isdigit() and len(digits) < 12:
        digits += byte
    if not digits and not byte:
        return None
    if byte and (byte != b":" or not digits):
        raise ValueError("what follows is no flow")
    if int(digits) > MAX_ENTRY_BYTES:
        raise ValueError(f"the next one passes the limit of {MAX_ENTRY_BYTES >> 20} MiB")
    data, kind = file.read(int(digits)), file.read(1)
    if not kind:
        raise ValueError("the next one is cut short")
    return data, kind


def _parse_tnetstring(data: bytes, kind: bytes) -> Any:
    if kind in _SCALARS:
        return _SCALARS[kind](data)
    items, at = [], 0
    while at < len(data):
        start = data.index(b":", at) + 1
        end = start + abs(int(data[at : start - 1]))
        items.append(_parse_tnetstring(data[start:end], data[end : end + 1]))
        at = end + 1
    if kind == b"]":
        return items
    if kind == b"}":
        return dict(zip(map(bytes.decode, items[::2]), items[1::2], strict=True))
    raise ValueError("what follows is no flow")


def _to_exchange(flow: Any) -> Exchange | None:
    if flow.get("type", b"http") != b"http":
        return None  # TCP, UDP, DNS or WebSocket messages
    request, response = flow["request"], flow.get("response")
    method, target = request["method"], request["path"] or b""
    if not isinstance(method, bytes) or not isinstance(target, bytes):
        raise ValueError("the next one has no request line")
    if method == b"CONNECT" and not target:
        return None
    sent = _to_message(request, request.get("authority"))
    exchange = Exchange(method, target, _target_host(flow, sent), sent, _start_time(request))
    if response:
        exchange.status = status_of(response.get("status_code", response.get("code")))
        exchange.response, exchange.responded_at = _to_message(response), _start_time(response)
    if error := flow.get("error"):
        exchange.failure = error["msg"].decode(errors="replace")
    return exchange


def _to_message(state: Any, authority: bytes | None = None) -> Message:
    pairs = [(b":authority", authority)] if authority else []
    trailers = state.get("trailers") or ()
    body = state.get("content", state.get("body"))  # None if it was streamed
    return Message(
        raw_headers([*pairs, *state["headers"], *trailers]),
        body if isinstance(body, bytes) else None,
    )


def _start_time(state: Any) -> float | None:
    return float(state["timestamp_start"]) if state.get("timestamp_start") else None


def _target_host(flow: Any, sent: Message) -> str:
    mode = (flow.get("client_conn") or {}).get("proxy_mode") or flow.get("mode") or b""
    if mode.startswith(_BY_ADDRESS) and (named := header(sent.headers, "host")):
        return named
    name = (flow["request"]["host"] or b"").decode(errors="replace")
    return f"{f'[{name}]' if ':' in name else name}:{flow['request']['port']}"
