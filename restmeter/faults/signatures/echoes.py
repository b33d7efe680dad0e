"""The values that a request sent, which its error may repeat."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from restmeter.proxy_addons.headers import parse_line

_MOST_VALUES = 300
_LONGEST = 1 << 17
_FORM = re.compile(r"[\w.%\[\]-]+=\S*")
_ESCAPES = re.compile(r"%[0-9a-fA-F]{2}(?:%[0-9a-fA-F]{2})*")
_TOKEN = re.compile(r'[^\s"<>{}\[\],:=]+')
# Clients add these by themselves, and logs differ in which of them they keep.
_ROUTINE_HEADERS = re.compile(
    r"host|accept-.*|user-agent|connection|content-(?:length|encoding)|transfer-encoding|te"
    r"|proxy-.*|sec-.*|cache-control|pragma|expect|origin|referer|"
)


def sent_values(target: str, operation: str | None, headers: bytes, body: str) -> set[str]:
    """The values in a request's target, headers and body.

    The names of fields and the fixed parts of a path are left out: they are the API's own words.
    """
    path, _, query = target[:_LONGEST].partition("?")
    values = {path, _unquoted(path), query, *_form_values(query)}
    segments = path.split("/")[:_MOST_VALUES]
    if operation:  # a base path comes before the template
        template = operation.split("/")[1:]
        filled = [segment for segment in segments if segment not in template]
        segments = filled[-sum("{" in part for part in template) :] if "{" in operation else []
    else:
        segments = segments[2:]
    values.update(segments, map(_unquoted, segments))
    values.update(_values_of_all_headers(headers[:_LONGEST]))
    if body not in ("", "{}"):
        values.update(_body_values(body[:_LONGEST]))
    values.discard("")
    return values


def _unquoted(text: str) -> str:
    """As urllib's `unquote`, which is many times slower on a fuzzer's runs of `%`."""
    return _ESCAPES.sub(_decode_escapes, text) if "%" in text else text


def _decode_escapes(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("%", "")).decode(errors="replace")


@lru_cache(maxsize=64)
def _values_of_all_headers(headers: bytes) -> frozenset[str]:
    # A folded line is read on its own here. To join it would change stored signatures.
    return frozenset().union(*map(_values_of_header, headers.split(b"\n")[:_MOST_VALUES]))


@lru_cache(maxsize=256)
def _values_of_header(line: bytes) -> tuple[str, ...]:
    name, value = ((part or b"").decode(errors="replace") for part in parse_line(line))
    if _ROUTINE_HEADERS.fullmatch(name.lower()):
        return ()
    value = value.strip()
    if name.lower() == "cookie":
        return tuple(pair.partition("=")[2] for pair in value.split(";")[:20])
    return (value, value.partition(" ")[2]) if name.lower() == "authorization" else (value,)


def _form_values(form: str) -> Iterator[str]:
    for pair in form.split("&", _MOST_VALUES):
        value = pair.partition("=")[2]
        yield value
        if "%" in value or "+" in value:
            yield _unquoted(value.replace("+", " "))


def _body_values(body: str) -> Iterator[str]:
    yield body
    with suppress(ValueError, RecursionError):
        queue = [json.loads(body)]
        for value in queue:
            if isinstance(value, str):
                yield value
            elif len(queue) < _MOST_VALUES and isinstance(value, dict | list):
                queue += list(value.values() if isinstance(value, dict) else value)[:_MOST_VALUES]
        return
    yield from _form_values(body) if _FORM.fullmatch(body) else _TOKEN.findall(body)[:_MOST_VALUES]
