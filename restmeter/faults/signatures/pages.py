"""Reads what an error body says: JSON, an HTML or XML page, or plain text."""

import html
import json
import re
from collections.abc import Iterator

from restmeter.faults.signatures.generic import says_nothing
from restmeter.faults.signatures.headlines import Thrown, headline, split_type
from restmeter.faults.traces import Trace
from restmeter.faults.traces.bodies import LONGEST_BODY, visible_text
from restmeter.faults.traces.lines import TYPE

_MOST_FIELDS = 200
_TYPE_KEYS = {"exception", "exceptiontype", "exceptionclass", "errortype", "classname", "class"}
_TYPE_KEYS |= {"type", "name", "error", "title"}
# The first rank that says something is the message. Any other field comes after these.
_MESSAGE_KEYS = (
    {"message", "msg", "detail", "errormessage", "exceptionmessage", "errordescription"},
    {"error", "errors", "exception", "description", "details", "reason", "title", "cause"},
    {"trace", "stack", "stacktrace", "stacktracestring", "traceback"},
    {"code", "errorcode"},
)
_RANKS = {key: rank for rank, keys in enumerate(_MESSAGE_KEYS) for key in keys}
_INCIDENTAL = re.compile(r"(?:id|path|ur[il]|instance|time|timestamp|date|method|status|type|ref)$")
_IS_TYPE = re.compile(TYPE)
_CLASS = re.compile(r"(?:[\w$]+\.)*[A-Z][\w$]*")
_PROBLEM_TYPE = re.compile(
    r"(?!.*(?:rfc\d|about:blank))(?:https?:|urn:|/).*[/:#]([A-Za-z][\w-]+)/?"
)
_BROKEN_JSON = re.compile(r'"(\w{1,40})"\s*:\s*"((?:[^"\\]|\\.)*+)')
_LISTS_FRAMES = re.compile(r'"(?:lineNumber|lineno)"|class="(?:frame-filename|traceback")')
_DJANGO = re.compile(r"(\w{1,100})\s+at /[^\n]*\n(.*?)\n\nRequest Method:", re.S)
_DJANGO_TITLE = re.compile(r"<title>\s*(\w{1,100})\s+at /")
# Where servers put the error, best first: the text between two marks.
_PLACES = (
    ("<th>MESSAGE:</th><td>", "</td>"),  # Jetty
    ("<b>Exception</b></p><pre>", "</pre>"),  # Tomcat
    ("<b>Message</b>", "</p>"),
    (").</div><div>", "</div>"),  # Spring's whitelabel page
    ("<h3>Caused by:</h3><pre>", "</pre>"),  # Jetty, where the message is only the status
    ("<pre>", "</pre>"),  # Express and others
)


def read_error(text: str, trace: Trace | None) -> Thrown:
    """The exception's type and message in an error body with this `trace`. Either may be empty.

    A body that lists frames as fields or as markup is read as a trace, since those are no message.
    Nor is a page's footer.
    """
    if trace and _LISTS_FRAMES.search(text, 0, LONGEST_BODY):
        return split_type(trace.links[0].message, trace.links[0].kind)
    return read_error_as_text(
        text.partition("<footer")[0] if text.lstrip().startswith("<") else text
    )


def read_error_as_text(text: str) -> Thrown:
    """As `read_error`, for any other body. Signatures of version 1 read every body in this way."""
    text = text[:LONGEST_BODY].strip()
    if text.startswith("<"):
        return _error_in_page(text)
    if (fields := _json_fields(text)) is not None:
        return _error_in_fields(fields)
    if "\nRequest Method:" in text and (django := _DJANGO.match(text)):
        return Thrown(django[1], django[2])
    return headline(text)


def _error_in_page(page: str) -> Thrown:
    if value := _text_between(page, '<pre class="exception_value">', "</pre>"):
        title = _DJANGO_TITLE.search(page)
        return Thrown(title[1] if title else "", html.unescape(value))
    for start, end in _PLACES:
        if part := _text_between(page, start, end):
            thrown = headline(visible_text(part))
            if thrown.kind or not says_nothing(thrown.message):
                return thrown
    lines = visible_text(page.partition("<hr")[0]).split("\n")  # below the rule, the server signs
    return headline("\n".join(line for line in lines if not says_nothing(line)))


def _text_between(text: str, start: str, end: str) -> str:
    if (first := text.find(start)) < 0:
        return ""
    last = text.find(end, first := first + len(start))
    return text[first : last if last >= 0 else None]


def _json_fields(text: str) -> list[tuple[str, str]] | None:
    """Each string of a JSON body, outer ones first, under its key. None if it is not JSON."""
    if not text.startswith(("{", "[", '"')):
        return None
    try:
        return list(_keyed_strings(json.loads(text, strict=False)))
    except (ValueError, RecursionError):
        found = _BROKEN_JSON.findall(text) if text.startswith("{") else []
        return [(key.lower(), _unescaped(value)) for key, value in found[:_MOST_FIELDS]] or None


def _unescaped(value: str) -> str:
    try:
        return str(json.loads(f'"{value}"', strict=False))
    except ValueError:
        return value


def _keyed_strings(document: object) -> Iterator[tuple[str, str]]:
    queue = [("message", document)]
    for key, value in queue:
        if isinstance(value, str):
            yield key.lower().replace("_", ""), value
        elif len(queue) < _MOST_FIELDS and isinstance(value, dict):
            queue += list(value.items())[:_MOST_FIELDS]
        elif len(queue) < _MOST_FIELDS and isinstance(value, list):
            if all(isinstance(item, str) for item in value):
                queue.append((key, "\n".join(value)))
            else:
                queue += [(key, item) for item in value[:_MOST_FIELDS]]


def _error_in_fields(fields: list[tuple[str, str]]) -> Thrown:
    kind = ""
    candidates = []
    for key, value in fields:
        if key in _TYPE_KEYS and (named := _exception_type(key, value)):
            kind = kind or named
        elif key in _RANKS or not _INCIDENTAL.search(key[-9:]):
            candidates.append((_RANKS.get(key, len(_MESSAGE_KEYS)), value))
    # Beside a standard field, the others are context, such as a link to a help page.
    standard = [each for each in candidates if each[0] < len(_MESSAGE_KEYS)]
    if not standard:
        return split_type("\n".join(sorted(value for _, value in candidates)), kind)
    for _, value in sorted(standard, key=lambda each: each[0]):
        thrown = headline(value)
        if thrown.kind or not says_nothing(thrown.message):
            return Thrown(thrown.kind or kind, thrown.message)
    return Thrown(kind, "")


def _exception_type(key: str, value: str) -> str:
    """The type of exception or problem that a JSON field names, or else nothing."""
    if len(value) > 300:
        return ""
    if (_CLASS if key.startswith("exception") else _IS_TYPE).fullmatch(value):
        return value
    problem = _PROBLEM_TYPE.fullmatch(value) if key == "type" else None
    return problem[1] if problem else ""
