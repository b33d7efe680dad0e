"""Finds the traces in a stretch of a log, each with the entry that reported it."""

import heapq
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from restmeter.faults.traces.lines import ENTRY_START, TROUBLE, line_at, lines_above
from restmeter.faults.traces.model import Trace
from restmeter.faults.traces.serialised import load_json, objects, trace_in_json
from restmeter.faults.traces.text import find_spans, fullest_trace

_MOST_HEADER_LINES = 30
_LONGEST_HEADER = 20_000
_LONGEST_OBJECT = 1 << 18
# Two searches, since each is fast only while it starts with fixed text.
_ESCAPED_FRAME = re.compile(
    r'\\n(?:(?:\\t| |\|)+(?:at |File \\"|\S{1,300}\.go:\d)|/\S{1,300}\.go:\d+ \(0x)'
)
_LISTED_FRAMES = re.compile(
    r'"(?i:(?:extended_?)?stack(?:_?trace)?|frames|stepArray|trace(?:back)?)"'
    r': ?(?:\[\s*[{"]|" +at )'
)
_ACCESS_LINE = re.compile(r'HTTP/[\d.]+" \d{3} |^\S+ /\S* \d{3} ')
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"')


class Record(NamedTuple):
    """One trace in a log. The offsets are those of its first line's start and last line's end."""

    trace: Trace
    start: int
    end: int
    header: str  # what the logger wrote with it, if anything: in JSON, each field as `key=value`
    header_start: int


def find_records(text: str) -> Iterator[Record]:
    """Each trace of the text, in order. Every line of the text, the first too, follows a `\\n`."""
    end = 0
    for record in heapq.merge(_printed(text), _structured(text), key=lambda record: record.start):
        if record.end >= end:
            yield record
            end = record.end


def _printed(text: str) -> Iterator[Record]:
    floor = 0
    for trace, start, end in find_spans(text):
        first_line, header_end = line_at(text, start)
        header_start = start
        if not ENTRY_START.match(first_line):
            header_end = start + max(0, first_line.find(trace.links[0].kind))
            header_start = _start_of_header(text, start, floor)
        header = text[header_start:header_end][:_LONGEST_HEADER]
        yield Record(trace, start, end, header, header_start)
        floor = end


def _start_of_header(text: str, start: int, floor: int) -> int:
    """Where the entry above a trace starts, if it tells of trouble. Others are not its own."""
    nearest = None
    for line, line_start in lines_above(text, start - 1, floor, _MOST_HEADER_LINES):
        is_trouble = TROUBLE.search(line, 0, 300) and not _ACCESS_LINE.search(line, 0, 3000)
        if nearest is None and line.strip():
            nearest = line_start if is_trouble else start
        if ENTRY_START.match(line):
            if not is_trouble:
                break
            # java.util.logging puts the time on a line of its own, above the level.
            above = next(lines_above(text, line_start - 1, floor, 1), ("", 0))
            is_dated_above = line.startswith(("SEVERE: ", "WARNING: ")) and above[0][3:4] == " "
            return above[1] if is_dated_above and ENTRY_START.match(above[0]) else line_start
    return nearest or start


def _structured(text: str) -> Iterator[Record]:
    """The traces that lie within one line, as JSON or in quotes, or in an indented JSON object."""
    patterns = [_ESCAPED_FRAME, _LISTED_FRAMES]
    found = [pattern.search(text) for pattern in patterns]
    while marks := [mark.start() for mark in found if mark]:
        start, end = _extent_of_entry(text, min(marks))
        for trace, header in _read_entry(text[start:end]):
            yield Record(trace, start, end, header[:_LONGEST_HEADER], start)
        found = [
            mark and (mark if mark.start() >= end else pattern.search(text, end))
            for pattern, mark in zip(patterns, found, strict=True)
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
