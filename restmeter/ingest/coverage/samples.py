"""Finds the coverage reports in a folder, tells their formats apart and puts them in order."""

import codecs
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from restmeter.errors import RestmeterError
from restmeter.formats.files import open_binary, read_text
from restmeter.ingest.coverage import dump_log, jacoco_csv, jacoco_xml, lcov
from restmeter.ingest.coverage.reports import DamagedReport, Dump, Piece, Totals, root_tag
from restmeter.ingest.coverage.times import time_in_name
from restmeter.ingest.facts import Note, Sample
from restmeter.ingest.failures import SetupError

if TYPE_CHECKING:
    from restmeter.ingest.coverage.cobertura import CoberturaReader

_HEAD_BYTES = 8192
_NEVER_REPORTS = (".exec", ".html", ".tmp", ".part", dump_log.NAME)
_SUFFIX = re.compile(r"\.(?:csv|xml|lcov|info)(?:\.(?:gz|xz|zst))?$", re.IGNORECASE)


class _Report(NamedTuple):
    path: Path
    kind: str
    totals: Totals
    session: int | None = None


class LineReader(Protocol):
    """Reads the single lines, branches and methods of one run's reports, in order."""

    def pieces(self, path: Path) -> list[Piece]: ...


class _Readers:
    """The readers for one run: one for each format, since each remembers the dump before.

    The one that needs lxml is loaded only on demand.
    """

    def __init__(self) -> None:
        self.csv, self.lcov = jacoco_csv.CsvReader(), lcov.LcovReader()

    @cached_property
    def cobertura(self) -> "CoberturaReader":
        from restmeter.ingest.coverage.cobertura import CoberturaReader

        return CoberturaReader()


def line_reader(kind: str) -> LineReader:
    """A new reader for reports of this `Sample.kind`, which must not be `csv`."""
    from restmeter.ingest.coverage.jacoco_lines import JacocoLines

    if kind == "xml":
        return JacocoLines()
    return _Readers().lcov if kind == "lcov" else _Readers().cobertura


def read_dumps(path: Path, notes: list[Note]) -> list[Dump]:
    """The totals of every report in a folder, or of one report, by time.

    A CSV and an XML report of one dump both appear. Damaged reports are left out, with a note.
    """
    readers = _Readers()
    reports: dict[tuple[str, str], _Report] = {}
    for file in _candidate_files(path, notes):
        try:
            if report := _read_report(file, readers):
                # A report may stand beside its own compressed copy.
                reports.setdefault((_SUFFIX.sub("", file.name), report.kind), report)
            elif (file is path or _SUFFIX.search(file.name)) and not file.stat().st_size:
                raise DamagedReport("is empty")
            elif file is path:
                raise SetupError(
                    f"{path} is not a JaCoCo XML or CSV report, nor Cobertura XML or LCOV. Give "
                    "such a report, or a folder of them, to --coverage. "
                    "`restmeter render` makes reports from .exec files."
                )
            elif file.name.startswith("jacoco") and _SUFFIX.search(file.name):
                raise DamagedReport("is cut short, or is not a JaCoCo report")
        except DamagedReport as error:
            notes.append(_skipped_note(file, str(error)))

    dumps = []
    for (stem, kind), report in reports.items():
        source = reports.get((stem, "xml"), report)  # two reports of one dump get one time
        stated = time_in_name(report.path.name) or source.totals.dumped_at
        if stated is None and source is report:
            notes.append(
                _undated_note(report, alone=sum(kind == other for _, other in reports) == 1)
            )
        taken_at = stated or source.path.stat().st_mtime
        sample = Sample(report.path.name, kind, taken_at, *report.totals.counts)
        dumps.append(Dump(sample, report.path, stem, report.session, stated is not None))
    if odd := next((report for report in reports.values() if report.totals.claim), None):
        message = (
            f"{odd.path} sums up to {odd.totals.claim}, but lists {odd.totals.counts[2]} of "
            f"{odd.totals.counts[3]}. The listed lines count, each once."
        )
        notes.append(Note("inconsistent-coverage", message))
    dumps.sort(key=lambda dump: (dump.sample.taken_at, dump.sample.file))
    cut = _cut_between_rows([dump for dump in dumps if dump.sample.kind == "csv"], readers.csv)
    notes += [_skipped_note(file, "is cut short: it lacks the last classes") for file in cut]
    return [dump for dump in dumps if dump.path not in cut]


def latest_report(path: Path) -> tuple[Path, str] | None:
    """The last readable report by name, and its `Sample.kind`."""
    readers = _Readers()
    for file in reversed(_candidate_files(path, [])):
        with suppress(DamagedReport):
            if report := _read_report(file, readers):
                return file, report.kind
    return None


