"""The totals of a JaCoCo XML report."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from restmeter.ingest.coverage.reports import COUNTERS, DamagedReport, Totals, parse_xml

if TYPE_CHECKING:
    from lxml.etree import _Element

TAIL_BYTES = 2048

_SESSION = re.compile(r"""<sessioninfo\s[^<>]*?\bstart=["'](\d{1,15})["']""")
# Counters between the end of a package or group and the end of the report are the report's own.
_ENDING = re.compile(rb"</(?:package|group)>\s*((?:<counter\s[^<>]*/>\s*)+)</report>\s*\Z")
_COUNTER = re.compile(rb'<counter type="([A-Z]+)" missed="(\d{1,15})" covered="(\d{1,15})" ?/>')
_PARTS = (("group", "package"), ("sourcefile",), ("class",), ("method",))

_Counters = dict[str, tuple[int, int]]  # covered and total, by type


def session_start(head: str) -> int | None:
    """When the report's first session began, in epoch milliseconds.

    JaCoCo starts a new session whenever its counters go back to zero.
    """
    return min(map(int, _SESSION.findall(head)), default=None)


def totals_from_tail(tail: bytes) -> Totals | None:
    """The totals from a report's last bytes, which spares parsing megabytes.

    None unless the report ends just as JaCoCo writes it.
    """
    ending = _ENDING.search(tail)
    found = _COUNTER.findall(ending[1]) if ending else []
    if not ending or len(found) != ending[1].count(b"<"):
        return None
    counters = {kind.decode(): (int(hit), int(hit) + int(missed)) for kind, missed, hit in found}
    return Totals(_flatten_counters(counters))


def totals(path: Path) -> Totals:
    """The totals and the time of the dump, from parsing the whole report."""
    report = parse_xml(path)
    dumps = [session.get("dump", "") for session in report.iterchildren("sessioninfo")]
    latest = max((int(dump) for dump in dumps if re.fullmatch(r"\d{1,15}", dump)), default=0)
    return Totals(_flatten_counters(_counters(report)), latest / 1000 if latest else None)


def _counters(element: "_Element") -> _Counters:
    """An element's own counters; without any, the sum of its parts on the next level down."""
    own = {
        each.get("type", ""): _covered_and_total(each) for each in element.iterchildren("counter")
    }
    if own:
        return own
    for tags in _PARTS:
        if summed := _sum_counters(_counters(part) for part in element if part.tag in tags):
            return summed
    return {}


def _covered_and_total(counter: "_Element") -> tuple[int, int]:
    covered, missed = counter.get("covered", "").strip(), counter.get("missed", "").strip()
    if not all(number.isdecimal() and len(number) <= 15 for number in (covered, missed)):
        raise DamagedReport(
            f"has a counter on line {counter.sourceline} with covered={covered[:20]!r} and "
            f"missed={missed[:20]!r}, where whole numbers belong"
        )
    return int(covered), int(covered) + int(missed)


def _sum_counters(parts: Iterable[_Counters]) -> _Counters:
    summed: _Counters = {}
    for part in parts:
        for kind, (covered, total) in part.items():
            before = summed.get(kind, (0, 0))
            summed[kind] = (before[0] + covered, before[1] + total)
    return summed


def _flatten_counters(counters: Mapping[str, tuple[int, int]]) -> tuple[int | None, ...]:
    return tuple(count for kind in COUNTERS for count in counters.get(kind, (None, None)))
