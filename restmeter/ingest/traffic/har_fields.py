"""Headers and form fields in the shapes that writers of HARs give them, as the bytes once sent."""

import json
import re
from collections.abc import Iterator
from operator import itemgetter
from typing import Any
from urllib.parse import quote_plus

from restmeter.ingest.traffic.exchange import raw_headers, to_bytes
from restmeter.proxy_addons.headers import header, header_fields

_NAME_AND_VALUE = itemgetter("name", "value")
_BOUNDARY = re.compile(r'boundary\s*=\s*(?:"([^"]+)"|([^";\s]+))', re.IGNORECASE)
_HEADER_LINE = re.compile(r"(:?[^:]+):[ \t]*(.*)", re.DOTALL)
# As browsers write a field's name (WHATWG HTML, "multipart/form-data encoding algorithm").
_ESCAPES = str.maketrans({'"': "%22", "\r": "%0D", "\n": "%0A"})


def read_headers(headers: Any) -> bytes:
    """A message's `headers` as raw lines. Raises ValueError if their shape is unknown."""
    if (lines := _ordinary_lines(headers)) is not None:
        return lines
    try:  # the shape that the format prescribes
        pairs = [(each["name"], each["value"]) for each in headers]
        if all(type(value) is str for _, value in pairs):
            return raw_headers(pairs)
    except (TypeError, KeyError):
        pass
    if isinstance(headers, str):  # as on the wire, perhaps with the first line
        headers = [line for line in re.split(r"\r?\n", headers) if re.match(r":?[^:\s]+:", line)]
    if isinstance(headers, list) and all(isinstance(each, str) for each in headers):
        headers = _pairs_of_strings(headers)
    return raw_headers((name, value) for name, value, _ in _fields(headers))


def rebuild_form(headers: bytes, posted: Any, size: int | None) -> tuple[bytes, bytes]:
    """The headers and body of a form that was logged as `params`, given its logged size.

    The header says how the form was encoded, and `mimeType` fills in what it leaves open.
    """
    fields = list(_fields(posted["params"]))
    declared = header(headers, "content-type") or ""
    if not declared.lower().startswith("multipart/"):
        return headers, _url_encoded(fields, size)
    found = _BOUNDARY.search(f"{declared}; {posted.get('mimeType')}")
    boundary = (found[1] or found[2]) if found else "boundary"
    if not _BOUNDARY.search(declared):
        whole = f'{declared}; boundary="{boundary}"'
        headers = raw_headers(
            (name, whole if name.lower() == b"content-type" else value)
            for name, value in header_fields(headers)
        )
    parts = "".join(f"--{boundary}\r\n{_multipart_field(*field)}\r\n" for field in fields)
    return headers, to_bytes(f"{parts}--{boundary}--\r\n")


def as_text(value: Any) -> str:
    """A JSON value that stands where a string belongs. A null is empty."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _ordinary_lines(headers: Any) -> bytes | None:
    """The lines, joined at once. None if any header is odd, or is one of HTTP/2's own."""
    try:
        lines = "\r\n".join([*map(": ".join, map(_NAME_AND_VALUE, headers)), ""]).encode()
    except (TypeError, KeyError, UnicodeEncodeError):
        return None
    has_breaks = not lines.count(b"\n") == lines.count(b"\r") == len(headers)
    return None if has_breaks or lines.startswith(b":") or b"\n:" in lines else lines


def _pairs_of_strings(texts: list[str]) -> list[Any]:
    """Pairs from `Name: value` strings, or from names and values in turn, as Node lists them."""
    lines = [_HEADER_LINE.fullmatch(text) for text in texts if text]
    if all(lines):
        return [list(line.groups()) for line in lines if line]
    if len(texts) % 2:
        raise ValueError(f"the headers {texts!r:.80} are not names with values")
    return [texts[at : at + 2] for at in range(0, len(texts), 2)]


def _fields(listed: Any) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each name, its value, and what else is said of it. A list of values repeats the name."""
    if isinstance(listed, dict):
        listed = [listed] if listed.keys() == {"name", "value"} else list(listed.items())
    for item in listed or ():
        more = {key.lower(): v for key, v in item.items()} if isinstance(item, dict) else {}
        if "name" in more or "value" in more:
            pairs = [(more.get("name", more.get("key")), more.get("value", more.get("values")))]
        elif isinstance(item, dict):
            pairs, more = list(item.items()), {}
        elif isinstance(item, list | tuple) and item:
            pairs = [(item[0], item[1] if len(item) == 2 else list(item[1:]) or None)]
        elif isinstance(item, str) and (line := _HEADER_LINE.fullmatch(item)):
            pairs = [(line[1], line[2])]
        elif item:
            raise ValueError(f"{item!r:.80} is not a name with a value")
        else:
            continue
        for name, values in pairs:
            for value in values if isinstance(values, list) else [values]:
                if name is not None:
                    yield as_text(name), as_text(value), more


def _url_encoded(fields: list[tuple[str, str, dict[str, Any]]], size: int | None) -> bytes:
    """Chrome's fields are still encoded and others' are not. Only the size tells which."""
    pairs = [(to_bytes(name), to_bytes(value)) for name, value, _ in fields]
    as_logged = b"&".join(b"%s=%s" % pair for pair in pairs)
    if len(as_logged) == size and b" " not in as_logged:
        return as_logged
    return "&".join(f"{quote_plus(name)}={quote_plus(value)}" for name, value in pairs).encode()


def _multipart_field(name: str, value: str, more: dict[str, Any]) -> str:
    head = f'Content-Disposition: form-data; name="{name.translate(_ESCAPES)}"'
    if file := as_text(more.get("filename")):
        head += f'; filename="{file.translate(_ESCAPES)}"'
    if kind := as_text(more.get("contenttype")):
        head += f"\r\nContent-Type: {' '.join(kind.splitlines())}"
    return f"{head}\r\n\r\n{value}"