def _candidate_files(path: Path, notes: list[Note]) -> list[Path]:
    """The files that may be reports. Dumps that were never rendered get a note."""
    if path.is_file():
        return [path]
    try:
        with os.scandir(path) as entries:
            names = sorted(entry.name for entry in entries if entry.is_file())
    except OSError as error:
        raise RestmeterError(
            f"cannot read coverage from {path}: {error.strerror}. Check the path and its rights."
        ) from None
    rendered = {_SUFFIX.sub("", name) for name in names}
    if raw := [name for name in names if name.endswith(".exec") and name[:-5] not in rendered]:
        message = (
            f"{path} has .exec dumps without a report ({len(raw)}, from {raw[0]} on), which are "
            "left out. To count them: restmeter render SOURCE --classes PATH"
        )
        notes.append(Note("unrendered-coverage", message))
    return [path / name for name in names if name[0] != "." and not name.endswith(_NEVER_REPORTS)]


def _read_report(path: Path, readers: _Readers) -> _Report | None:
    """A file's format and totals, or None if it is no report."""
    try:
        with path.open("rb", buffering=0) as file:
            head = file.read(_HEAD_BYTES)
            # Files just as JaCoCo writes them come by the hundred, and take the short way.
            if head.startswith(b"GROUP,PACKAGE,CLASS,INSTRUCTION_MISSED,"):
                text = _decode_head(head) if len(head) < _HEAD_BYTES else read_text(path)
                return _Report(path, "csv", readers.csv.totals(text))
            if head.startswith(b"<?xml") and root_tag(text := _decode_head(head)) == "report":
                file.seek(max(0, file.seek(0, os.SEEK_END) - jacoco_xml.TAIL_BYTES))
                return _xml_report(path, text, file.read())
        return _read_any_format(path, readers)
    except (OSError, RestmeterError) as error:
        cause = getattr(error, "strerror", None) or error
        raise DamagedReport(f"cannot be read ({cause})") from None


def _read_any_format(path: Path, readers: _Readers) -> _Report | None:
    with open_binary(path) as file:
        tail = file.read(_HEAD_BYTES)
        head = _decode_head(tail)
        if root_tag(head) == "report":
            while piece := file.read(1 << 20):
                tail = tail[-jacoco_xml.TAIL_BYTES :] + piece[-jacoco_xml.TAIL_BYTES :]
            return _xml_report(path, head, tail[-jacoco_xml.TAIL_BYTES :])
    if root_tag(head) == "coverage":
        return _Report(path, "cobertura", readers.cobertura.totals(path))
    if lcov.is_report(head):
        return _Report(path, "lcov", readers.lcov.totals(path))
    if jacoco_csv.is_report(head):
        return _Report(path, "csv", readers.csv.totals(read_text(path)))
    return None


def _xml_report(path: Path, head: str, tail: bytes) -> _Report:
    quick = None if time_in_name(path.name) is None else jacoco_xml.totals_from_tail(tail)
    return _Report(path, "xml", quick or jacoco_xml.totals(path), jacoco_xml.session_start(head))


def _decode_head(data: bytes) -> str:
    """The start of a file, which may end inside a character. Only its ASCII matters."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return data.removeprefix(codecs.BOM_UTF8).decode("utf-8", "replace")


def _undated_note(report: _Report, *, alone: bool) -> Note:
    use = "it counts as the run's final coverage" if alone else "the file's own time is used"
    message = (
        f"{report.path} does not say when it was taken, so {use}. To set the time, put it in the "
        f"name, in UTC: {report.path.stem}_2026-01-31T14.05.00{report.path.suffix}"
    )
    return Note("undated-coverage", message)


def _cut_between_rows(dumps: list[Dump], reader: jacoco_csv.CsvReader) -> list[Path]:
    """The CSV reports that lack their last classes.

    A CSV has no end mark, so a cut after a digit shows only beside the run's other dumps.
    """
    sizes = [dump.sample.methods_total or 0 for dump in dumps]
    cut = []
    for index in range(1, len(dumps)):
        before, after = sizes[index - 1], sizes[index + 1 : index + 2]
        if sizes[index] < min([before, *after]):
            file, whole = dumps[index].path, dumps[index - 1].path
            if reader.is_cut(read_text(file), read_text(whole)):
                cut.append(file)
    return cut


def _skipped_note(path: Path, cause: str) -> Note:
    return Note("damaged-coverage", f"{path} {cause}. This coverage report is skipped.")
