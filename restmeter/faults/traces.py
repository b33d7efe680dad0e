"""Finds stack traces in any text: a response's body or a server's log."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from restmeter.faults.frames import Frame, own_frame, parse_frame

TYPE = (
    r"(?:[\w$]{1,60}\.){0,15}(?:[A-Z][\w$]{0,80})?"
    r"(?:Exception|Error|Throwable|Fault|Violation|DoesNotExist)(?:\$\w{1,60})?"
)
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
_PYTHON = "Traceback (most recent call last):"
_UNINDENTED = re.compile(r"\n(?=\S)")
_CAUSE = ("Caused by:", "[cause]:")
_FILLER = re.compile(r"\s*(?:\.\.\. \d+ |--- End of |Suppressed: |at )")
_HEADING_LINES = 40


class Thrown(NamedTuple):
    """What an error says was thrown."""

    kind: str  # the exception's type; empty if unknown
    message: str


class Trace(NamedTuple):
    """One stack trace: its exception, and the calls that led to it."""

    thrown: Thrown
    frames: tuple[Frame, ...]  # innermost first, and a root cause's before its wrapper's

    @property
    def own_frame(self) -> Frame | None:
        return own_frame(self.frames)


def split_type(text: str, kind: str = "") -> Thrown:
    """Read `Type: message`, going through wrappers that only repeat what they caught."""
    text, start = text.strip(), 0
    if "failed:" in text or "nested exc" in text or "--->" in text:
        start = max((found.end() for found in _WRAPPER.finditer(text)), default=0)
    while found := _TYPED.match(text, start):
        kind, start = found[1], found.end()
    return Thrown(kind, text[start:])


def headline(text: str) -> Thrown:
    """What a text says was thrown. Frames and causes are not read: they are not always sent."""
    if (start := text.rfind(_PYTHON)) >= 0:
        last = _UNINDENTED.search(text, start)
        return _split_any_type(text[last.end() :].partition("\n\n")[0] if last else "")
    if frame := _FIRST_FRAME.search(text):
        return _exception_in_heading(text[: frame.start()])
    return _exception_in_heading(text) if _PANIC.match(text) else split_type(text)


def find_traces(lines: Iterable[str]) -> Iterator[Trace]:
    """Each trace in these lines, in order. Each link of a Python chain is a trace of its own."""
    before: list[str] = []  # the lines since the last trace, or since this one's last frame
    heading = ""
    sections: list[list[Frame]] = []
    for line in lines:
        line = line.rstrip("\r\n")
        frame = parse_frame(line, before[-1] if before else "")
        language = sections[0][0].language if sections else ""
        if language == "python" and not frame:
            if line[:1].strip():
                yield Trace(_split_any_type(line), tuple(reversed(sections[0])))
                sections, before = [], []
        elif frame:
            caused = any(text.lstrip().startswith(_CAUSE) for text in before)
            gap = len(before) - (frame.language == "go")
            if sections and (
                (gap > 0 and not caused) or (language == "python") != _is_python(frame)
            ):
                yield _build_trace(heading, sections)
                sections = []
            if not sections:
                heading = "\n".join(before[: -1 if frame.language == "go" else None])
            if caused or not sections:
                sections.append([])
            sections[-1].append(frame)
            before = []
        elif not (sections and _FILLER.match(line)):
            before = [*before[-_HEADING_LINES:], line]
    if sections:
        yield _build_trace(heading, sections)


def _is_python(frame: Frame) -> bool:
    return frame.language == "python"


def _build_trace(heading: str, sections: list[list[Frame]]) -> Trace:
    if _is_python(sections[0][0]):  # it broke off before its exception
        return Trace(Thrown("", ""), tuple(reversed(sections[0])))
    frames = tuple(frame for section in reversed(sections) for frame in section)
    # In a log, earlier lines may name other errors: the nearest one is this trace's.
    lines = heading.partition("\ngoroutine ")[0].split("\n")
    starts = (n for n in reversed(range(len(lines))) if _HEADING.search(lines[n][:2000]))
    return Trace(_exception_in_heading("\n".join(lines[next(starts, -1) :])), frames)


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
