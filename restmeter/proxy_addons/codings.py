"""Undoes a body's Content-Encoding, within limits."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

from .headers import header_values

MAX_DECOMPRESSED = 64 << 20
MAX_SEARCHED = 32 << 20  # of a body that is unpacked to look for secrets, as while recording
_MAX_CODINGS = 5
_SALVAGEABLE = re.compile("gzip|deflate|br|zstd")


def declared_codings(headers: bytes | None) -> list[str]:
    """What Content-Encoding lists, innermost first."""
    names = ",".join(header_values(headers, "content-encoding")).lower().split(",")
    return [name for name in map(str.strip, names) if name not in ("", "identity", "none")]


def undo_codings(headers: bytes | None, body: bytes) -> bytes:
    """The body without its Content-Encoding. A ValueError says why that cannot be done."""
    codings = declared_codings(headers)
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


def salvage(body: bytes, coding: str, limit: int) -> bytes:
    """What can be unpacked of a body that may be cut, damaged or mislabelled.

    It stops one byte past `limit`, and is empty if the body is not compressed that way at all.
    """
    plain = bytearray()
    with suppress(EOFError, zlib.error, OSError):
        for piece in _CODINGS[coding](body):
            plain += piece
            if len(plain) > limit:
                break
    if not plain and coding == "gzip":  # clients also take a zlib stream under this name
        return salvage(body, "deflate", limit) if body[:1] == b"\x78" else b""
    return bytes(plain[: limit + 1])


def salvageable_codings(headers: bytes | None) -> list[str]:
    """The codings to `salvage`, innermost first. Others that the header names are passed over."""
    named = ",".join(header_values(headers, "content-encoding")).lower()
    return _SALVAGEABLE.findall(named)[:_MAX_CODINGS]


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
    wrapped = data[:1] != b"" and data[0] & 15 == 8 and int.from_bytes(data[:2], "big") % 31 == 0
    bits = zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS
    return _frames(data, lambda: zlib.decompressobj(bits), 8192)


def _zstd(data: bytes) -> Iterator[bytes]:
    library = _zstd_library()

    def start() -> Any:
        stream = library.ZstdDecompressor()
        return stream.decompressobj() if hasattr(stream, "decompressobj") else stream

    try:
        yield from _frames(data, start, 512)
    except library.ZstdError as error:
        raise OSError from error


def _zstd_library() -> Any:
    """Every mitmproxy brings one of these, by its own version and by Python's."""
    for name in ("zstandard", "compression.zstd"):
        with suppress(ImportError):
            return import_module(name)
    return import_module("backports.zstd")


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
