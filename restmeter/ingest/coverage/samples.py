"""Finds the coverage reports in a folder, tells their formats apart and puts them in order."""

import codecs
import os
import re
from pathlib import Path
from typing import NamedTuple

from restmeter.errors import RestmeterError
from restmeter.files import open_binary, read_text
from restmeter.ingest.coverage import jacoco_csv, jacoco_xml
from restmeter.ingest.coverage.reports import DamagedReport, Totals
from restmeter.ingest.coverage.times import time_in_name
from restmeter.ingest.facts import Note, Sample

_HEAD_BYTES = 8192
_NEVER_REPORTS = (".exec", ".html", ".tmp", ".part")
_SUFFIX = re.compile(r"\.(?:csv|xml)(?:\.(?:gz|xz|zst))?$", re.IGNORECASE)


class _Report(NamedTuple):
    path: Path
    kind: str
    totals: Totals


def read_samples(path: Path, notes: list[Note]) -> list[Sample]:
    """The totals of every report in a folder, or of one report, by time.

    A CSV and an XML report of one dump both appear. Damaged reports are left out, with a note.
    """
    reader = jacoco_csv.CsvReader()
    reports: dict[tuple[str, str], _Report] = {}
    for file in _files(path):
        try:
            if report := _read(file, reader):
                # A report may stand beside its own compressed copy.
                reports.setdefault((_SUFFIX.sub("", file.name), report.kind), report)
            elif (file is path or _SUFFIX.search(file.name)) and not file.stat().st_size:
                raise DamagedReport("is empty")
            elif file is path:
                raise RestmeterError(
                    f"{path} is not a JaCoCo XML or CSV report. Give such a report, or a folder of "
                    "them, to --coverage. `java -jar jacococli.jar report` makes one from .exec."
                )
            elif file.name.startswith("jacoco") and _SUFFIX.search(file.name):
                raise DamagedReport("is cut short, or is not a JaCoCo report")
        except DamagedReport as error:
            notes.append(_skipped(file, str(error)))

    dated = []
    for (stem, kind), report in reports.items():
        taken_at = _taken_at(report, reports.get((stem, "xml")), notes)
        dated.append((Sample(report.path.name, kind, taken_at, *report.totals.counts), report.path))
    dated.sort(key=lambda pair: (pair[0].taken_at, pair[0].file))
    cut = _cut_between_rows([pair for pair in dated if pair[0].kind == "csv"], reader)
    notes += [_skipped(file, "is cut short: it lacks the last classes") for file in cut]
    return [sample for sample, file in dated if file not in cut]


def _files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    try:
        with os.scandir(path) as entries:
            names = sorted(entry.name for entry in entries if entry.is_file())
    except OSError as error:
        raise RestmeterError(
            f"cannot read coverage from {path}: {error.strerror}. Check the path and its rights."
        ) from None
    return [path / name for name in names if name[0] != "." and not name.endswith(_NEVER_REPORTS)]


def _read(path: Path, reader: jacoco_csv.CsvReader) -> _Report | None:
    """None for a file that is no report."""
    try:
        with path.open("rb", buffering=0) as file:
            head = file.read(_HEAD_BYTES)
            # Files just as JaCoCo writes them come by the hundred, and take the short way.
            if head.startswith(b"GROUP,PACKAGE,CLASS,INSTRUCTION_MISSED,"):
                text = _text(head) if len(head) < _HEAD_BYTES else read_text(path)
                return _Report(path, "csv", reader.totals(text))
            if head.startswith(b"<?xml") and jacoco_xml.is_report(_text(head)):
                file.seek(max(0, file.seek(0, os.SEEK_END) - jacoco_xml.TAIL_BYTES))
                return _xml_report(path, file.read())
        return _read_any(path, reader)
    except (OSError, RestmeterError) as error:
        cause = getattr(error, "strerror", None) or error
        raise DamagedReport(f"cannot be read ({cause})") from None


def _read_any(path: Path, reader: jacoco_csv.CsvReader) -> _Report | None:
    with open_binary(path) as file:
        tail = file.read(_HEAD_BYTES)
        head = _text(tail)
        if jacoco_xml.is_report(head):
            while piece := file.read(1 << 20):
                tail = tail[-jacoco_xml.TAIL_BYTES :] + piece[-jacoco_xml.TAIL_BYTES :]
            return _xml_report(path, tail[-jacoco_xml.TAIL_BYTES :])
    if jacoco_csv.is_report(head):
        return _Report(path, "csv", reader.totals(read_text(path)))
    return None


def _xml_report(path: Path, tail: bytes) -> _Report:
    quick = None if time_in_name(path.name) is None else jacoco_xml.totals_from_tail(tail)
    return _Report(path, "xml", quick or jacoco_xml.totals(path))


def _text(data: bytes) -> str:
    """The start of a file, which may end inside a character. Only its ASCII matters."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return data.removeprefix(codecs.BOM_UTF8).decode("utf-8", "replace")


def _taken_at(report: _Report, xml_twin: _Report | None, notes: list[Note]) -> float:
    if (named := time_in_name(report.path.name)) is not None:
        return named
    source = xml_twin or report  # two reports of one dump get one time
    if source.totals.dumped_at is not None:
        return source.totals.dumped_at
    if source is report:
        message = (
            f"{report.path} does not say when it was taken, so the file's own time is used. "
            f"To set it, put the UTC time in its name: jacoco_2026-01-31T14.05.00.{report.kind}"
        )
        notes.append(Note("undated-coverage", message))
    return source.path.stat().st_mtime


def _cut_between_rows(dated: list[tuple[Sample, Path]], reader: jacoco_csv.CsvReader) -> list[Path]:
    """A CSV has no end mark, so a cut after a digit shows only beside the run's other dumps."""
    sizes = [sample.methods_total or 0 for sample, _ in dated]
    cut = []
    for index in range(1, len(dated)):
        before, after = sizes[index - 1], sizes[index + 1 : index + 2]
        if sizes[index] < min([before, *after]):
            file, whole = dated[index][1], dated[index - 1][1]
            if reader.is_cut(read_text(file), read_text(whole)):
                cut.append(file)
    return cut


def _skipped(path: Path, cause: str) -> Note:
    return Note("damaged-coverage", f"{path} {cause}. This coverage report is skipped.")
