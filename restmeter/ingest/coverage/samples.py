"""Reads the totals of a run's coverage reports, and puts them in order."""

import re
from collections import Counter, defaultdict
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from restmeter.formats.files import read_text
from restmeter.ingest.coverage import dump_log, jacoco_csv
from restmeter.ingest.coverage.folders import SUFFIX, candidate_files
from restmeter.ingest.coverage.readers import Readers, Report, read_report
from restmeter.ingest.coverage.reports import DamagedReport, Dump, UnsupportedReport
from restmeter.ingest.coverage.summaries import bad_records_note, summary_note
from restmeter.ingest.coverage.times import time_in_name, without_time
from restmeter.ingest.facts import Note, Sample
from restmeter.ingest.failures import SetupError

_DIGITS = re.compile(r"\d+")
_MOST_NOTED = 10  # of the reports that have bad records, and of those with a wrong summary


def read_dumps(
    path: Path,
    notes: list[Note],
    without: Container[Path] = (),
    csv: jacoco_csv.CsvReader | None = None,
) -> list[Dump]:
    """The totals of every report in or below a folder, or of one report, by time.

    A CSV and an XML report of one dump both appear. Damaged reports are left out, with a note.
    A `csv` reader that is given then knows their rows.
    """
    readers = Readers(csv)
    reports = _read_reports(path, readers, notes, without)
    kinds = Counter(kind for _, kind in reports)
    dumps = []
    for (stem, kind), (name, report) in reports.items():
        source = reports.get((stem, "xml"), (name, report))[1]  # those of one dump get one time
        stated = time_in_name(report.path.name) or time_in_name(name) or source.totals.dumped_at
        if stated is None and source is report:
            notes.append(undated_note(report.path, is_final=kinds[kind] == 1))
        totals = report.totals
        sample = Sample(name, kind, stated or source.path.stat().st_mtime, *totals.counts)
        is_dated, is_whole = stated is not None, not totals.problems
        dumps.append(
            Dump(sample, report.path, stem, report.session, is_dated, None, is_whole, totals.root)
        )
    _note_oddities(reports, notes)
    dumps.sort(key=lambda dump: (dump.sample.taken_at, dump.sample.file))
    tables = defaultdict(list)
    for dump in dumps:
        if dump.sample.kind == "csv":
            tables[_DIGITS.sub("", dump.stem)].append(dump)
    cut = [file for each in tables.values() for file in _cut_between_rows(each, readers.csv)]
    notes += [skipped_note(file, "is cut short: it lacks the last classes") for file in cut]
    return [dump for dump in dumps if dump.path not in cut]


def latest_reports(path: Path) -> list[Report]:
    """Of each series of reports, the last readable one by name."""
    readers = Readers()
    latest: dict[str, Report] = {}
    for name, file in reversed(candidate_files(path, []).items()):
        if (label := without_time(SUFFIX.sub("", name))) not in latest:
            with suppress(DamagedReport):
                if report := read_report(file, readers):
                    latest[label] = report
    return list(latest.values())


def report_files(folder: Path) -> list[Path]:
    """The files in and below a folder that its coverage is read from, and no others."""
    files = [dump.path for dump in read_dumps(folder, [])]
    return files + [path for path in [folder / dump_log.NAME] if path.is_file()]


def undated_note(path: Path, *, is_final: bool) -> Note:
    use = "it counts as the run's final coverage" if is_final else "the file's own time is used"
    message = (
        f"{path} does not say when it was taken, so {use}. To set the time, put it in the "
        f"name, in UTC: {path.stem}_2026-01-31T14.05.00{path.suffix}"
    )
    return Note("undated-coverage", message)


def _read_reports(
    path: Path, readers: Readers, notes: list[Note], without: Container[Path]
) -> dict[tuple[str, str], tuple[str, Report]]:
    """Each report with its name, by its stem and kind."""
    reports: dict[tuple[str, str], tuple[str, Report]] = {}
    unsupported: dict[Path, str] = {}
    for name, file in candidate_files(path, notes).items():
        try:
            if report := read_report(file, readers):
                # A report may stand beside its own compressed copy.
                reports.setdefault((SUFFIX.sub("", name), report.kind), (name, report))
            elif file is path:
                if not file.stat().st_size:
                    raise DamagedReport("is empty")
                raise SetupError(
                    f"{path} is not a JaCoCo XML or CSV report, nor Cobertura XML, LCOV or a Go "
                    "profile. Give such a report, or a folder of them, to --coverage. "
                    "`restmeter render` makes reports from .exec files."
                )
            elif SUFFIX.search(name) and not file.stat().st_size:
                raise DamagedReport("is empty")
            elif file.name.startswith("jacoco") and SUFFIX.search(name):
                raise DamagedReport("is cut short, or is not a JaCoCo report")
        except UnsupportedReport as error:
            unsupported[file] = str(error)
        except DamagedReport as error:
            notes.append(skipped_note(file, str(error)))
    # Jest writes Clover beside LCOV, and then nothing is lost.
    folders = {report.path.parent for _, report in reports.values()} if unsupported else set()
    notes += [skipped_note(f, cause) for f, cause in unsupported.items() if f.parent not in folders]
    if without:
        return {key: each for key, each in reports.items() if each[1].path not in without}
    return reports


def _note_oddities(reports: dict[tuple[str, str], tuple[str, Report]], notes: list[Note]) -> None:
    """Note bad records and wrong summaries. A series of dumps repeats them, so once for each."""
    bad: dict[str, Note] = {}
    wrong: dict[str, Note] = {}
    for (stem, _), (_, (path, _, totals, _)) in reports.items():
        if totals.problems:
            bad.setdefault(totals.problems[0], bad_records_note(path, totals.problems))
        if totals.claims:
            note = summary_note(path, totals.claims, "What it lists counts, each line once")
            wrong[without_time(stem)] = note
    notes += [*list(bad.values())[:_MOST_NOTED], *list(wrong.values())[:_MOST_NOTED]]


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


def skipped_note(path: Path, cause: str) -> Note:
    return Note("damaged-coverage", f"{path} {cause}. This coverage report is skipped.")
