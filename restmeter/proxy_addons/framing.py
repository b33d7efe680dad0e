"""Mends the head of an answer that bends HTTP's rules, so that its length has one reading.

The reading is that of RFC 9112, section 6.3, and where that gives up, curl's.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from .headers import TOKEN, parse_line, split_lines

# An API that speaks only HTTP/2 begins with its SETTINGS, or with a GOAWAY, whatever it is sent.
HTTP2_FRAME = re.compile(rb"(?s)\0..[\x04\x07]\0{5}")

_STATUS = re.compile(rb"(?i)HTTP/(\d(?:\.\d)?)[ \t]+(\d{3})(?!\d)[ \t]*(.*?)\r?\n")
_WELL_FORMED = re.compile(rb"HTTP/1\.[01] \d{3} [^\n]*\n(?:%s:[^\n]*\n)*" % TOKEN.pattern)
_FRAMING = re.compile(rb"\n(content-length|transfer-encoding):([^\r\n]*)")
_PLAIN_LENGTH = re.compile(rb" ?(?:0|[1-9]\d{0,17})")
_LENGTH = re.compile(rb"\+?0*(\d{1,18})")
_COMPRESSIONS = (b"gzip", b"deflate", b"compress")


class Mended(NamedTuple):
    """An answer's head as it is passed on, and what must be known of the original."""

    head: bytes  # the status line and headers, without the empty line
    sent_headers: bytes
    in_doubt: bool  # whether more bytes of this answer may follow what is read as its end


def mend(head: bytes) -> Mended | None:
    """`head` ends with its last header's line. None if it needs no mending, or is not HTTP."""
    if _is_ordinary(head) or not (status := _STATUS.match(head)):
        return None
    sent = head[status.end() :]
    fields = [
        (name.strip(b" \t"), value)
        for name, value in map(parse_line, split_lines(sent))
        if name.strip() and value is not None
    ]
    lengths, codings = _listed(fields, b"content-length"), _listed(fields, b"transfer-encoding")
    framing, in_doubt = _choose_framing(int(status[2]), lengths, codings)
    others = [f for f in fields if f[0].lower() not in (b"content-length", b"transfer-encoding")]
    # Some clients stop reading headers at a name that they do not like.
    ordered = sorted([*others, *framing], key=lambda field: not TOKEN.fullmatch(field[0]))
    version = b"1.0" if status[1] == b"1.0" else b"1.1"
    lines = [b"HTTP/%s %s %s" % (version, status[2], status[3]), *map(b": ".join, ordered)]
    return Mended(b"\r\n".join(lines) + b"\r\n", re.sub(rb"\r?\n", b"\r\n", sent), in_doubt)


def _is_ordinary(head: bytes) -> bool:
    if not _WELL_FORMED.fullmatch(head):
        return False
    framing, status = _FRAMING.findall(head.lower()), int(head[9:12])
    if len(framing) != 1:
        return not framing
    ((name, value),) = framing
    if name == b"transfer-encoding":
        return value == b" chunked" and _may_have_body(status)
    return bool(_PLAIN_LENGTH.fullmatch(value)) and (status != 204 or not int(value))


def _listed(fields: list[tuple[bytes, bytes]], wanted: bytes) -> list[bytes]:
    """The items of a header that may be repeated, or list several between commas."""
    text = b",".join(value for name, value in fields if name.lower() == wanted)
    return [item for item in map(bytes.strip, text.lower().split(b",")) if item]


def _choose_framing(
    status: int, lengths: list[bytes], codings: list[bytes]
) -> tuple[list[tuple[bytes, bytes]], bool]:
    """The one header that frames the body, if any, and whether the API may have meant otherwise."""
    numbers = [found[1] for found in map(_LENGTH.fullmatch, lengths) if found]
    length = [(b"Content-Length", numbers[-1])] if numbers else []
    compression = [coding for coding in codings if coding in _COMPRESSIONS][:1]
    if not _may_have_body(status):
        announces_body = bool(codings) or (status != 304 and any(map(int, numbers)))
        return (length if status == 304 else []), announces_body
    if b"chunked" in codings:
        return [(b"Transfer-Encoding", b", ".join([*compression, b"chunked"]))], bool(lengths)
    if length:
        return length, bool(compression) or len(numbers) < len(lengths) or len(set(numbers)) > 1
    return [*((b"Transfer-Encoding", name) for name in compression)], False  # ends at the close


def _may_have_body(status: int) -> bool:
    return status >= 200 and status not in (204, 304)
