"""Splits path templates and request targets into segments."""

import re

# The literal text around a segment's parameters: `pets` is (b"pets",), `{id}` is (b"", b"") and
# `{name}.json` is (b"", b".json").
Segment = tuple[bytes, ...]
PARAMETER: Segment = (b"", b"")

_BRACES = re.compile(r"\{(?:[^{}]|\{[^{}]*\})*+\}")  # Spring writes {id:\d{3}}
_QUERY_EXPRESSION = re.compile(r"\{[?&#].*", re.DOTALL)  # RFC 6570, as in /pets{?page,size}
_CATCH_ALL = re.compile(r"/(?:\*\*|\{\*[^{}/]*\}|\{[^{}/:]*\+\})$")
_ESCAPE = re.compile(rb"%(?=[0-9A-Fa-f]{2})")
_ORIGIN = re.compile(rb"[A-Za-z][A-Za-z0-9+.-]*://[^/]*")


def parse_template(template: str) -> tuple[Segment, ...]:
    """The segments of a key of `paths`, without any query or fragment. The root has one, empty."""
    marked = _BRACES.sub("\0", _QUERY_EXPRESSION.sub("", template.strip()))
    path = re.split(r"[?#]", marked, maxsplit=1)[0].encode(errors="replace")
    return tuple(
        tuple(_percent_decode(text) for text in segment.split(b"\0"))
        for segment in path.removeprefix(b"/").split(b"/")
    )


def parameter_names(template: str) -> list[str]:
    """A template's parameters in order, by their bare names.

    What frameworks add, as in `{id:[0-9]+}` or `{*rest}`, is left out.
    """
    found = _BRACES.findall(_QUERY_EXPRESSION.sub("", template))
    return [braces[1:-1].partition(":")[0].strip("*+ ") for braces in found]


def is_catch_all(template: str) -> bool:
    """Whether it ends in `/**`, `/{*rest}` or `/{rest+}`, which frameworks match at any depth."""
    return bool(_CATCH_ALL.search(template))


def split_target(target: bytes) -> list[bytes]:
    """The decoded segments of a request target. One without a path, such as `*`, has none."""
    path = target.partition(b"?")[0]
    if path[:1] != b"/":
        if origin := _ORIGIN.match(path):
            path = path[origin.end() :]
        elif path:
            return []
    segments = path[1:].split(b"/")
    if 37 in path:  # "%", by number because that is the quickest test
        return [_percent_decode(part) if 37 in part else part for part in segments]
    return segments


def _percent_decode(text: bytes) -> bytes:
    """Equal to `unquote_to_bytes`, but quicker on the long values that fuzzers send."""
    escaped = _ESCAPE.sub(rb"\\x", text.replace(b"\\", b"\\\\"))
    return escaped.decode("unicode_escape").encode("latin-1")


def fits(segment: Segment, text: bytes) -> bool:
    """Whether a request's segment fits a template's.

    Each literal takes its earliest place, which is exact and needs no backtracking.
    """
    if len(segment) == 1:
        return text == segment[0]
    if not text.startswith(segment[0]) or not text.endswith(segment[-1]):
        return False
    position = len(segment[0])
    for literal in segment[1:-1]:
        position = text.find(literal, position + 1)
        if position < 0:
            return False
        position += len(literal)
    return position < len(text) - len(segment[-1])
