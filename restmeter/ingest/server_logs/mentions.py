"""What a log's entry and a request may have in common: a request line, an id, or a value.

Both sides are reduced to the same texts here, so that the join only has to compare them.
"""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from restmeter.faults.traces import Trace
from restmeter.proxy_addons.headers import header_fields

_METHOD = "GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|TRACE|QUERY"
_TARGET = r"(?:https?://[^/\s]+)?(?P<target>/[^\s\"]*)"
_REQUEST_LINES = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?P<method>{_METHOD})\W{{0,2}}\s+\W?{_TARGET}",
        rf"Exception on {_TARGET} \[(?P<method>{_METHOD})\]",  # Flask
        rf"(?:Server Error|Service Unavailable|Bad Gateway|Not Implemented): {_TARGET}",  # Django
        rf"(?i)\b\w*(?:path|ur[il]|target)\s?[=:]\s?\"?{_TARGET}(?<!\.py)(?<!\.js)(?<!\.go)(?![^\s\"])",
    )
]
_METHOD_FIELD = re.compile(rf"(?i:method)\s?[=:]\s?\"?({_METHOD})\b")
_PARAMETER = re.compile(r"/(?:\{\w+\}|:[a-z]\w+|<[\w:]+>)(?:/|$)")
_SIMPLE_TARGET = re.compile(r"[\w/?&=.-]{0,1999}[\w/=-]", re.ASCII)
_TARGET_END = re.compile(r'[\s"\\\x00-\x1f]')
_FAILED = re.compile(r"[\s=:|]5\d\d(?![\w.])")
_ID_HEADER = re.compile(
    rb"(?i)(?:request|req|correlation|trace|transaction|error)-?id$|^b3$|^trace"
)
_ID_HINT = re.compile(rb"(?i)id:|b3:|trace")
_ID_FIELD = re.compile(
    r'(?i)"(?:(?:request|req|correlation|trace|error|incident|log)[_-]?)(?:id|ref)"\s*:\s*"([^"]+)"'
)
_ID_TOKEN = re.compile(r"[A-Za-z0-9][\w-]{2,99}")
_LIKE_AN_ID = re.compile(r"\d|^.{16}")
_HEX_RUN = re.compile(r"\b[0-9a-f]+\b")
_TRACE_ID = re.compile(r"\b[0-9a-f]{32}\b")
_QUOTED_OR_NUMBER = re.compile(r"'([^'\n]{1,200})'|\"([^\"\n]{1,200})\"|(?<![\w.])(-?\d[\w.-]*)")
_PREFIX_SEGMENTS = 3  # that a gateway or a router may have taken off the path that is logged


def named_request(header: str) -> str | None:
    """The request that an entry says it is about, as `spellings` would write it."""
    return _request_in(header) if "/" in header else None


def failed_request(line: str) -> str | None:
    """The request on a line of an access log, if that got a 5XX."""
    return _request_in(line) if "/" in line and _FAILED.search(line, 0, 3000) else None


def spellings(method: str, target: str) -> set[str]:
    """Each way in which a log may name this request."""
    path, mark, query = target.partition("?")
    segments = path.split("/", _PREFIX_SEGMENTS + 1)
    paths = ("/" + "/".join(segments[n:]) for n in range(1, max(len(segments), 2)))
    targets = {_plain(tail + end) for tail in paths for end in {"", mark + query}}
    return targets | {f"{method} {target}" for target in targets}


def without_query(spelling: str) -> str:
    """Loggers reorder, mask and cut queries, so only the rest must agree."""
    return spelling.partition("?")[0].rstrip(".,:;')]") or "/"


def path_of(spelling: str) -> str:
    """The path alone, of a spelling or of a request's target."""
    target = spelling if spelling.startswith("/") else spelling.partition(" ")[2]
    return _plain(target.partition("?")[0])


def request_ids(
    request_headers: bytes | None, response_headers: bytes | None, body: str
) -> set[str]:
    """The request and trace ids of an exchange."""
    headers = (
        each for each in (request_headers, response_headers) if each and _ID_HINT.search(each)
    )
    fields = (field for each in headers for field in header_fields(each))
    values = [value.decode(errors="replace") for name, value in fields if _ID_HEADER.search(name)]
    values += _ID_FIELD.findall(body, 0, 4000)
    ids = {token.lower() for value in values for token in _ID_TOKEN.findall(value)}
    # A fuzzer may send any word as an id, and a log has many words.
    return {name for name in ids.union(*map(_TRACE_ID.findall, ids)) if _LIKE_AN_ID.search(name)}


def id_shape(name: str) -> str:
    """What the ids of one kind have in common."""
    return (
        _HEX_RUN.sub("x", name) if "-" in name else f"{len(name)} {bool(_HEX_RUN.fullmatch(name))}"
    )


def possible_ids(header: str) -> Iterator[str]:
    """The words of an entry that may be ids. A bare number is one only if the entry says so."""
    for found in _ID_TOKEN.finditer(header, 0, 4000):
        token, before = found[0].lower(), header[max(0, found.start() - 5) : found.start()]
        if not token.isdecimal() or len(token) > 9 or "id" in before.lower():
            yield token.removeprefix("0x")


def echoed_values(message: str) -> list[str]:
    """The parts of a message that may be values which the request sent."""
    line = message.partition("\n")[0]
    values = ["".join(groups) for groups in _QUOTED_OR_NUMBER.findall(line)]
    return [*values[:2], line.rpartition(" ")[2]] if line else []


def origin(trace: Trace) -> str | None:
    """Where a trace's root was thrown, in words that a page and a log would agree on."""
    frame = next(trace.frames_from_root(), None)
    return frame and f"{frame.file} {frame.line}"


def _request_in(text: str) -> str | None:
    for pattern in _REQUEST_LINES:
        if found := pattern.search(text, 0, 10_000):
            if _PARAMETER.search(found["target"]):  # a route, and no request's own path
                continue
            field = None if "method" in pattern.groupindex else _METHOD_FIELD.search(text)
            method = field[1] if field else found.groupdict().get("method")
            target = _plain(found["target"])
            return f"{method} {target}" if method else target
    return None


def _plain(target: str) -> str:
    """A target however it was escaped, and without what a sentence may have put after it."""
    if _SIMPLE_TARGET.fullmatch(target):
        return target
    plain = unquote(target[:2000]).encode("ascii", "ignore").decode()
    return _TARGET_END.split(plain, maxsplit=1)[0].rstrip("?.,:;')]") or "/"
