"""Cobertura XML, as coverage.py, Istanbul, coverlet, gcovr and others write it."""

import re
from contextlib import suppress
from pathlib import Path

from lxml import etree

from restmeter.formats.files import read_bytes
from restmeter.ingest.coverage import reports
from restmeter.ingest.coverage.cobertura_files import classes_by_file, package_of, source_roots
from restmeter.ingest.coverage.numbers import (
    BadRecord,
    line_number,
    stated_count,
    was_hit,
    whole_number,
)
from restmeter.ingest.coverage.reports import Counts, Piece, Totals, Unit, UnsupportedReport
from restmeter.ingest.coverage.summaries import disagreements
from restmeter.ingest.coverage.xml_files import parse_xml, xml_parser

_CONDITIONS = re.compile(r"\(([^()/]*)/([^()/]*)\)")
_SUMMARY = ("branches-covered", "branches-valid", "lines-covered", "lines-valid")
_MILLISECONDS_FROM = 1e11  # some writers give seconds
_RATE_ROUNDING = 0.01
_ROOT = re.compile(rb"<coverage\s[^<>]*(?<!/)>")


class _File(Piece):
    """A source file's units, from all the classes that lie in it."""

    def __init__(self, file: str, classes: list[etree._Element]) -> None:
        package = package_of(classes[0])
        names = {each.get("name", "").split("$")[0].removeprefix(f"{package}.") for each in classes}
        self._place = (package, (len(names) == 1 and names.pop()) or file.rpartition("/")[2], file)
        entries: list[tuple[Unit, bool]] = []
        problems: list[str] = []
        for element in classes:
            # A method repeats lines of its class, or names its declaration, which is no code.
            for line in element.findall("lines/line") or element.iter("line"):
                try:
                    self._add_line(line, entries)
                except BadRecord as error:
                    problems.append(str(error))
            owner = f"{element.get('name', '').removeprefix(f'{package}.')}." * (len(classes) > 1)
            entries += [self._method(owner, method) for method in element.iter("method")]
        covered = [unit for unit, hit in entries if hit]
        super().__init__(dict(entries) | dict.fromkeys(covered, True), problems)
        self.with_repeats = reports.count_units(covered, (unit for unit, _ in entries))
        # Microsoft's dotnet-coverage sums up its methods, several of which may share a line.
        in_methods = [
            line for each in classes for line in each.iterfind("methods/method/lines/line")
        ]
        self.by_methods = (
            0,
            0,
            sum(line.get("hits") != "0" for line in in_methods),
            len(in_methods),
            0,
            0,
        )

    def _add_line(self, line: etree._Element, entries: list[tuple[Unit, bool]]) -> None:
        where = f"in line {line.sourceline}"
        unit = ("LINE", *self._place, line_number(line.get("number"), f"the number {where}"), "")
        entries.append((unit, was_hit(line.get("hits"), f"the hits {where}")))
        if found := _CONDITIONS.search(line.get("condition-coverage", "")):
            covered, total = (whole_number(n, f"the conditions {where}") for n in found.groups())
            entries += reports.branch_units(unit, covered, total).items()

    def _method(self, owner: str, method: etree._Element) -> tuple[Unit, bool]:
        numbers, hit = [], False
        for each in (method, *method.iter("line")):  # a bad line is named where its class has it
            with suppress(BadRecord):
                hit = hit or was_hit(each.get("hits", "0"), "hits")
            with suppress(BadRecord):
                numbers += [line_number(each.get("number"), "a line")] if each is not method else []
        name = owner + method.get("name", "") + method.get("signature", "")
        return ("METHOD", *self._place, min(numbers, default=0), name), hit


class CoberturaReader:
    """Reads the dumps of one run. A source file whose XML is unchanged is not walked again."""

    def __init__(self) -> None:
        self._body, self._root = b"", ""
        self._problems: list[str] = []
        self._files: dict[tuple[object, ...], _File] = {}

    def pieces(self, path: Path) -> list[Piece]:
        """The units of a report, as one piece for each source file."""
        self._read_report(path)
        return list(self._files.values())

    def totals(self, path: Path) -> Totals:
        """A report's totals, counted from its lines, each once, so that they agree with those."""
        report, files = self._read_report(path), self._files.values()
        counts, claims = reports.sum_counts(files), []
        said = [stated_count(report.get(name)) for name in _SUMMARY]
        if not any(counts):
            pairs = [pair if None not in pair else [None, None] for pair in (said[:2], said[2:])]
            counts = (*pairs[0], *pairs[1], None, None)
        else:
            if said[:2] == [1, 1] and not counts[1]:  # converters from Xcode write this for none
                said[:2] = None, None
            with_repeats = reports.add_up(file.with_repeats for file in files)
            by_methods = reports.add_up(file.by_methods for file in files)
            by_methods = with_repeats[:2] + by_methods[2:] if by_methods[3] else with_repeats
            claims = disagreements(said, counts, with_repeats, by_methods)
            claims += _wrong_rates(report, said, counts, with_repeats)
        stamp = stated_count(report.get("timestamp", "").partition(".")[0])
        dumped_at = stamp / 1000 ** (stamp > _MILLISECONDS_FROM) if stamp else None
        problems = (*self._problems, *reports.problems_of(files))
        return Totals(counts, dumped_at, tuple(claims), problems, self._root)

    def _read_report(self, path: Path) -> etree._Element:
        """Parse a report into `_files`, and return its root element, perhaps without content."""
        data = read_bytes(path, reports.MAX_REPORT_BYTES)
        tag = _ROOT.search(data, 0, 8192)
        body = data[tag.end() :] if tag else b""
        if tag and body and body == self._body:
            with suppress(etree.XMLSyntaxError):  # the whole parse says where
                return etree.fromstring(tag[0] + b"</coverage>", xml_parser())
        problems: list[str] = []
        report = parse_xml(path, problems)
        if report.find("project") is not None:
            raise UnsupportedReport("is a Clover report. Have your tool write Cobertura or LCOV")
        files: dict[tuple[object, ...], _File] = {}
        for file, classes in classes_by_file(report).items():
            key = (file, package_of(classes[0]), *map(etree.tostring, classes))
            files[key] = self._files.get(key) or _File(file, classes)
        roots = source_roots(report)
        self._files, self._body, self._problems = files, body, problems
        self._root = roots.pop() if len(roots) == 1 else ""
        return report


def _wrong_rates(
    report: etree._Element, said: list[int | None], counts: Counts, with_repeats: list[int]
) -> list[str]:
    """The rates that differ from what is listed, where a summary has no counts to compare."""
    claims = []
    for at, name in ((0, "branch-rate"), (2, "line-rate")):
        if said[at] is None and counts[at + 1]:
            with suppress(ValueError):
                rate = float(report.get(name, ""))
                shares = ((way[at] or 0) / (way[at + 1] or 1) for way in (counts, with_repeats))
                if all(abs(rate - share) > _RATE_ROUNDING for share in shares):
                    claims.append(
                        f"a {name} of {rate:g}, but lists {counts[at]} of {counts[at + 1]}"
                    )
    return claims
