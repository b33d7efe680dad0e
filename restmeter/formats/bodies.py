"""Turns a logged body into text, whatever its headers claim."""

import codecs
import re
from functools import lru_cache
from typing import NamedTuple

from restmeter.proxy_addons.codings import undo_codings
from restmeter.proxy_addons.headers import header

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE | re.ASCII)
_SURROGATE = re.compile("[\ud800-\udfff]")
# Python has these codecs, but they are not character sets.
_NOT_CHARSETS = {"idna", "punycode", "raw-unicode-escape", "unicode-escape", "undefined"}
_BOMS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it begins with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Decoded(NamedTuple):
    """A body as text, and what went wrong on the way."""

    text: str
    problem: str | None  # why the Content-Encoding could not be undone


def decode_body(headers: bytes | None, body: bytes | None, decompressed: bool = False) -> Decoded:
    """The body as valid Unicode. Where it cannot be decompressed, its raw bytes are read.

    `decompressed` is for logs that store a body after undoing what its headers still declare.
    """
    if not body:
        return Decoded("", None)
    problem = None
    if not decompressed:
        try:
            body = undo_codings(headers, body)
        except ValueError as error:
            problem = str(error)
    return Decoded(_decode_charset(headers, body, decompressed), problem)


def decompress_body(headers: bytes | None, body: bytes | None) -> bytes | None:
    """The body with its Content-Encoding undone, if any. None if that fails or it is absent."""
    try:
        return undo_codings(headers, body) if body else body
    except ValueError:
        return None


def _decode_charset(headers: bytes | None, body: bytes, maybe_recoded: bool) -> str:
    """Decode by the byte order mark, else by the declared charset, else as UTF-8."""
    if body.isascii() and b"\0" not in body and b"\x1b" not in body:
        return body.decode("ascii")  # UTF-16 would show a NUL, and ISO 2022 an escape
    charset = next((name for bom, name in _BOMS if body.startswith(bom)), None)
    if charset is None:
        charset = _declared_charset(header(headers, "content-type") or "")
        if charset in ("utf-16", "utf-32"):  # without a mark, ASCII shows the byte order
            charset += "-le" if body[0] and body[1:2] == b"\0" else "-be"
        # Such logs hold UTF-8 text even where the header names the charset of the wire.
        if maybe_recoded and not body.isascii() and b"\0" not in body:
            try:
                return body.decode("utf-8")
            except UnicodeDecodeError:
                pass
    text = body.decode(charset, "replace")
    return text if charset == "utf-8" else _SURROGATE.sub("\ufffd", text)


@lru_cache(maxsize=256)
def _declared_charset(content_type: str) -> str:
    found = _CHARSET.search(content_type)
    try:
        name = codecs.lookup(found[1]).name if found else "utf-8"
        b"a".decode(name, "replace")  # refuses codecs such as hex, which give no text
    except (LookupError, ValueError):
        return "utf-8"
    return "utf-8" if name in _NOT_CHARSETS or name == "ascii" else name
