"""Reads the traces of Java, Node and .NET: a heading, lines that start with `at`, then causes."""

import re
from functools import lru_cache

from restmeter.faults.traces.frames import parse_frame
from restmeter.faults.traces.lines import ENTRY_START, TYPE, line_at, lines_above, lines_below
from restmeter.faults.traces.model import LONGEST_MESSAGE, Frame, Link, Span, Trace

FIRST_FRAME = (
    r"[ \t]*at [^\s\d]|[ \t]+[\w$.<>/]{3,300}\((?:[\w$]+\.\w+:\d|Native M|Unknown S|<generated)"
)
_MOST_MESSAGE_LINES = 200
_MOST_QUOTED_LINES = 10
_MOST_FOREIGN_LINES = 3  # that another thread wrote into the middle of a trace
_FRAMES = re.compile(
    rf"(?:\n(?:\tat |{FIRST_FRAME}|[ \t]*\.\.\. \d+ |[ \t]*--- End of stack trace)[^\n]*+)*+"
)
_CODE = r"(?: \[\w+\]| \([\w-]+\))?"  # as in `Error [ERR_X]` and `SqlException (0x80131904)`
_QUALIFIED = r"(?:[\w$]{1,60}\.){1,15}[A-Z][\w$+`]{0,120}"
_HEADING = re.compile(rf"\s*(?:\[|<ref \*\d> )?({TYPE}|{_QUALIFIED}){_CODE}(?:: |:?[ \t]*$)", re.M)
_JAVA_HEADING = re.compile(rf"\s*{_QUALIFIED}(?:: |:?[ \t]*$)")
_INNER_HEADING = re.compile(rf"(?<=[ \t\]])({TYPE}){_CODE}(?:: |[ \t]*$)")
_ANY_HEADING = re.compile(rf"\s*([A-Za-z_$][\w$.]{{0,200}}){_CODE}(?:: |:?[ \t]*$)", re.M)
_CAMEL_CASE_HEADING = re.compile(r"(?:[A-Z][a-z]+){2,}: ")
_LINK = re.compile(
    r"(?:[^\S\n]*+\n)*+(?P<indent>[ \t]*+)(?:(?P<cause>[Cc]aused by:|(?i:root cause)[ \t]*(?=\n))"
    r"|(?P<wrapper>Wrapped by:)|(?P<suppressed>Suppressed:)"
    r"|(?P<outer>--- End of inner exception stack trace ---)|(?P<resumed>Original Stack Trace:))"
)
_NODE_CAUSE = re.compile(r"\n *(?:\[cause\]|cause): (?=\[?\w*(?:Error|Exception))")
_NESTED = re.compile(rf"nested exception is (?=(?:{TYPE}|{_QUALIFIED})\b)")
_INNER = re.compile(r"(?<!\s)\s++---> ")


def read(text: str, at: int, floor: int) -> Span | None:
    """The trace whose first frame follows the line feed at `at`. It starts after `floor`."""
    first = parse_frame(line_at(text, at + 1)[0])
    frames, end = _read_frames(text, at) if first else ((), at)
    if first is None or first.language != frames[-1].language:  # a line of the message
        return None
    line_start, start = (
        _find_heading(text, at, floor, first.language) if at > floor else (at + 1, at)
    )
    if first.language == ".net":
        links, end = _dotnet_chain(text, text[start:at], frames, end)
    elif first.language == "node" and text.endswith(" {", 0, end):
        links, end = _inspected_chain(text, _link(text[start:at], frames), end)
    else:
        links, end = _printed_chain(text, _link(text[start:at], frames), end)
    return Span(Trace((*links, *nested_in_message(links[-1].message))), line_start, end)


def nested_in_message(message: str) -> list[Link]:
    """The causes that Spring names in a message, as in `…; nested exception is a.BException`."""
    if "nested exception is" not in message:
        return []
    return [_link(heading, ()) for heading in _NESTED.split(message)[1:]]


def _find_heading(text: str, at: int, floor: int, language: str) -> tuple[int, int]:
    """Where the line that names the exception starts, and where the name does.

    A message may have many lines. In a log, earlier lines may name other errors.
    """
    above = next(lines_above(text, at, floor, 1), ("", at))
    if language == "node" and _CAMEL_CASE_HEADING.match(above[0]):
        return above[1], above[1]
    inner = None
    for line, start in lines_above(text, at, floor, _MOST_MESSAGE_LINES):
        if language == "java" and _JAVA_HEADING.match(line):
            start = _topmost_java_heading(text, start, floor)
            return start, start
        if _HEADING.match(line):
            if language != "java":
                return start, start
            inner = inner or (start, start)
        if not line.lstrip().startswith("--->") and (found := _INNER_HEADING.search(line[:2000])):
            inner = inner or (start, start + found.start())
        if ENTRY_START.match(line):
            break
    return inner or (above[1], above[1])


