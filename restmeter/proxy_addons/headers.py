"""Reads and writes headers in the form that every log holds them: raw `Name: value` lines."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

TOKEN = re.compile(rb"[\w!#$%&'*+.^`|~-]+")  # what HTTP allows as a header's name or a method
TEST_HEADER = "X-Restmeter-Test"  # names the test that sent a request, percent-encoded

_LINE_BREAK = re.compile(rb"[\r\n\0]")
_FOLDED_LINE = re.compile(rb"(?!\Z)[^\n]*(?:\n[ \t][^\n]*)*\n?")
_LINE_AT_ITS_START = re.compile(rb"(?:\A|(?<=\n)(?![ \t]))" + _FOLDED_LINE.pattern)
_NEXT_COOKIE = re.compile(r", (?=[^=;,\s]+=)")
_SPACE = " \t\r\n"  # not all that Unicode calls a space: in Latin-1, that would cut UTF-8 apart


def header_lines(fields: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"".join([b"%s: %s\r\n" % field for field in fields])


def on_one_line(text: bytes) -> bytes:
    """With a space for each line break, which would pass for another header in the log."""
    return _LINE_BREAK.sub(b" ", text)


def split_lines(headers: bytes | None) -> list[bytes]:
    """Each header's bytes, with its line end and with the lines that are folded under it."""
    return _FOLDED_LINE.findall(headers or b"")


def parse_line(line: bytes) -> tuple[bytes, bytes | None]:
    """The name as it was sent, and the value on one line. Without a colon there is no value."""
    name, colon, value = line.rstrip(b"\r\n").partition(b":")
    if b"\n" in value:
        value = b" ".join(part.strip(b" \t\r") for part in value.split(b"\n"))
    return name, value.strip(b" \t") if colon else None


def header_fields(headers: bytes | None) -> Iterator[tuple[bytes, bytes]]:
    """The name and value of each well-formed line, in order."""
    fields = map(parse_line, split_lines(headers))
    return ((name, value) for name, value in fields if name and value is not None)


def header_values(headers: bytes | None, name: str) -> list[str]:
    """Every value of one header, whose name matches in any letter case."""
    wanted = name.lower().encode(errors="replace")
    headers = headers or b""
    lower, values = headers.lower(), []
    at = lower.find(wanted)
    while at >= 0:
        if line := _LINE_AT_ITS_START.match(headers, at):
            key, value = parse_line(line[0])
            if key and value is not None and key.rstrip(b" \t").lower() == wanted:
                values.append(value.decode(errors="replace"))
        at = lower.find(wanted, at + 1)
    return values


def header(headers: bytes | None, name: str) -> str | None:
    """The first value of one header."""
    return next(iter(header_values(headers, name)), None)


def cookie_pairs(value: str) -> list[tuple[str, str]]:
    """The name and value of each cookie in a Cookie header. A part without `=` is left out."""
    parts = (part.partition("=") for part in value.split(";"))
    return [(name.strip(_SPACE), text.strip(_SPACE)) for name, equals, text in parts if equals]


def cookies_set(values: Iterable[str]) -> dict[str, str]:
    """The cookies that an answer's Set-Cookie headers leave set, by name (RFC 6265, 5.2).

    The last header for a name counts, and an empty value clears it. Some logs join the headers with
    commas.
    """
    cookies = (cookie for value in values for cookie in _NEXT_COOKIE.split(value))
    jar = dict(pair for cookie in cookies for pair in cookie_pairs(cookie.partition(";")[0]))
    return {name: text for name, text in jar.items() if name and text}
