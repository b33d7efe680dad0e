"""Knows the types and frames of stack traces in a text. They tell faults apart, so they stay."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from .echoes import Unescaped

_SOURCE = r"\.(?:py|[cm]?[jt]sx?|go|s|cs|fs|vb|java|kt|scala|groovy)"
_HOME_FOLDER = r"(/home/|/Users/|:\\{1,2}Users\\{1,2})[^/\\\n\"<>:]{1,64}(?=[/\\])"
_ANY_HOME = re.compile(_HOME_FOLDER)
_HOME_OF_SOURCE = re.compile(rf"{_HOME_FOLDER}(?=[\w./\\@+~ -]{{1,300}}{_SOURCE}\b)")
# Each begins at fixed text or where a run of its characters does, so a search takes linear time.
_CODE = [
    re.compile(pattern)
    for pattern in (
        r"(?<![\w.$])[\w.$]+(?:(?<=Exception)|(?<=Error))(?!\w)",
        # Java's frames. Tomcat's page leaves out the `at`.
        r"(?<![\w.$/<>@-])[\w.$/<>@-]{3,300}"
        rf"\((?:[\w$-]{{1,100}}{_SOURCE}(?::\d+)?|Native Method|Unknown Source|<generated>)\)",
        r"\bat [\w$`+<>|\[\],]{1,100}\.[\w.$`+<>|\[\],]{1,300}(?=\()",  # .NET's functions
        r"\bat (?:async |new )?[\w.$<>]{1,200}(?= (?:\[as \w{1,99}\] )?\([^\n()]{1,300}:\d+:\d)",
        r"(?m)^[\w./*()\[\]-]{1,300}(?=\([^\n(]{0,300}\n[ \t]{1,8}\S{1,300}\.go:\d)",
        rf"(?<![\w./\\@+-])[\w./\\@+-]{{1,300}}{_SOURCE}:(?:line )?\d+(?::\d+)?",
        r'File "[^"\n]{1,300}", line \d+(?:, in [\w.<>]{1,200})?',
        r'"frame-filename">[^<]{1,300}</span>,\s{0,99}line <i>\d+</i>,\s{0,99}in <b>[^<]{1,200}',
    )
]
_WORDS = re.compile(r"[A-Za-z_.]{1,20}")
_LINE_NUMBER = re.compile(r"(?:(?<=:)|(?<=line )|(?<=<i>))\d{1,5}")
_LINE_KEY = re.compile(r'"line(?:_?n(?:o|umber))?"\s{0,8}:\s{0,8}"?-?\d', re.IGNORECASE)
_FILE_KEY = re.compile(r'"(?:file(?:_?(?:name|path))?|abs_?path|(?:declaring)?class\w{0,5})"', re.I)
_FRAME_KEY = re.compile(
    r"(?:(?:declaring)?class|method|func(?:tion)?|file|line)?_?(?:name|path|no|number)?|abs_?path",
    re.IGNORECASE,
)
_FLAT_OBJECT = re.compile(r"\{[^{}]*\}")


class CodeSpans:
    """Some stretches of one text, which may overlap."""

    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        self._starts: list[int] = []
        self._reaches = [0]  # the furthest end among the first n stretches
        for start, end in sorted(spans):
            self._starts.append(start)
            self._reaches.append(max(end, self._reaches[-1]))

    def holds(self, start: int, end: int) -> bool:
        return self._reaches[bisect_right(self._starts, start)] >= max(end, 1)


class JsonFrames:
    """The objects of one JSON text that are frames of a serialised exception."""

    def __init__(self, text: str) -> None:
        objects = _FLAT_OBJECT.finditer(text) if _LINE_KEY.search(text) else iter(())
        frames = [o.span() for o in objects if _LINE_KEY.search(o[0]) and _FILE_KEY.search(o[0])]
        self._frames = CodeSpans(frames) if frames else None

    def __bool__(self) -> bool:
        return self._frames is not None

    def holds(self, key: str, start: int, end: int) -> bool:
        """Whether this value names a frame's class, function, file or line."""
        return bool(self._frames and self._frames.holds(start, end) and _FRAME_KEY.fullmatch(key))


def code_in(text: str) -> Iterator[tuple[int, int]]:
    """Where a text has types and frames, also under one layer of escapes."""
    inner = Unescaped(text)
    for pattern in _CODE:
        yield from (found.span() for found in pattern.finditer(text))
        if inner.text != text:
            for found in pattern.finditer(inner.text):
                yield inner.origin(found.start()), inner.origin(found.end())


def could_be_code(text: str, start: int, end: int) -> bool:
    """Whether a secret may stand in a frame by chance, as a word or a line number does.

    Any other was put there, by a message that only looks like a frame.
    """
    return bool(_WORDS.fullmatch(text, start, end) or _LINE_NUMBER.fullmatch(text, start, end))


def may_have_home(text: str) -> bool:
    return "/home/" in text or "Users" in text


def without_home(text: str, *, anywhere: bool = False) -> str:
    """The text without the user's name in the paths of source files, or in any path."""
    if not may_have_home(text):
        return text
    return (_ANY_HOME if anywhere else _HOME_OF_SOURCE).sub(r"\1user", text)
