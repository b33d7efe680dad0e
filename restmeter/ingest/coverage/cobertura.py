"""Cobertura XML, as coverage.py, Istanbul, gocover-cobertura and others write it."""

import re
from pathlib import Path

from lxml import etree

from restmeter.formats.files import read_bytes
from restmeter.ingest.coverage import reports
from restmeter.ingest.coverage.reports import DamagedReport, Piece, Totals, Unit

_CONDITIONS = re.compile(r"\(\s*(\d{1,9})\s*/\s*(\d{1,9})\s*\)")
_SUMMARY = ("branches-covered", "branches-valid", "lines-covered", "lines-valid")
_MILLISECONDS_FROM = 1e11  # some writers give seconds
_ROOT = re.compile(rb"<coverage\s[^<>]*(?<!/)>")


class CoberturaReader:
    """Reads the dumps of one run. A source file whose XML is unchanged is not walked again."""

    def __init__(self) -> None:
        self._body = b""
        self._files: dict[tuple[bytes, ...], Piece] = {}

    def pieces(self, path: Path) -> list[Piece]:
        """The units of a report, as one piece for each source file."""
        self._read_report(path)
        return list(self._files.values())

    def totals(self, path: Path) -> Totals:
        """A report's totals, counted from its lines, each once, so that they agree with those."""
        root = self._read_report(path)
        counts = reports.sum_counts(self._files.values())
        said = [_integer_or_none(root.get(name)) for name in _SUMMARY]
        claim = None
        if not any(counts):
            pairs = [pair if None not in pair else [None, None] for pair in (said[:2], said[2:])]
            counts = (*pairs[0], *pairs[1], None, None)
        elif None not in said[2:] and tuple(said[2:]) != counts[2:4]:
            claim = f"{said[2]} of {said[3]} lines"
        stamp = _integer_or_none(root.get("timestamp"))
        return Totals(
            counts, stamp / 1000 ** (stamp > _MILLISECONDS_FROM) if stamp else None, claim
        )

    def _read_report(self, path: Path) -> etree._Element:
        """Parse a report into `_files`, and return its root element, perhaps without content."""
        data = read_bytes(path, reports.MAX_REPORT_BYTES)
        tag = _ROOT.search(data, 0, 8192)
        body = data[tag.end() :] if tag else b""
        if tag and body and body == self._body:
            try:
                return etree.fromstring(tag[0] + b"</coverage>", reports.xml_parser())
            except etree.XMLSyntaxError:
                pass  # the whole parse says where
        root = reports.parse_xml(path)
        if root.find("project") is not None:
            raise DamagedReport("is a Clover report. Have your tool write Cobertura XML or LCOV")
        by_file: dict[str, list[etree._Element]] = {}
        for element in root.iter("class"):
            file = element.get("filename") or element.get("name") or ""
            by_file.setdefault(file.replace("\\", "/"), []).append(element)
        files = {}
        for file, classes in by_file.items():
            key = tuple(map(etree.tostring, classes))
            files[key] = self._files.get(key) or _piece_of_file(file, classes)
        self._files, self._body = files, body
        return root


def _integer_or_none(text: str | None) -> int | None:
    found = re.fullmatch(r"\s*(\d{1,15})(?:\.\d*)?\s*", text or "")
    return int(found[1]) if found else None


def _piece_of_file(file: str, classes: list[etree._Element]) -> Piece:
    package = next((each.get("name", "") for each in classes[0].iterancestors("package")), "")
    names = {each.get("name", "").split("$")[0].removeprefix(f"{package}.") for each in classes}
    place = (package, (len(names) == 1 and names.pop()) or file.rpartition("/")[2], file)
    units: dict[Unit, bool] = {}

    def add(found: dict[Unit, bool]) -> None:
        units.update({unit: hit or units.get(unit, False) for unit, hit in found.items()})

    for element in classes:
        # A method repeats lines of its class, or names its declaration, which is no line of code.
        for line in element.findall("lines/line") or element.iter("line"):
            unit = ("LINE", *place, _line_number(line), "")
            add({unit: _was_hit(line)})
            if found := _CONDITIONS.search(line.get("condition-coverage", "")):
                add(reports.branch_units(unit, int(found[1]), int(found[2])))
        for method in element.iter("method"):
            lines = list(method.iter("line"))
            name = method.get("name", "") + method.get("signature", "")
            if len(classes) > 1:
                name = f"{element.get('name', '').removeprefix(f'{package}.')}.{name}"
            hit = any(map(_was_hit, lines)) or ("hits" in method.attrib and _was_hit(method))
            add({("METHOD", *place, min(map(_line_number, lines), default=0), name): hit})
    return Piece(units)


def _line_number(line: etree._Element) -> int:
    return reports.whole_number(line.get("number"), f"the number in line {line.sourceline}")


def _was_hit(element: etree._Element) -> bool:
    return reports.was_hit(element.get("hits"), f"the hits in line {element.sourceline}")
