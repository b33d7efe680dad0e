"""The lines, branches and methods of JaCoCo XML reports.

From one dump to the next nearly all bytes repeat. They are compared as a whole, then by package,
then by class and source file, and only what is new is parsed.
"""

import re
from collections import Counter
from pathlib import Path

from lxml import etree

from restmeter.formats.files import open_binary, read_bytes
from restmeter.ingest.coverage import reports
from restmeter.ingest.coverage.numbers import BadRecord, line_number, was_hit, whole_number
from restmeter.ingest.coverage.reports import Piece, Unit
from restmeter.ingest.coverage.xml_files import parse_xml, xml_parser

_AS_WRITTEN = b'<?xml version="1.0" encoding="UTF-8"'
_PACKAGE = re.compile(rb'<package name="[^"<>]*">')
_PART = re.compile(rb"(?=<class |<sourcefile )")
_SOURCE_FILE = re.compile(rb'<sourcefile name="[^"]*"')
_UNEXPECTED = re.compile(rb"<!--|<!\[|<!ATTLIST|<class|<sourcefile")


class _Reformatted(Exception):
    """The report cannot be taken apart by its bytes."""


class JacocoLines:
    """Reads the lines of one run's dumps, in order, and remembers the dump before."""

    def __init__(self) -> None:
        self._parser = xml_parser()
        self._body = memoryview(b"")
        self._pieces: list[Piece] = []
        self._packages: dict[bytes, list[Piece]] = {}
        self._parts: dict[bytes, dict[bytes, Piece]] = {}  # by the package's tag

    def pieces(self, path: Path) -> list[Piece]:
        """The units of a report, as one piece for each class and each source file."""
        try:
            return self._pieces_by_bytes(_read_report(path))
        except (_Reformatted, etree.XMLSyntaxError):
            return _pieces_of_report(parse_xml(path, []))

    def _pieces_by_bytes(self, data: bytes) -> list[Piece]:
        """Split a report as JaCoCo writes it, and parse only the parts that are new."""
        start = data.find(b"<package ")  # what stands before it holds the time of the dump
        if not data.startswith(_AS_WRITTEN) or start < 0 or _UNEXPECTED.search(data, 0, start):
            raise _Reformatted
        if len(data) - start != len(self._body) or not data.endswith(self._body):
            *texts, rest = data[start:].split(b"</package>")
            if _UNEXPECTED.search(rest) or not rest.rstrip().endswith(b"</report>"):
                raise _Reformatted
            if b"</group>" in rest and _repeats_a_file(texts):
                raise _Reformatted
            self._packages = {t: self._packages.get(t) or self._pieces_of_package(t) for t in texts}
            self._pieces = [piece for pieces in self._packages.values() for piece in pieces]
            self._body = memoryview(data)[start:]
        return self._pieces

    def _pieces_of_package(self, text: bytes) -> list[Piece]:
        tag = _PACKAGE.search(text)
        if not tag or _UNEXPECTED.search(text, 0, tag.start()):
            raise _Reformatted
        known = self._parts.get(tag[0], {})
        self._parts[tag[0]] = parts = {
            part: known.get(part) or self._parse_part(tag[0], part)
            for part in _PART.split(text[tag.end() :])
        }
        return list(parts.values())

    def _parse_part(self, tag: bytes, part: bytes) -> Piece:
        package = etree.fromstring(tag + part + b"</package>", self._parser)
        return _build_piece(
            package.get("name", ""), list(package.iterchildren("class", "sourcefile"))
        )


def _read_report(path: Path) -> bytes:
    with open_binary(path) as file:
        is_plain = file.seekable()
    if is_plain and path.stat().st_size <= reports.MAX_REPORT_BYTES:
        return path.read_bytes()  # in one go, which is several times faster
    return read_bytes(path, reports.MAX_REPORT_BYTES)


def _repeats_a_file(packages: list[bytes]) -> bool:
    tags = [found[0] if (found := _PACKAGE.search(text)) else b"" for text in packages]
    repeats = Counter(tags)
    files = [
        (tag, file)
        for tag, text in zip(tags, packages, strict=True)
        if repeats[tag] > 1
        for file in _SOURCE_FILE.findall(text)
    ]
    return len(set(files)) < len(files)


def _pieces_of_report(report: etree._Element) -> list[Piece]:
    """The pieces of a parsed report. A file that several groups have gets each group's name."""
    parts = []
    for package in report.iter("package"):
        names = [each.get("name", "") for each in package.iterancestors("group")]
        group, folder = "/".join(reversed(names)), package.get("name", "")
        for part in package.iterchildren("class", "sourcefile"):
            file = part.get("sourcefilename" if part.tag == "class" else "name")
            parts.append((group, folder, file, part))
    groups = Counter(place[1:] for place in {part[:3] for part in parts})
    return [
        _build_piece(folder, [part], group if groups[folder, file] > 1 else "")
        for group, folder, file, part in parts
    ]


def _build_piece(folder: str, parts: list[etree._Element], group: str = "") -> Piece:
    units: dict[Unit, bool] = {}
    problems: list[str] = []
    for part in parts:
        owner = part.get("name", "").rpartition("/")[2]
        file = part.get("sourcefilename" if part.tag == "class" else "name")
        # Lines belong to files, so a class is all that its file holds.
        name = file.rsplit(".", 1)[0] if file else owner.split("$")[0] or owner
        path = "/".join(filter(None, (group, folder, file))) if file else ""
        place = folder.replace("/", "."), name, path
        for element in part.iterchildren("method" if part.tag == "class" else "line"):
            try:
                if element.tag == "method":
                    _add_method(units, place, owner, element)
                else:
                    _add_line(units, place, element)
            except BadRecord as error:
                problems.append(f"{error}, in {path or name}")
    return Piece(units, problems)


def _add_method(
    units: dict[Unit, bool], place: tuple[str, str, str], owner: str, method: etree._Element
) -> None:
    name = f"{owner}.{method.get('name', '')}{method.get('desc', '')}"
    line = whole_number(method.get("line", "0"), "a method's line")
    counter = next(method.iterchildren("counter", reversed=True), None)
    if counter is not None and counter.get("type") != "METHOD":
        hits = [c.get("covered") for c in method.iterchildren("counter")]
    else:
        hits = [] if counter is None else [counter.get("covered")]
    units["METHOD", *place, line, name] = any(was_hit(n, "covered") for n in hits)


def _add_line(units: dict[Unit, bool], place: tuple[str, str, str], line: etree._Element) -> None:
    unit = ("LINE", *place, line_number(line.get("nr"), "a line's nr"), "")
    units[unit] = was_hit(line.get("ci", "0"), "ci") or units.get(unit, False)
    missed, hit = line.get("mb", "0"), line.get("cb", "0")
    if missed != "0" or hit != "0":
        covered = whole_number(hit, "cb")
        branches = reports.branch_units(unit, covered, covered + whole_number(missed, "mb"))
        units |= {each: is_hit or units.get(each, False) for each, is_hit in branches.items()}
