"""Tells the formats of coverage reports apart, and hands each to its reader."""

import codecs
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from restmeter.errors import RestmeterError
from restmeter.formats.files import open_binary, read_text
from restmeter.ingest.coverage import go_profile, jacoco_csv, jacoco_xml, lcov
from restmeter.ingest.coverage.reports import DamagedReport, Piece, Totals
from restmeter.ingest.coverage.times import time_in_name
from restmeter.ingest.coverage.xml_files import root_tag

if TYPE_CHECKING:
    from restmeter.ingest.coverage.cobertura import CoberturaReader

_HEAD_BYTES = 8192


class Report(NamedTuple):
    """One file, with its `Sample.kind` and its totals."""

    path: Path
    kind: str
    totals: Totals
    session: int | None = None


class LineReader(Protocol):
    """Reads the single lines, branches and methods of one run's reports, in order."""

    def pieces(self, path: Path) -> list[Piece]: ...


class Readers:
    """The readers for one run: one for each format, since each remembers the dump before.

    The one that needs lxml is loaded only on demand.
    """

    def __init__(self, csv: jacoco_csv.CsvReader | None = None) -> None:
        self.csv, self.lcov = csv or jacoco_csv.CsvReader(), lcov.LcovReader()
        self.go = go_profile.GoProfileReader()

    @cached_property
    def cobertura(self) -> "CoberturaReader":
        from restmeter.ingest.coverage.cobertura import CoberturaReader

        return CoberturaReader()


def line_reader(kind: str) -> LineReader:
    """A new reader for reports of this `Sample.kind`, which must not be `csv`."""
    from restmeter.ingest.coverage.jacoco_lines import JacocoLines

    if kind == "xml":
        return JacocoLines()
    if kind == "go":
        return Readers().go
    return Readers().lcov if kind == "lcov" else Readers().cobertura


def read_report(path: Path, readers: Readers) -> Report | None:
    """A file's format and totals, or None if it is no report."""
    try:
        with path.open("rb", buffering=0) as file:
            head = file.read(_HEAD_BYTES)
            # Files just as JaCoCo writes them come by the hundred, and take the short way.
            if head.startswith(b"GROUP,PACKAGE,CLASS,INSTRUCTION_MISSED,"):
                text = _decode_head(head) if len(head) < _HEAD_BYTES else read_text(path)
                return Report(path, "csv", readers.csv.totals(text))
            if head.startswith(b"<?xml") and root_tag(text := _decode_head(head)) == "report":
                file.seek(max(0, file.seek(0, os.SEEK_END) - jacoco_xml.TAIL_BYTES))
                return _xml_report(path, text, file.read())
        return _read_any_format(path, readers)
    except (OSError, RestmeterError) as error:
        cause = getattr(error, "strerror", None) or error
        raise DamagedReport(f"cannot be read ({cause})") from None


def _read_any_format(path: Path, readers: Readers) -> Report | None:
    with open_binary(path) as file:
        tail = file.read(_HEAD_BYTES)
        head = _decode_head(tail)
        if root_tag(head) == "report":
            while piece := file.read(1 << 20):
                tail = tail[-jacoco_xml.TAIL_BYTES :] + piece[-jacoco_xml.TAIL_BYTES :]
            return _xml_report(path, head, tail[-jacoco_xml.TAIL_BYTES :])
    if root_tag(head) == "coverage":
        return Report(path, "cobertura", readers.cobertura.totals(path))
    if go_profile.is_report(head):
        return Report(path, "go", readers.go.totals(path))
    if lcov.is_report(head):
        return Report(path, "lcov", readers.lcov.totals(path))
    if jacoco_csv.is_report(head):
        return Report(path, "csv", readers.csv.totals(read_text(path)))
    return None


def _xml_report(path: Path, head: str, tail: bytes) -> Report:
    quick = None if time_in_name(path.name) is None else jacoco_xml.totals_from_tail(tail)
    return Report(path, "xml", quick or jacoco_xml.totals(path), jacoco_xml.session_start(head))


def _decode_head(data: bytes) -> str:
    """The start of a file, which may end inside a character. Only its ASCII matters."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return data.removeprefix(codecs.BOM_UTF8).decode("utf-8", "replace")
