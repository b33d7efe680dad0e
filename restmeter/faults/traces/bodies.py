"""Finds the trace in a response's body: JSON, a framework's debug page, or plain text."""

import html
import re

from restmeter.faults.traces.model import LONGEST_MESSAGE, Frame, Link, Trace
from restmeter.faults.traces.serialised import load_json, trace_in_json
from restmeter.faults.traces.text import fullest_trace

LONGEST_BODY = 1 << 20
# Any frame has one of these, and most bodies have none. One pattern for all would be much slower.
_INDENTED_AT = ("  at ", "\tat ", "\\tat ")
_FILE_AND_LINE = re.compile(r"\.\w{1,6}:\d")
_LINE_BREAK = re.compile(r"<(?:br|/?(?:p|div|pre|h\d|tr|li|title|textarea))\b[^<>]*>", re.I)
_TAG = re.compile(r"<[/!?]?[A-Za-z-][^<>]*>")
_UNSEEN = re.compile(
    r"<(style|script|(?:timestamp|path|\w{0,20}id)(?=>))\b.*?(?:</\1>|\Z)", re.I | re.S
)
_COMMENT_MARK = re.compile(r"<!--|-->")
_STARLETTE_FRAME = re.compile(
    r'class="frame-filename">([^<]*)</span>,\s*line <i>(\d{1,9})</i>,\s*in <b>(.{0,300}?)</b>'
)
_STARLETTE_ERROR = re.compile(r"<h2>([\w.]++):? ?([^<]*+)</h2>")


def trace_in_body(text: str) -> Trace | None:
    """The trace that a decoded body shows, if any."""
    text = text[:LONGEST_BODY]
    if not _may_have_frames(text):
        return None
    start = text.lstrip()[:1]
    if start == "<":
        # Werkzeug's page has the plain traceback in a comment.
        return _starlette_page_trace(text) or fullest_trace(
            visible_text(_COMMENT_MARK.sub("\n", text))
        )
    document = load_json(text.strip()) if start in '{["' else None
    return (trace_in_json(document) if document else None) or fullest_trace(text)


def _may_have_frames(text: str) -> bool:
    has_word = "line" in text.lower() or any(word in text for word in _INDENTED_AT)
    return has_word or bool(_FILE_AND_LINE.search(text))


def visible_text(markup: str) -> str:
    """What a browser would show of a page, line by line."""
    if "<" in markup:
        markup = _TAG.sub(" ", _LINE_BREAK.sub("\n", _UNSEEN.sub("", markup)))
    try:
        return html.unescape(markup).replace("\xa0", " ")
    except ValueError:  # a character reference with thousands of digits
        return markup


def _starlette_page_trace(page: str) -> Trace | None:
    """Starlette's page has no plain trace in it. Its frames are innermost first."""
    frames = tuple(
        Frame("python", html.unescape(function), visible_text(file), int(line) or None)
        for file, line, function in _STARLETTE_FRAME.findall(page)
    )
    if not frames or not (error := _STARLETTE_ERROR.search(page)):
        return None
    return Trace((Link(error[1], visible_text(error[2])[:LONGEST_MESSAGE], frames),))
