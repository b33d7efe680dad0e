"""Reads what an error's text says was thrown. Its frames and causes are not always sent."""

import re
from typing import NamedTuple

from restmeter.faults.traces.lines import PYTHON_HEADER, TYPE

_TYPED = re.compile(rf"({TYPE})(?: \[\w+\]| \(\w+\))?(?::\s*|\s*$)")
_HEADING = re.compile(
    rf"(?:^|(?<=[ \t]))(?:(?:{TYPE})(?: \[\w+\]| \(\w+\))?(?::|[ \t\r]*$)|panic(?::| serving ))",
    re.MULTILINE,
)
_ANY_TYPE = re.compile(r"([\w$.]{1,200})(?::\s+|:?\s*$)")
_PANIC = re.compile(r"panic(?: serving \S+)?: ")
_WRAPPER = re.compile(rf"(?:nested exception is|(?:processing|dispatch) failed:| --->) (?={TYPE})")
_FIRST_FRAME = re.compile(
    r"\n(?:[ \t\xa0]+(?:at \S|[\w$.<>/]{3,300}\((?:[\w$]+\.\w+:\d|Native M|Unknown S))"
    r"|goroutine \d+ \[)"
)
_PYTHON = f"{PYTHON_HEADER}:"
_UNINDENTED = re.compile(r"\n(?=\S)")


class Thrown(NamedTuple):
    """What an error says was thrown."""

    kind: str  # the exception's type; empty if unknown
    message: str


def split_type(text: str, kind: str = "") -> Thrown:
    """Read `Type: message`, going through wrappers that only repeat what they caught."""
    text, start = text.strip(), 0
    if "failed:" in text or "nested exc" in text or "--->" in text:
        start = max((found.end() for found in _WRAPPER.finditer(text)), default=0)
    while found := _TYPED.match(text, start):
        kind, start = found[1], found.end()
    return Thrown(kind, text[start:])


def headline(text: str) -> Thrown:
    """The outermost exception of a text, with or without a trace."""
    if (start := text.rfind(_PYTHON)) >= 0:
        last = _UNINDENTED.search(text, start)
        return _split_any_type(text[last.end() :].partition("\n\n")[0] if last else "")
    if frame := _FIRST_FRAME.search(text):
        return _exception_in_heading(text[: frame.start()])
    return _exception_in_heading(text) if _PANIC.match(text) else split_type(text)


def _exception_in_heading(text: str) -> Thrown:
    """The exception in the text above a first frame."""
    found = _HEADING.search(text, 0, 2000)
    if not found:
        return _split_any_type(text)
    if panic := _PANIC.match(text, found.start()):
        return Thrown("panic", text[panic.end() :].partition("\n[signal")[0].strip())
    return split_type(text[found.start() :])


def _split_any_type(text: str) -> Thrown:
    """Read `Type: message` at a place where a type is due, so that any name counts as one."""
    found = _ANY_TYPE.match(text := text.strip())
    return split_type(text[found.end() :], found[1]) if found else split_type(text)
