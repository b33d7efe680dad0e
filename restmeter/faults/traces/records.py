"""Finds the traces in a stretch of a log, each with the entry that reported it."""

import heapq
import re
from collections.abc import Iterator
from typing import NamedTuple

from restmeter.faults.traces.lines import ENTRY_START, TROUBLE, TYPE, line_at, lines_above
from restmeter.faults.traces.model import Trace
from restmeter.faults.traces.structured import find_entries
from restmeter.faults.traces.text import find_spans

_MOST_HEADER_LINES = 30
_LONGEST_HEADER = 20_000
_JAVA_TYPE = re.compile(rf"{TYPE}|[\w$]+\.[\w$.]+")
_ACCESS_LINE = re.compile(r'HTTP/[\d.]+" \d{3} |^\S+ /\S* \d{3} ')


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
        if _is_fragment(trace):
            continue
        first_line, header_end = line_at(text, start)
        header_start = start
        if not ENTRY_START.match(first_line):
            header_end = start + max(0, first_line.find(trace.links[0].kind))
            header_start = _start_of_header(text, start, floor)
        header = text[header_start:header_end][:_LONGEST_HEADER]
        yield Record(trace, start, end, header, header_start)
        floor = end


def _is_fragment(trace: Trace) -> bool:
    """Whether these are Java frames that other output has parted from their exception."""
    frames = trace.links[0].frames
    is_java = bool(frames) and frames[0].language == "java"
    return is_java and len(trace.links) == 1 and not _JAVA_TYPE.fullmatch(trace.root.kind)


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
    for span, header in find_entries(text):
        yield Record(*span, header[:_LONGEST_HEADER], span.start)
