"""Drops the headers that differ from message to message, such as dates and tracers' ids.

What is left repeats, and so need be parsed only once.
"""

from collections.abc import Callable
from functools import lru_cache

from restmeter.formats.messages import headers_by_name

BODY_HEADERS = frozenset({"content-type", "content-encoding"})  # all that `parse_body` reads


class HeaderFilter:
    """Keeps the lines whose names, in lower case, pass a test. It serves one reading of calls."""

    def __init__(self, is_wanted: Callable[[str], bool]) -> None:
        self._keeps = lru_cache(4096)(
            lambda name: any(map(is_wanted, headers_by_name(name + b":")))
        )
        self.wanted_lines = lru_cache(256)(self._wanted_lines)

    def _wanted_lines(self, raw: bytes | None) -> bytes | None:
        """The lines as they were logged. If any is folded, all are kept."""
        if not raw or b"\n " in raw or b"\n\t" in raw:
            return raw
        keeps = self._keeps
        return b"\n".join([line for line in raw.split(b"\n") if keeps(line.partition(b":")[0])])