def _topmost_java_heading(text: str, start: int, floor: int) -> int:
    """A message may quote another exception on a line of its own."""
    for line, line_start in lines_above(text, start - 1, floor, _MOST_QUOTED_LINES):
        if not line.strip() or ENTRY_START.match(line):
            break
        if _JAVA_HEADING.match(line) and _INNER_HEADING.match(f" {line.lstrip()[:2000]}", 1):
            start = line_start
    return start


def _link(heading: str, frames: tuple[Frame, ...]) -> Link:
    found = _HEADING.match(heading) or _ANY_HEADING.match(heading)
    kind, message = (found[1], heading[found.end() :]) if found else ("", heading)
    message = message.strip()
    # Spring names the root last, so a long message keeps its end too.
    if len(message) > LONGEST_MESSAGE:
        nested = message.rfind("; nested exception is ", LONGEST_MESSAGE // 2)
        tail = message[nested:][: LONGEST_MESSAGE // 2] if nested > 0 else ""
        message = message[: min(nested, LONGEST_MESSAGE // 2) if tail else LONGEST_MESSAGE] + tail
    return Link(kind, "" if message == "null" else message, frames)


def _read_frames(text: str, at: int) -> tuple[tuple[Frame, ...], int]:
    found = _FRAMES.match(text, at)
    assert found
    return _parse_frames(found[0]), found.end()


@lru_cache(maxsize=256)
def _parse_frames(block: str) -> tuple[Frame, ...]:
    return tuple(filter(None, map(parse_frame, block.split("\n"))))


def _read_link(text: str, start: int) -> tuple[Link, int]:
    """The exception whose heading starts here, and where it ends. It may have no frames."""
    while text[start : start + 1].isspace():
        start += 1
    end = first_end = line_at(text, start)[1]
    for line, line_end in lines_below(text, end, _MOST_MESSAGE_LINES):
        if parse_frame(line) or line.lstrip().startswith("... "):
            frames, frames_end = _read_frames(text, end)
            return _link(text[start:end], frames), frames_end
        if _LINK.match(text, end):
            return _link(text[start:end], ()), end
        if ENTRY_START.match(line) or _HEADING.match(line):
            break
        end = line_end
    return _link(text[start:first_end], ()), first_end


def _printed_chain(text: str, first: Link, end: int) -> tuple[list[Link], int]:
    """Follow `Caused by`, `Wrapped by` and `root cause`. Suppressed exceptions are no causes."""
    links, current = [first], 0
    suppressed_indent: int | None = None
    while True:
        found = _LINK.match(text, end)
        if found and not found["resumed"]:
            link, end = _read_link(text, found.end())
            indent = len(found["indent"].expandtabs(4))
            if found["suppressed"]:
                suppressed_indent = min(indent, suppressed_indent or indent)
            elif suppressed_indent is None or indent < suppressed_indent:
                suppressed_indent, current = None, 0 if found["wrapper"] else len(links)
                links.insert(current, link)
            continue
        resumes_at = found.end() if found else _after_foreign_lines(text, end, first)
        if resumes_at is None:
            return links, end
        frames, end = _read_frames(text, resumes_at)
        if found or suppressed_indent is None:
            links[current] = links[current]._replace(frames=links[current].frames + frames)


def _after_foreign_lines(text: str, end: int, first: Link) -> int | None:
    """Where a Java trace goes on after a few lines that name no exception, if it does."""
    if first.frames[0].language != "java":
        return None
    for line, line_end in lines_below(text, end, _MOST_FOREIGN_LINES):
        if _HEADING.match(line) or _INNER_HEADING.search(line[:2000]):
            return None
        following = parse_frame(line_at(text, line_end + 1)[0])
        if following and following.language == "java" and _read_frames(text, line_end)[0]:
            return line_end
    return None


def _inspected_chain(text: str, first: Link, end: int) -> tuple[list[Link], int]:
    """Node prints an error's properties in braces. Of the errors among them, `cause` counts."""
    links = [first]
    close = text.find("\n}", end, end + (1 << 17))
    while found := _NODE_CAUSE.search(text, end, max(close, end)):
        link, end = _read_link(text, found.end())
        links.append(link)
    return links, max(close + 2, end)


def _dotnet_chain(
    text: str, heading: str, frames: tuple[Frame, ...], end: int
) -> tuple[list[Link], int]:
    """.NET names the whole chain first, and then prints the frames from the root outwards."""
    stacks = [frames]
    while (found := _LINK.match(text, end)) and found["outer"]:
        frames, end = _read_frames(text, found.end())
        stacks.append(frames)
    headings = _INNER.split(heading)
    stacks += [()] * (len(headings) - len(stacks))
    stacks[len(headings) - 1 :] = [sum(stacks[len(headings) - 1 :], ())]
    return [_link(*pair) for pair in zip(headings, reversed(stacks), strict=True)], end
