"""The bytes of a body in a HAR, wherever its writer put it and however it encoded it."""

import codecs
import json
import quopri
import re
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from restmeter.ingest.traffic.exchange import body_bytes, to_bytes
from restmeter.ingest.traffic.har_fields import as_text
from restmeter.ingest.traffic.har_files import NAME_KEYS, BodyReader, MissingBody
from restmeter.proxy_addons.codings import undo_codings
from restmeter.proxy_addons.headers import header

_PLAIN = ("none", "identity", "text", "plain", "string", "raw", "json")
_CODINGS = ("gzip", "deflate", "br", "zstd")
_HEX_CHUNKS = re.compile(r'\["[0-9a-f]{8,}+"(?:,"[0-9a-f]*+")*+\]')
_READABLE = re.compile(
    r'^\s*[{[]\s*["{]|^\s*<[!?a-zA-Z]|[a-z]{2} [a-z]{2}'
)  # JSON, markup or words
_BASE64_DIGITS = re.compile(r"[\w+/=-]{64,}", re.ASCII)


def read_body(holder: Any, headers: bytes, size: int | None, read_file: BodyReader) -> bytes | None:
    """The body in a `content` or `postData` object, or None if it has neither text nor file.

    Raises MissingBody if it has one that cannot be read.
    """
    text = as_text(holder.get("text"))
    for key in NAME_KEYS:
        # Beside a text, `_sha1` may be a mere checksum.
        if (name := holder.get(key)) and isinstance(name, str):
            try:
                return _unpacked(headers, read_file(name))
            except MissingBody:
                if not text:
                    raise
    if not text:
        return None
    encoding = holder.get("encoding") or holder.get("_encoding")
    if holder.get("_isBinary") is True or (
        not encoding and _HEX_CHUNKS.fullmatch(text) and header(headers, "content-encoding")
    ):
        return _decode_hex_of_polly(text, headers)
    if not isinstance(encoding, str):
        return body_bytes(text, size)
    return _unpacked(headers, _decode(text, encoding.strip().lower(), size))


def _decode(text: str, encoding: str, size: int | None) -> bytes:
    try:
        if encoding in ("base64", "base64url"):
            return _join_chunks(text, _from_base64)
        if encoding in ("hex", "base16"):
            return _join_chunks(text, bytes.fromhex)
        if encoding == "binary":  # Node's name for one character a byte
            return text.encode("latin-1")
        if encoding == "quoted-printable":
            return quopri.decodestring(to_bytes(text))
        if encoding in _CODINGS:
            return undo_codings(b"Content-Encoding: " + encoding.encode(), _from_base64(text))
    except ValueError:
        # Some writers mark plain text as encoded.
        if _BASE64_DIGITS.fullmatch(text):
            raise MissingBody(f"its {encoding} is damaged or cut short") from None
        return body_bytes(text, size)
    if encoding not in _PLAIN and not _is_charset(encoding) and not _READABLE.search(text):
        raise MissingBody(f"its encoding {encoding!r:.40} is unknown")
    return body_bytes(text, size)


def _decode_hex_of_polly(text: str, headers: bytes) -> bytes:
    """Polly.js before version 6 wrote bytes in hex, and at first did not say so."""
    with suppress(ValueError):
        data = _join_chunks(text, bytes.fromhex)
        return undo_codings(headers, data)
    return to_bytes(text)


def _join_chunks(text: str, decode: Callable[[str], bytes]) -> bytes:
    """Polly.js writes a compressed body as a JSON list of the chunks that it came in."""
    chunks = json.loads(text) if text.startswith('["') else [text]
    return b"".join(decode(as_text(chunk)) for chunk in chunks)


def _from_base64(text: str) -> bytes:
    """Decode either alphabet, with or without line breaks and padding."""
    digits = b"".join(text.encode("ascii").split()).rstrip(b"=")
    return b64decode(digits + b"=" * (-len(digits) % 4), b"-_", validate=True)


def _is_charset(name: str) -> bool:
    """Whether the name only says what the text was decoded from."""
    with suppress(LookupError, ValueError):
        b"a".decode(codecs.lookup(name).name, "replace")
        return True
    return False


def _unpacked(headers: bytes, body: bytes) -> bytes:
    """Undo Brotli or deflate where the writer did not. Neither has a mark, so it is tried."""
    if (header(headers, "content-encoding") or "").lower().endswith(("br", "deflate")):
        try:
            body.decode()
        except UnicodeDecodeError:
            with suppress(ValueError):
                return undo_codings(headers, body)
    return body
