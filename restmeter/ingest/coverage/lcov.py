"""LCOV tracefiles, as c8, Istanbul, coverage.py, gcov2lcov and lcov itself write them."""

import re
from collections import defaultdict
from pathlib import Path

from restmeter.formats.files import read_text
from restmeter.ingest.coverage import reports
from restmeter.ingest.coverage.reports import DamagedReport, Piece, Totals, Unit

_SOURCE = re.compile(r"^[ \t]*(?:SF|KF):(.*)$", re.MULTILINE)
_END = re.compile(r"\n[ \t]*end_of_record")
_DATA = re.compile(r"^[ \t]*(?:SF|KF|DA|BRDA|FN|FNDA):", re.MULTILINE)
_FUNCTION = re.compile(r"(\d{1,9}),(?:\d+,)?(.*)")


def is_report(head: str) -> bool:
    """Whether a file that starts with this text is an LCOV tracefile."""
    return bool(re.match(r"\s*(?:(?:#|TN:)[^\r\n]*[\r\n]\s*)*+(?:SF|KF):", head))


class LcovReader:
    """Reads the dumps of one run. A source file whose records are unchanged is not parsed again."""

    def __init__(self) -> None:
        self._files: dict[tuple[str, ...], Piece] = {}

    def totals(self, path: Path) -> Totals:
        return Totals(reports.sum_counts(self.pieces(path)))

    def pieces(self, path: Path) -> list[Piece]:
        """The units of a report, as one piece for each source file."""
        text = read_text(path, reports.MAX_REPORT_BYTES)
        *records, rest = _END.split(text.replace("\r\n", "\n").replace("\r", "\n"))
        if _DATA.search(rest):
            raise DamagedReport("is cut short: its last file has no end_of_record")
        by_file = defaultdict(list)  # a file has a record for each test that ran it
        for record in records:
            sources = _SOURCE.findall(record)
            if len(sources) == 1:
                by_file[sources[0].strip().replace("\\", "/")].append(record)
            elif _DATA.search(record):
                raise DamagedReport(f"has a record with {len(sources)} SF lines, where one belongs")
        self._files = {
            (key := tuple(texts)): self._files.get(key) or _piece_of_file(file, texts)
            for file, texts in by_file.items()
        }
        return list(self._files.values())


def _piece_of_file(file: str, records: list[str]) -> Piece:
    folder, _, name = file.rpartition("/")
    units: dict[Unit, bool] = {}
    for record in records:
        for kind, line, label, hit in _parse_record(file, record):
            unit = (kind, folder, name, file, line, label)
            units[unit] = hit or units.get(unit, False)
    return Piece(units)


def _parse_record(file: str, record: str) -> list[tuple[str, int, str, bool]]:
    """The kind, line and name of each unit in a record, and whether it was hit."""
    entries = []
    starts: dict[str, list[int]] = defaultdict(list)  # functions may share a name
    calls: dict[str, list[bool]] = defaultdict(list)
    indexed: dict[str, int] = {}  # lcov 2.2 numbers functions, and gives each its aliases
    aliases: dict[str, list[tuple[str, bool]]] = defaultdict(list)
    for text in record.split("\n"):
        key, _, value = text.strip().partition(":")
        first, _, rest = value.partition(",")
        second, _, third = rest.partition(",")
        what = f"{text.strip()[:40]} of {file}"
        if key == "DA":
            hit = reports.was_hit(second, what)
            entries.append(("LINE", reports.whole_number(first, what), "", hit))
        elif key == "BRDA":
            label, _, taken = rest.rpartition(",")
            hit = taken.strip() != "-" and reports.was_hit(taken, what)
            entries.append(("BRANCH", reports.whole_number(first, what), label, hit))
        elif key == "FN":
            if not (found := _FUNCTION.fullmatch(value)):
                raise DamagedReport(f"has {what}, where a line number and a name belong")
            starts[found[2]].append(int(found[1]))
        elif key == "FNDA":
            calls[rest].append(reports.was_hit(first, what))
        elif key == "FNL":
            indexed[first] = reports.whole_number(second, what)
        elif key == "FNA":
            aliases[first].append((third, reports.was_hit(second, what)))
    for name in {**starts, **calls}:
        lines, hits = starts[name] or [0], calls[name]
        if len(hits) != len(lines):
            hits = [any(hits)] * len(lines)
        entries += [("METHOD", line, name, hit) for line, hit in zip(lines, hits, strict=True)]
    for index, named in aliases.items():
        entries.append(("METHOD", indexed.get(index, 0), named[0][0], any(h for _, h in named)))
    return entries
