"""Reads the one-line frames of Java, Node and .NET, which all start with `at`."""

import re
from functools import lru_cache

from restmeter.faults.traces.model import Frame

_LONGEST_LINE = 2000
_PATTERNS = {
    "java": re.compile(
        r"(?:at )?"  # which Tomcat's error page leaves out
        r"(?:[\w.@-]*/){0,2}(?P<function>[\w$.<>/-]+)"
        r"\((?P<file>[\w$-]+\.\w+|Native Method|Unknown Source|<generated>|SourceFile)"
        r"(?::(?P<line>-?\d{1,9}))?\)(?!\S)"
    ),
    "node": re.compile(
        r"at (?:async )?(?:(?P<function>[^()]+) \()?"
        r"(?P<file>.+(?=:\d+:\d)|<anonymous>|native|index \d+)"
        r"(?::(?P<line>\d{1,9}):\d+)?\)?(?: \{|,)?$"
    ),
    ".net": re.compile(
        r"at (?P<function>(?=lambda_|[^\s(.]*\.)[^\s(]+)\([^()]*\)(?:\+\w+\(\))?"
        r"(?: in (?P<file>.+):line (?P<line>\d{1,9}))?$"
    ),
}


def parse_frame(line: str) -> Frame | None:
    """The frame on this line, if it is one."""
    return _parse_stripped(line.strip()) if len(line) <= _LONGEST_LINE else None


@lru_cache(maxsize=8192)
def _parse_stripped(line: str) -> Frame | None:
    for language, pattern in _PATTERNS.items():
        if found := pattern.match(line):
            function, file, number = (found[name] or "" for name in ("function", "file", "line"))
            return Frame(language, function, file, max(int(number or 0), 0) or None)
    return None
