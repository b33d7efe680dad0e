"""The lines, branches and methods of JaCoCo XML reports.

From one dump to the next nearly all bytes repeat. They are compared as a whole, then by package,
then by class and source file, and only what is new is parsed.
"""

import re
from pathlib import Path

from lxml import etree

from restmeter.formats.files import open_binary, read_bytes
from restmeter.ingest.coverage import reports
from restmeter.ingest.coverage.reports import Piece, Unit, whole_number

_AS_WRITTEN = b'<?xml version="1.0" encoding="UTF-8"'
_PACKAGE = re.compile(rb'<package name="[^"<>]*">')
_PART = re.compile(rb"(?=<class |<sourcefile )")
_UNEXPECTED = re.compile(rb"<!--|<!\[|<!ATTLIST|<class|<sourcefile")


class _Reformatted(Exception):
    """The report cannot be taken apart by its bytes."""


class JacocoLines:
    """Reads the lines of one run's dumps, in order, and remembers the dump before."""

    def __init__(self) -> None:
        self._parser = reports.xml_parser()
        self._body = memoryview(b"")
        self._pieces: list[Piece] = []
        self._packages: dict[bytes, list[Piece]] = {}
        self._parts: dict[bytes, dict[bytes, Piece]] = {}  # by the package's tag

    def pieces(self, path: Path) -> list[Piece]:
        """The units of a report, as one piece for each class and each source file."""
        try:
            return self._pieces_by_bytes(_read_report(path))
        except (_Reformatted, etree.XMLSyntaxError):
            return [
                _build_piece(package.get("name", ""), [part])
                for package in reports.parse_xml(path).iter("package")
                for part in package.iterchildren("class", "sourcefile")
            ]

    def _pieces_by_bytes(self, data: bytes) -> list[Piece]:
        """Split a report as JaCoCo writes it, and parse only the parts that are new."""
        start = data.find(b"<package ")  # what stands before it holds the time of the dump
        if not data.startswith(_AS_WRITTEN) or start < 0 or _UNEXPECTED.search(data, 0, start):
            raise _Reformatted
        if len(data) - start != len(self._body) or not data.endswith(self._body):
            *texts, rest = data[start:].split(b"</package>")
            if _UNEXPECTED.search(rest) or not rest.rstrip().endswith(b"</report>"):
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


def _build_piece(folder: str, parts: list[etree._Element]) -> Piece:
    units: dict[Unit, bool] = {}
    for part in parts:
        units |= _method_units(folder, part) if part.tag == "class" else _line_units(folder, part)
    return Piece(units)


def _package_class_file(
    folder: str, file: str | None, outer_class: str = ""
) -> tuple[str, str, str]:
    """Package, class and file. Lines belong to files, so a class is all that its file holds."""
    name = file.rsplit(".", 1)[0] if file else outer_class
    return folder.replace("/", "."), name, f"{folder}/{file}".lstrip("/") if file else ""


def _method_units(folder: str, part: etree._Element) -> dict[Unit, bool]:
    owner = part.get("name", "").rpartition("/")[2]
    place = _package_class_file(folder, part.get("sourcefilename"), owner.split("$")[0] or owner)
    units: dict[Unit, bool] = {}
    for method in part.iterchildren("method"):
        name = f"{owner}.{method.get('name', '')}{method.get('desc', '')}"
        line = whole_number(method.get("line", "0"), "a method's line")
        counter = next(method.iterchildren("counter", reversed=True), None)
        if counter is not None and counter.get("type") != "METHOD":
            hits = [c.get("covered") for c in method.iterchildren("counter")]
        else:
            hits = [] if counter is None else [counter.get("covered")]
        units["METHOD", *place, line, name] = any(whole_number(n, "covered") for n in hits)
    return units


def _line_units(folder: str, part: etree._Element) -> dict[Unit, bool]:
    place = _package_class_file(folder, part.get("name"))
    units: dict[Unit, bool] = {}
    for line in part.iterchildren("line"):
        unit = ("LINE", *place, whole_number(line.get("nr"), "a line's nr"), "")
        units[unit] = whole_number(line.get("ci", "0"), "ci") > 0
        missed, hit = line.get("mb", "0"), line.get("cb", "0")
        if missed != "0" or hit != "0":
            covered = whole_number(hit, "cb")
            units |= reports.branch_units(unit, covered, covered + whole_number(missed, "mb"))
    return units
