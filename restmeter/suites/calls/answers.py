"""Parses answers when they are asked for, and equal ones only once."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from restmeter.formats import messages
from restmeter.formats.bodies import decompress_body
from restmeter.formats.parse_cache import ParseCache
from restmeter.suites.calls.header_filter import BODY_HEADERS, HeaderFilter

_REMEMBERED_BYTES = 4 << 20  # parsed, they take several times as much


@dataclass(frozen=True, eq=False)
class AnswerBody:
    """A parsed body, which nothing may change.

    Equal answers mostly share one, so it is a key for what has been learned from them.
    """

    value: Any


class AnswerParser:
    """Parses the answers of one run, for as long as its calls are held."""

    def __init__(self, *, decompressed: bool) -> None:
        self._decompressed = decompressed
        self._filter = HeaderFilter(BODY_HEADERS.__contains__)
        self._bodies: ParseCache[AnswerBody] = ParseCache(_REMEMBERED_BYTES)
        self.headers = lru_cache(256)(messages.headers_by_name)

    def body(self, headers: bytes | None, body: bytes | None) -> AnswerBody:
        key = self._filter.wanted_lines(headers), body
        if known := self._bodies.get(key):
            return known
        unpacked = None if self._decompressed else decompress_body(*key)
        return self._bodies.put(
            key,
            AnswerBody(messages.parse_body(*key, self._decompressed)),
            len(headers or b"") + len(unpacked or body or b""),
        )
