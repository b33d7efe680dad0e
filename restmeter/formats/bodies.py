"""Turns a logged body into text, whatever its headers claim."""

import codecs
import re
import zlib
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

MAX_DECOMPRESSED = 64 << 20
_MAX_CODINGS = 5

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
    text: str
    problem: str | None  # why the Content-Encoding could not be undone


def header(headers: bytes | None, name: str) -> str | None:
    """The first value of a header in raw `Name: value` lines, in any letter case."""
    found = _header_pattern(name).search(b"\n" + headers) if headers else None
    return found[1].strip().decode("utf-8", "replace") if found else None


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
    return Decoded(_text(headers, body, decompressed), problem)


def decompress_body(headers: bytes | None, body: bytes | None) -> bytes | None:
    """The body with its Content-Encoding undone, if any. None if that fails or it is absent."""
    try:
        return undo_codings(headers, body) if body else body
    except ValueError:
        return None


@cache
def _header_pattern(name: str) -> re.Pattern[bytes]:
    return re.compile(rb"\n" + re.escape(name.encode()) + rb"[ \t]*:([^\r\n]*)", re.IGNORECASE)


def _text(headers: bytes | None, body: bytes, maybe_recoded: bool) -> str:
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


def undo_codings(headers: bytes | None, body: bytes) -> bytes:
    """The body without its Content-Encoding. A ValueError says why that cannot be done."""
    if not headers or b"content-encoding" not in headers.lower():
        return body
    declared = b",".join(_header_pattern("content-encoding").findall(b"\n" + headers))
    codings = [part.strip() for part in declared.decode("ascii", "replace").lower().split(",")]
    codings = [coding for coding in codings if coding not in ("", "identity", "none")]
    if len(codings) > _MAX_CODINGS:
        raise ValueError(f"Content-Encoding lists more than {_MAX_CODINGS} codings")
    for coding in reversed(codings):
        if coding not in _CODINGS:
            raise ValueError(f"Content-Encoding {coding[:40]!r} is not known")
        plain = bytearray()
        try:
            for piece in _CODINGS[coding](body):
                plain += piece
                if len(plain) > MAX_DECOMPRESSED:
                    raise ValueError(f"the {coding} body grows past {MAX_DECOMPRESSED >> 20} MiB")
        except EOFError:
            raise ValueError(f"the {coding} body is cut short") from None
        except (zlib.error, OSError):
            raise ValueError(f"Content-Encoding says {coding}, but the body is not") from None
        body = bytes(plain)
    return body


# Each coding is fed so few bytes at a time that one call cannot give much more than the limit.


def _frames(data: bytes, start: Callable[[], Any], step: int) -> Iterator[bytes]:
    """Decompress streams that follow one another, as gzip and zstd allow."""
    position, end = 0, len(data.rstrip(b"\0\r\n"))  # some servers pad the last one
    while True:
        stream = start()
        while not stream.eof:
            if not (piece := data[position : position + step]):
                raise EOFError
            yield stream.decompress(piece)
            position += len(piece)
        position -= len(stream.unused_data)
        if position >= end:
            return


def _gzip(data: bytes) -> Iterator[bytes]:
    return _frames(data, lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), 8192)


def _deflate(data: bytes) -> Iterator[bytes]:
    # The standard asks for a zlib header, which some servers leave out.
    wrapped = data[:1] != b"" and data[0] & 15 == 8 and int.from_bytes(data[:2]) % 31 == 0
    bits = zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS
    return _frames(data, lambda: zlib.decompressobj(bits), 8192)


def _zstd(data: bytes) -> Iterator[bytes]:
    import zstandard

    try:
        yield from _frames(data, zstandard.ZstdDecompressor().decompressobj, 512)
    except zstandard.ZstdError as error:
        raise OSError from error


def _brotli(data: bytes) -> Iterator[bytes]:
    import brotli

    stream = brotli.Decompressor()
    try:
        for position in range(0, len(data), 32):
            yield stream.process(data[position : position + 32])
        while not stream.is_finished():
            if not (rest := stream.process(b"")):
                raise EOFError
            yield rest
    except brotli.error as error:
        raise OSError from error


_CODINGS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
