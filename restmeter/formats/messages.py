"""Takes a logged message apart: its query, headers and body."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from typing import Any
from urllib.parse import parse_qsl, unquote

from restmeter.formats.bodies import decode_body, decompress_body
from restmeter.proxy_addons.grpc_calls import is_grpc
from restmeter.proxy_addons.headers import cookie_pairs, header, header_fields

_MAX_DEPTH = 40  # later steps walk a body by recursion
_ID_NAME = re.compile(r"(?i:id|name|slug|key|code|login|handle)$")


def headers_by_name(raw: bytes | None) -> dict[str, str]:
    """A message's headers by their names in lower case. Repeated ones are joined."""
    fields: dict[str, str] = {}
    for raw_name, raw_value in header_fields(raw):
        name, value = _decode_utf8(raw_name).strip().lower(), _decode_utf8(raw_value)
        separator = "; " if name == "cookie" else ", "
        fields[name] = fields[name] + separator + value if name in fields else value
    return fields


def cookies(headers: dict[str, str]) -> dict[str, str]:
    """The cookies that a request sent, by name. `headers` is from `headers_by_name`."""
    return dict(cookie_pairs(headers.get("cookie", "")))


def query_fields(target: bytes) -> dict[str, Any]:
    """The query's values by name. A name that is repeated gets a list."""
    return _group_by_name(
        parse_qsl(_decode_utf8(target.partition(b"?")[2]), keep_blank_values=True)
    )


def parse_body(headers: bytes | None, body: bytes | None, decompressed: bool) -> Any:
    """A JSON value, the fields of a form, or else text. None if there is no body."""
    if not body:
        return None
    declared = header(headers, "content-type") or ""
    kind = declared.partition(";")[0].strip().lower()
    if kind == "multipart/form-data":
        plain = body if decompressed else decompress_body(headers, body)
        if fields := _multipart_fields(declared, plain or body):
            return fields
    text = decode_body(headers, body, decompressed).text
    if kind == "application/x-www-form-urlencoded" and not text.startswith(("{", "[")):
        return _group_by_name(parse_qsl(text, keep_blank_values=True))
    if "json" in kind or is_grpc(headers) or (not kind and text.startswith(("{", "["))):
        with suppress(ValueError, RecursionError):
            value = json.loads(text, parse_constant=parse_finite, parse_float=parse_finite)
            if not _too_deep(value):
                return value
    return text


def parse_response(
    headers: bytes | None, body: bytes | None, decompressed: bool = False
) -> dict[str, Any]:
    """A response as `header` and `body`."""
    return {"header": headers_by_name(headers), "body": parse_body(headers, body, decompressed)}


def location_id(location: str) -> str:
    """The last segment of a Location header's path."""
    return unquote(re.split("[?#]", location)[0].rstrip("/").rpartition("/")[2])


def _multipart_fields(content_type: str, body: bytes) -> dict[str, Any]:
    head = f"Content-Type: {re.sub(r'[^ -~]', '', content_type)}\r\n\r\n".encode()
    pairs = []
    with suppress(ValueError, IndexError, RecursionError):
        for part in message_from_bytes(head + body, policy=policy.compat32).walk():
            name = part.get_param("name", header="content-disposition")
            if isinstance(name, str) and isinstance(data := part.get_payload(decode=True), bytes):
                pairs.append((name, _decode_utf8(data)))
    return _group_by_name(pairs)


def _group_by_name(pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
    groups: dict[str, list[str]] = {}
    for name, value in pairs:
        groups.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in groups.items()}


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_MAX_DEPTH):
        holders = (
            v.values() if isinstance(v, dict) else v for v in level if type(v) in (dict, list)
        )
        if not (level := [inner for holder in holders for inner in holder]):
            return False
    return True


def parse_finite(text: str) -> float:
    """A number for `json.loads`. Raises ValueError for NaN and infinity, which JSON lacks."""
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _decode_utf8(raw: bytes) -> str:
    return raw.decode("utf-8", "replace")


def ids_in(value: Any, depth: int = 3) -> Iterator[str]:
    """The values of fields such as `id`, `userId` and `slug`, near the top of a document."""
    if depth and isinstance(value, list):
        for inner in value[:200]:
            yield from ids_in(inner, depth - 1)
    elif depth and isinstance(value, dict):
        for name, inner in value.items():
            if isinstance(inner, dict | list):
                yield from ids_in(inner, depth - 1)
            elif type(inner) in (str, int) and _ID_NAME.search(name):
                yield str(inner)
