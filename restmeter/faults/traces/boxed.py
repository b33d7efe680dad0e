"""Reads the Python tracebacks that rich draws in boxes, as structlog's console output does."""

import re

from restmeter.faults.traces.lines import lines_below
from restmeter.faults.traces.model import LONGEST_MESSAGE, Frame, Link, Span, Trace

FIRST_LINE = r" *╭─+ Traceback \(most"
_BOX = re.compile(rf"\n{FIRST_LINE}[^\n]*((?:\n *│[^\n]*+)++)\n *╰[^\n]*")
_PLACE = re.compile(r"(\S+\.py):(\d{1,9})in(\S+)")
_EXCEPTION = re.compile(r"\s*([\w.]+):?([^\n]*)")
_CHAINED = re.compile(r"\s*(?:During handling of|The above exception)")


def read(text: str, at: int, floor: int) -> Span | None:
    """The traceback whose first box follows the line feed at `at`."""
    links: list[Link] = []
    end, following = at, _BOX.match(text, at)
    while following and (thrown := _EXCEPTION.match(text, following.end())):
        links.insert(0, Link(thrown[1], thrown[2].strip()[:LONGEST_MESSAGE], _frames(following[1])))
        end, following = thrown.end(), _next_box(text, thrown.end())
    return Span(Trace(tuple(links)), at + 1, end) if links else None


def _next_box(text: str, end: int) -> re.Match[str] | None:
    is_chained = False
    for line, line_end in lines_below(text, end, 20):
        is_chained = is_chained or bool(_CHAINED.match(line))
        if box := _BOX.match(text, line_end):
            return box if is_chained else None
    return None


def _frames(box: str) -> tuple[Frame, ...]:
    """A place may be wrapped over several lines. Blank lines set it apart from the source."""
    rows = "\n".join(line.strip().strip("│").replace(" ", "") for line in box.split("\n"))
    places = (_PLACE.fullmatch(part.replace("\n", "")[:1000]) for part in rows.split("\n\n"))
    return tuple(Frame("python", p[3], p[1], int(p[2])) for p in reversed([*places]) if p)
