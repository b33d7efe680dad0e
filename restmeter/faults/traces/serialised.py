"""Reads an exception out of JSON, whether it is a printed trace in a string or a list of frames."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from restmeter.faults.traces.at_frames import nested_in_message
from restmeter.faults.traces.model import LONGEST_MESSAGE, Frame, Link, Trace
from restmeter.faults.traces.text import fullest_trace

_MOST_OBJECTS = 300
_LONGEST_CHAIN = 30
# Keys, as `_plain_key` writes them. Of each kind, the first that an object has counts.
_KINDS = (
    *("exctype", "exceptiontype", "exceptionclass", "errortype", "classname", "class"),
    *("exception", "type", "name", "kind"),
)
_MESSAGES = ("excvalue", "exceptionmessage", "errormessage", "message", "value", "error", "msg")
_CAUSES = ("cause", "innerexception", "causedby", "previous")
_OWNERS = ("classname", "declaringclass", "class")
_FUNCTIONS = ("methodname", "method", "functionname", "function", "func", "name")
_FILES = ("filename", "file", "abspath", "source", "filepath")
_LINES = ("linenumber", "lineno", "line")
_LANGUAGES = {"py": "python", "go": "go", "s": "go", "cs": ".net"}
_NOT_A_LETTER = re.compile("[^a-z]")
_TYPE_NAME = re.compile(r"(?:[\w$]+\.)*[A-Z][\w$+`]*")

Fields = dict[str, Any]


def load_json(text: str) -> Any:
    """A JSON document or, if it is broken or cut, as much as there is before that. Else None."""
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        return None
    except ValueError as error:
        from pydantic_core import from_json

        is_in_string = "Unterminated string" in str(error)
        start = text.rstrip("\\") + '"' if is_in_string else text[: getattr(error, "pos", 0)]
        with suppress(ValueError):
            return from_json(start.encode(errors="replace"), allow_partial=True)
    return None


def _plain_key(key: str) -> str:
    """A key in lower case and without punctuation, so that `stack_trace` equals `StackTrace`."""
    return _NOT_A_LETTER.sub("", key[:100].lower())


def objects(document: Any) -> Iterator[Fields]:
    """The objects of a document, outer ones first, each with plain keys."""
    queue = [document]
    for value in queue:
        if isinstance(value, dict):
            yield {_plain_key(key): item for key, item in value.items()}
        if isinstance(value, dict | list) and len(queue) < _MOST_OBJECTS:
            items = value.values() if isinstance(value, dict) else value
            queue += [item for item in items if isinstance(item, dict | list)][:_MOST_OBJECTS]


def trace_in_json(document: Any) -> Trace | None:
    """The outermost exception that has frames, with its causes."""
    for fields in objects({"trace": document} if isinstance(document, list | str) else document):
        if links := _chain(fields, _LONGEST_CHAIN):
            return Trace((*links, *nested_in_message(links[-1].message)))
    return None


def _chain(fields: Fields, depth: int) -> list[Link]:
    """The links of the exception that this object is. It is none unless one of them has frames."""
    kind, message = _first_text(fields, _KINDS, _TYPE_NAME), _first_text(fields, _MESSAGES)
    own = Link(kind, message[:LONGEST_MESSAGE])
    links = _links_in_fields(fields, own, may_list=depth > 0) or [own]
    cause = next((fields[key] for key in _CAUSES if isinstance(fields.get(key), dict)), None)
    if cause and depth and len(links) == 1:
        links += _chain(next(objects(cause)), depth - 1)
    return links if depth < _LONGEST_CHAIN or any(link.frames for link in links) else []


def _links_in_fields(fields: Fields, own: Link, *, may_list: bool) -> list[Link]:
    printed: list[Trace] = []
    for key, value in fields.items():
        if isinstance(value, list) and value and key != "suppressed":
            if frames := _frames(value):
                return [own._replace(frames=frames)]
            # structlog lists the links of a chain.
            if may_list and all(isinstance(item, dict) and "frames" in item for item in value):
                return [link for item in value for link in _chain(next(objects(item)), 0)]
            if all(isinstance(item, str) for item in value):
                value = "\n".join(item.rstrip("\n") for item in value)
        is_stack = isinstance(value, str) and ("\n" in value or "stack" in key)
        if is_stack and (trace := fullest_trace(value)):
            printed.append(trace)
    if not printed:
        return []
    first, *causes = max(printed, key=lambda trace: trace.frame_count).links
    # Frames alone, with the type and the message in fields beside them.
    return [Link(first.kind or own.kind, first.message or own.message, first.frames), *causes]


def _frames(items: list[Any]) -> tuple[Frame, ...]:
    frames: list[Frame] = []
    for item in items:
        fields = {_plain_key(k): v for k, v in item.items()} if isinstance(item, dict) else {}
        owner, function, file = (_first_text(fields, k) for k in (_OWNERS, _FUNCTIONS, _FILES))
        line = str(next((fields[key] for key in _LINES if key in fields), ""))
        if not line or not (owner or (file and function)):
            if frames:
                continue
            return ()
        language = _LANGUAGES.get(file.rpartition(".")[2], "java" if owner else "node")
        function = f"{owner}.{function}" if owner else function
        number = int(line) if line.isdecimal() and len(line) < 10 else 0
        frames.append(Frame(language, function, file, number or None))
    return tuple(reversed(frames) if frames[-1].language == "python" else frames)


def _first_text(fields: Fields, keys: tuple[str, ...], form: re.Pattern[str] | None = None) -> str:
    texts = (fields[key] for key in keys if isinstance(fields.get(key), str))
    return next((text for text in texts if text and (not form or form.fullmatch(text[:300]))), "")
