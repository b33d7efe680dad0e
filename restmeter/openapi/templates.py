"""Splits path templates and request targets into segments."""

import re
from collections.abc import Collection

# The literal text around a segment's parameters: `pets` is (b"pets",), `{id}` is (b"", b"") and
# `{name}.json` is (b"", b".json").
Segment = tuple[bytes, ...]
PARAMETER: Segment = (b"", b"")
EMPTY: Segment = (b"",)
ANY_SEGMENTS: Segment = ()  # stands for any number of segments, or none

BRACES = re.compile(r"\{(?:[^{}]|\{[^{}]*\})*+\}")  # Spring writes {id:\d{3}}
_QUERY_EXPRESSION = re.compile(r"\{([?&#])([^{}]*)\}?")  # RFC 6570, as in /pets{?page,size}
_PATH = re.compile(rf"(?:(?!\{{[?&#])(?:{BRACES.pattern}|[^?#]))*+", re.DOTALL)
_ESCAPE = re.compile(rb"%(?=[0-9A-Fa-f]{2})")
_ORIGIN = re.compile(rb"[A-Za-z][A-Za-z0-9+.-]*://[^/]*")
_MATRIX_PARAMETER = re.compile(rb";([\w.-]+)=[^;/]*")


def split_key(key: str) -> tuple[str, str]:
    """A key of `paths` as its path, and what follows from `?` or `#` on."""
    key = re.sub(r"[\0-\2]", "", key).strip()
    path = found[0] if (found := _PATH.match(key)) else ""
    rest = _QUERY_EXPRESSION.sub(_spell_out_query, key[len(path) :])
    return path.replace("{/", "/{"), rest


def _spell_out_query(expression: re.Match[str]) -> str:
    names = (name.strip("* ") for name in expression[2].split(","))
    return expression[1] + "&".join(f"{name}={{{name}}}" for name in names)


def parse_template(template: str) -> tuple[Segment, ...]:
    """The segments of a key of `paths`, without any query or fragment. The root has one, empty."""
    marked = BRACES.sub("\0", split_key(template)[0])
    return tuple(map(parse_segment, marked.removeprefix("/").split("/")))


def parse_segment(marked: str) -> Segment:
    """A segment from its text, which has a NUL for each parameter."""
    return tuple(map(_percent_decode, marked.encode(errors="replace").split(b"\0")))


def parameter_names(template: str) -> list[str]:
    """The parameters of a template's path in order, by their bare names."""
    return [bare_name(braces) for braces in BRACES.findall(split_key(template)[0])]


def bare_name(braces: str) -> str:
    """A parameter without what frameworks add, as in `{id:[0-9]+}`, `{*rest}` or `{name=a/*}`."""
    return re.split(r"[:=]", braces[1:-1], maxsplit=1)[0].strip("*+;? ").removesuffix("...")


def fold_case(text: bytes) -> bytes:
    """The text in lower case. Bytes that are not UTF-8 stay."""
    if text.isascii():
        return text.lower()
    return text.decode(errors="surrogateescape").lower().encode(errors="surrogateescape")


def without_matrix_parameters(path: bytes, declared: Collection[bytes] = ()) -> bytes:
    """A path without each `;name=value` that is not `declared`.

    One that opens its segment may be all of a parameter's value, so only a session id goes there.
    """

    def replacement(found: re.Match[bytes]) -> bytes:
        opens = path[found.start() - 1 : found.start()] == b"/"
        stays = found[1] in declared or (opens and found[1].lower() != b"jsessionid")
        return found[0] if stays else b""

    return _MATRIX_PARAMETER.sub(replacement, path)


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


def parameter_values(segment: Segment, text: bytes) -> tuple[bytes, ...]:
    """What stands between a segment's literals, in a text that fits it in some letter case."""
    if len(segment) == 1:
        return ()
    rest, values = text[len(segment[0]) : len(text) - len(segment[-1])], []
    for literal in segment[1:-1]:
        at = rest.find(literal, 1) if literal in rest[1:] else rest.lower().find(literal.lower(), 1)
        values.append(rest[: max(at, 0)])
        rest = rest[max(at, 0) + len(literal) :]
    return (*values, rest)
