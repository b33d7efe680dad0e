"""Finds the traces that a logger wrote into a field: in JSON, in quotes, or in an OTLP span."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from restmeter.faults.traces.lines import line_at
from restmeter.faults.traces.model import Span, Trace
from restmeter.faults.traces.serialised import load_json, objects, trace_in_json
from restmeter.faults.traces.text import fullest_trace

_LONGEST_OBJECT = 1 << 18
# Two searches, since each is fast only while it starts with fixed text.
_ESCAPED_FRAME = re.compile(
    r'\\n(?:(?:\\t| |\|)+(?:at |File \\"|\S{1,300}\.go:\d)|/\S{1,300}\.go:\d+ \(0x)'
)
_LISTED_FRAMES = re.compile(
    r'"(?i:(?:extended_?)?stack(?:_?trace)?|frames|stepArray|trace(?:back)?)"'
    r': ?(?:\[\s*[{"]|" +at )'
)
_SEARCHES = ((_ESCAPED_FRAME, "\\"), (_LISTED_FRAMES, '":'))  # each with what it cannot do without
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"?')


def find_entries(text: str) -> Iterator[tuple[Span, str]]:
    """Each such trace in order, with the rest of its entry."""
    found = [pattern.search(text) if sign in text else None for pattern, sign in _SEARCHES]
    while marks := [mark.start() for mark in found if mark]:
        start, end = _extent_of_entry(text, min(marks))
        for trace, header in _read_entry(text[start:end]):
            yield Span(trace, start, end), header
        found = [
            mark and (mark if mark.start() >= end else pattern.search(text, end))
            for (pattern, _), mark in zip(_SEARCHES, found, strict=True)
        ]


def _extent_of_entry(text: str, at: int) -> tuple[int, int]:
    start = text.rfind("\n", 0, at) + 1
    if text.startswith(" ", start):
        opening = text.rfind("\n{\n", max(0, start - _LONGEST_OBJECT), start)
        closing = text.find("\n}", opening, start + _LONGEST_OBJECT)
        if opening >= 0 and closing > at:
            return opening + 1, closing + 2
    return start, line_at(text, at)[1]


def _read_entry(entry: str) -> Iterator[tuple[Trace, str]]:
    prefix, brace, rest = entry.partition("{")
    document = load_json(brace + rest) if brace and '"' not in prefix else None
    if isinstance(document, dict) and document:
        for part in _spans_of_export(document) if "resourceSpans" in document else [document]:
            if trace := trace_in_json(part):
                yield trace, prefix + _short_fields(part)
        return
    for quoted in _QUOTED.finditer(entry):
        with suppress(ValueError):
            if "\\n" in quoted[0] and (trace := fullest_trace(json.loads(quoted[0], strict=False))):
                yield trace, entry[: quoted.start()] + entry[quoted.end() :]
                return


def _spans_of_export(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each exception event of an OTLP export, as one flat object with its span's attributes."""

    def children(parent: Any, key: str) -> list[dict[str, Any]]:
        items = parent.get(key)
        return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []

    def attributes(owner: dict[str, Any]) -> dict[str, Any]:
        pairs = (each for each in children(owner, "attributes") if type(each.get("value")) is dict)
        return {str(each.get("key")): next(iter(each["value"].values()), None) for each in pairs}

    for resource in children(document, "resourceSpans"):
        for span in (
            s for scope in children(resource, "scopeSpans") for s in children(scope, "spans")
        ):
            for event in children(span, "events"):
                ids = {"time": event.get("timeUnixNano"), "traceId": span.get("traceId")}
                yield ids | attributes(span) | attributes(event)


def _short_fields(document: Any) -> str:
    """A JSON entry's numbers and the first lines of its strings, outer ones first."""
    lines: list[str] = []
    for fields in objects(document):
        if fields.keys().isdisjoint(("lineno", "linenumber", "line")) or not lines:
            for key, value in fields.items():
                if isinstance(value, str | int | float) and "stack" not in key:
                    first_line = str(value).partition("\n")[0]
                    lines.append(f"{key}={first_line[:2000]}")
    return "\n".join(lines)
