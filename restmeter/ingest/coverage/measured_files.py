"""Lists the source files that a run's coverage measures, and so the application's own code."""

import csv
import html
import re
from contextlib import suppress
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_text
from restmeter.ingest.coverage.readers import line_reader
from restmeter.ingest.coverage.reports import MAX_REPORT_BYTES, DamagedReport
from restmeter.ingest.coverage.samples import latest_reports

_JACOCO_NAME = re.compile(r'<(package|class|sourcefile) name="([^"]*)"')


def measured_files(path: Path | None) -> list[str]:
    """The files of each module's latest readable report. A Java class counts as a file."""
    files: set[str] = set()
    with suppress(RestmeterError):
        for report in latest_reports(path) if path else ():
            with suppress(DamagedReport, RestmeterError, OSError, csv.Error, ValueError):
                files |= _files_in(report.path, report.kind)
    return sorted(files - {""})


def _files_in(report: Path, kind: str) -> set[str]:
    if kind in ("cobertura", "lcov", "go"):
        return {unit[3] for piece in line_reader(kind).pieces(report) for unit in piece.units}
    text = read_text(report, MAX_REPORT_BYTES)
    if kind == "csv":
        return _classes_in_csv(text)
    files, package = set(), ""
    for tag, name in _JACOCO_NAME.findall(text):
        if tag == "package":
            package = name
        elif tag == "sourcefile":
            files.add(html.unescape(f"{package}/{name}").lstrip("/"))
        elif "$" not in name:
            files.add(f"{html.unescape(name)}.java")
    return files


def _classes_in_csv(text: str) -> set[str]:
    header = re.search(r"PACKAGE\W?(\W)\W?CLASS", text, re.IGNORECASE)
    if not header:
        return set()
    lines = text[text.rfind("\n", 0, header.start()) + 1 :].splitlines()
    names, *rows = csv.reader(lines, delimiter=max(",;\t|", key=lines[0].count))
    at = [name.strip().upper() for name in names].index("PACKAGE")
    return {
        f"{row[at].replace('.', '/')}/{row[at + 1].partition('.')[0]}.java".removeprefix("default/")
        for row in rows
        if len(row) > at + 1 and row[at + 1]
    }
