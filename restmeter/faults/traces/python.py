"""Reads Python's tracebacks: chains, exception groups, and those of Django and loguru."""

import re
from functools import lru_cache
from itertools import takewhile

from restmeter.faults.traces.lines import (
    ENTRY_START,
    PYTHON_HEADER,
    line_at,
    lines_above,
    lines_below,
)
from restmeter.faults.traces.model import LONGEST_MESSAGE, Frame, Link, Span, Trace

FIRST_FRAME = r'[ \t|>]*File "[^"\n]+", line \d'
_MOST_FOREIGN_LINES = 3  # that another thread wrote into the middle of a traceback
_MOST_INDENTED_LINES = 1000
_INDENTED = re.compile(rf'([ \t]+){re.escape(PYTHON_HEADER)}:?\n\1  File "')
_FRAME = re.compile(r'^[ \t>]{0,3}File "([^"\n]+)", line (\d{1,9})(?:, in ([^\n]+))?', re.M)
_BODY = re.compile(r'(?:\n(?:(?:[ \t>]|File ")[^\n]*+|(?=\n)))*+')
_EXCEPTION = re.compile(r"((?:[A-Za-z_<][\w<>]*\.)*[A-Za-z_]\w*)(?::[ \t]|:?$)")
# Mozilla's JSON logs have their own header, and then a line for the class and one for its repr.
_ANY_HEADER = re.compile(rf"{re.escape(PYTHON_HEADER)}|(?i:exception|traceback):\s*$")
_CLASS = re.compile(r"<class '([\w.]+)'>(?:\n\w+\(([^\n]*)\))?")
_DJANGO = re.compile(r"Exception Type: (\w+)[^\n]*\nException Value: ?([^\n]*)")
_CHAINED = re.compile(
    r"\n\s*(?:During handling of the above exception|The above exception)"
    r"(?: \([^\n]{0,2000}\))?(?:, another exception occurred| was the direct cause[\w ]+):"
)
_BLANK_LINES = r"(?:\n[^\S\n]*+(?=\n))*+"
_NEXT_FRAMES = re.compile(
    rf"[^\S\n]*+{_BLANK_LINES}(?:\n[^\n]{{0,200}}{re.escape(PYTHON_HEADER)}[^\n]*+{_BLANK_LINES})?"
    rf"(?=\n(?:{FIRST_FRAME}))"
)
_GROUP = re.compile(r"(?:\n +[|+][^\n]*+)++")
_GROUP_MARGIN = re.compile(r"^ +\| ?", re.MULTILINE)
_FIRST_MEMBER = re.compile(r"\n +\+-\+-+ 1 -+")
_END_OF_MEMBER = re.compile(r"\n +\+-{2}")
# Libraries raise and catch these to steer. An error that is raised meanwhile is not caused by them.
_CONTROL_FLOW = re.compile(r"(?:\w+\.)*(?:WouldBlock|EndOfStream)")


def read(text: str, at: int, floor: int) -> Span | None:
    """The traceback whose first frame follows the line feed at `at`. It starts after `floor`."""
    above = next(((s, n) for s, n in lines_above(text, at, floor, 3) if s.strip()), None)
    # Without the header, such a line is part of a message, unless the text is the frames alone.
    if not _ANY_HEADER.search(above[0][-300:]) if above else at > 2:
        return None
    indented = above and _INDENTED.match(text, above[1])
    links, end = _read_indented(text, at, indented[1]) if indented else _read_chain(text, at)
    while len(links) > 1 and _CONTROL_FLOW.fullmatch(links[-1].kind):
        links.pop()
    return Span(Trace(tuple(links)), above[1] if above else at + 1, end) if links else None


def _read_indented(text: str, at: int, margin: str) -> tuple[list[Link], int]:
    """A chain whose every line has a margin, as Tornado's log gives it."""
    below = lines_below(text, at, _MOST_INDENTED_LINES)
    lines = list(takewhile(lambda each: each[0].startswith(margin) or not each[0], below))
    plain = "".join(f"\n{line.removeprefix(margin)}" for line, _ in lines)
    links, end = _read_chain(plain, 0)
    taken = plain.count("\n", 0, end)
    return links, lines[taken - 1][1] if taken else at


def _read_chain(text: str, at: int) -> tuple[list[Link], int]:
    """Python prints the root first. The result has it last."""
    links: list[Link] = []
    while True:
        group = _GROUP.match(text, at)
        more, end = (_read_group(group[0]), group.end()) if group else _read_link(text, at)
        links = more + links
        following = _next_link(text, end)
        if following is None:
            break
        at = following
    if len(links) > 1 and links[0].kind:  # Django's page names only the outermost
        links = [link._replace(kind=link.kind or links[0].kind) for link in links]
    return links, end


def _next_link(text: str, end: int) -> int | None:
    """Where the frames of the exception that wraps this one start, past the rest of a message."""
    marker = _CHAINED.match(text, end)
    if not marker:
        for line, line_end in lines_below(text, end, 40):
            if PYTHON_HEADER in line or ENTRY_START.match(line):
                return None
            if not line and (marker := _CHAINED.match(text, line_end)):
                break
    frames = marker and _NEXT_FRAMES.match(text, marker.end())
    return frames.end() if frames else None


def _read_group(block: str) -> list[Link]:
    """An exception group, with its first member for a cause."""
    links = []
    for part in _FIRST_MEMBER.split(_END_OF_MEMBER.split(block)[0]):
        plain = _GROUP_MARGIN.sub("", part)
        frames = _NEXT_FRAMES.match(plain)
        links += _read_chain(plain, frames.end())[0] if frames else _read_link(plain, 0)[0]
    return links


def _read_link(text: str, at: int) -> tuple[list[Link], int]:
    frames: tuple[Frame, ...] = ()
    end = at
    for _ in range(_MOST_FOREIGN_LINES + 1):
        body = _BODY.match(text, at)
        assert body
        if more := _parse_frames(body[0]):
            frames, end = more + frames, body.end()
        line, at = line_at(text, body.end() + 1)
        if named := _DJANGO.match(text, body.end() + 1) or _CLASS.match(text, body.end() + 1):
            return [Link(named[1], (named[2] or "")[:LONGEST_MESSAGE], frames)], named.end()
        if PYTHON_HEADER in line or _CHAINED.match(text, body.end()):
            break
        if (found := _EXCEPTION.match(line)) and not ENTRY_START.match(line):
            message, at = _read_message(text, body.end() + 1 + found.end(), at)
            return [Link(found[1], message, frames)], at
    return [Link("", "", frames)] if frames else [], end  # it broke off before its exception


def _read_message(text: str, start: int, end: int) -> tuple[str, int]:
    """A message's first line and the indented ones below. Others may be the log's next entry."""
    for line, line_end in lines_below(text, end, 40):
        if not line.startswith(("  ", "\t")) or line.lstrip().startswith(("|", "+")):
            break
        end = line_end
    return text[start:end].strip()[:LONGEST_MESSAGE], end


@lru_cache(maxsize=256)
def _parse_frames(block: str) -> tuple[Frame, ...]:
    return tuple(
        Frame("python", function.strip(), file, int(line) or None)
        for file, line, function in reversed(_FRAME.findall(block))
    )
