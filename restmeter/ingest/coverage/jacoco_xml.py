"""The totals of a JaCoCo XML report, and whether they agree with what it lists."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from restmeter.ingest.coverage.numbers import stated_count
from restmeter.ingest.coverage.reports import COUNTERS, Counts, DamagedReport, Totals
from restmeter.ingest.coverage.summaries import disagreements
from restmeter.ingest.coverage.xml_files import parse_xml

if TYPE_CHECKING:
    from lxml.etree import _Element

TAIL_BYTES = 2048

_SESSION = re.compile(r"""<sessioninfo\s[^<>]*?\bstart=["'](\d{1,15})["']""")
# Counters between the end of a package or group and the end of the report are the report's own.
_ENDING = re.compile(rb"</(?:package|group)>\s*((?:<counter\s[^<>]*/>\s*)+)</report>\s*\Z")
_COUNTER = re.compile(rb'<counter type="([A-Z]+)" missed="(\d{1,15})" covered="(\d{1,15})" ?/>')
_PARTS = (("group", "package"), ("sourcefile",), ("class",), ("method",))
# How to count what a report lists, in the order of `Totals.counts`. `//` is slower.
_LISTED = (
    "sum(descendant::line/@cb)",
    "sum(descendant::line/@cb) + sum(descendant::line/@mb)",
    "count(descendant::line[@ci > 0])",
    "count(descendant::line)",
    "count(descendant::method[counter/@covered > 0])",
    "count(descendant::method)",
)
_HAS_ODD_RECORD = (
    "boolean(descendant::line[not(@nr > 0 and @nr < 2147483648 and @ci >= 0 and @mb >= 0"
    " and @cb >= 0)] | descendant::method[@line and not(@line >= 0)])"
)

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
    problems: list[str] = []
    report = parse_xml(path, problems)
    dumps = [session.get("dump", "") for session in report.iterchildren("sessioninfo")]
    latest = max((int(dump) for dump in dumps if re.fullmatch(r"\d{1,15}", dump)), default=0)
    counts = _flatten_counters(_counters(report, problems))
    if problems and not any(counts):
        raise DamagedReport(f"has {problems[0]}")
    return Totals(counts, latest / 1000 if latest else None, problems=tuple(problems))


def check_summary(path: Path) -> tuple[list[str], bool]:
    """Where a report's own counters differ from what it lists, and whether a record looks odd."""
    report = parse_xml(path, [])
    said = _flatten_counters(_counters(report, []))
    listed = list(_flatten_counters(_counters_of_parts(report, [])))
    is_odd = bool(report.xpath(_HAS_ODD_RECORD))
    # JaCoCo counts the lines of a class without a source file, and lists none of them.
    is_partial = report.xpath(
        "boolean(descendant::package[not(sourcefile/line)]/counter[@type='LINE'])"
    )
    is_partial = is_partial or report.xpath(
        "boolean(descendant::class[method][not(@sourcefilename)])"
    )
    for at in range(0, len(said), 2):
        parts_agree = listed[at] is None or listed[at : at + 2] == list(said[at : at + 2])
        if parts_agree and not (is_partial or is_odd):
            detail = [stated_count(str(report.xpath(way))) for way in _LISTED[at : at + 2]]
            listed[at : at + 2] = detail if detail[1] else listed[at : at + 2]
    compared = [None if count is None else own for own, count in zip(said, listed, strict=True)]
    return disagreements(compared, listed), is_odd


def tallies(path: Path) -> list[tuple[str, Counts]]:
    """The counts of each class, or else of each package, for a report that lists no lines."""
    report = parse_xml(path, [])
    whole = _flatten_counters(_counters(report, []))
    for tag in ("class", "package"):
        parts = [(each.get("name", ""), _counters(each, [])) for each in report.iter(tag)]
        if _flatten_counters(_sum_counters(counters for _, counters in parts)) == whole:
            return [(name.replace("$", "."), _flatten_counters(own)) for name, own in parts]
    return [(report.get("name", ""), whole)]


def _counters(element: "_Element", problems: list[str]) -> _Counters:
    """An element's own counters. Its parts stand in for a bad one, or if it has none."""
    own: _Counters = {}
    bad = []
    for counter in element.iterchildren("counter"):
        covered, missed = counter.get("covered", ""), counter.get("missed", "")
        hit, rest = stated_count(covered), stated_count(missed)
        if hit is None or rest is None:
            bad.append(counter.get("type", ""))
            problems.append(
                f"a counter on line {counter.sourceline} with covered={covered[:20]!r} and "
                f"missed={missed[:20]!r}, where whole numbers belong"
            )
        else:
            own[counter.get("type", "")] = hit, hit + rest
    if own and not bad:
        return own
    parts = _counters_of_parts(element, problems)
    return {kind: pair for kind, pair in parts.items() if not own or kind in bad} | own


def _counters_of_parts(element: "_Element", problems: list[str]) -> _Counters:
    """The sum of an element's parts on the next level down."""
    for tags in _PARTS:
        parts = (_counters(part, problems) for part in element if part.tag in tags)
        if summed := _sum_counters(parts):
            return summed
    return {}


def _sum_counters(parts: Iterable[_Counters]) -> _Counters:
    summed: _Counters = {}
    for part in parts:
        for kind, (covered, total) in part.items():
            before = summed.get(kind, (0, 0))
            summed[kind] = (before[0] + covered, before[1] + total)
    return summed


def _flatten_counters(counters: Mapping[str, tuple[int, int]]) -> Counts:
    return tuple(count for kind in COUNTERS for count in counters.get(kind, (None, None)))
