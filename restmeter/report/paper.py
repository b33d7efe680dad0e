"""Writes a report's figures as PDF, SVG and PNG, and its tables and its method as LaTeX."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.output.latex_table import PaperColumn, table_text
from restmeter.output.progress import track
from restmeter.report import fault_table, paper_document
from restmeter.report.findings import FAULTS
from restmeter.report.paper_columns import paper_columns
from restmeter.report.parts import Charts, Section, Table
from restmeter.report.report_data import ReportData


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable_folder_error(folder, error) from error


def write_paper_files(
    folder: Path, data: ReportData, sections: Sequence[Section], method: Sequence[str]
) -> None:
    """Write the sections' charts and tables, the method, and a document that shows them all."""
    files = _PaperFiles(folder)
    try:
        files.write("method", paper_document.method_text(method))
        body = []
        for section in track(sections, "Writing figures and tables"):
            if shown := list(_write_section(files, data, section)):
                body += [paper_document.heading(section.title), *shown]
        files.write("all", paper_document.document_text(data.title, body))
    except OSError as error:
        raise _unwritable_folder_error(folder, error) from error


class _PaperFiles:
    """The folder of one report's files, which gives each a name of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._taken = folder, {"", "all", "method"}

    def free_stem(self, *words: str) -> str:
        """A file's name without its suffix.

        Names come from logs, so only their letters and digits reach a path.
        """
        name = re.sub("[^a-z0-9]+", "-", " ".join(w[:60] for w in words).lower()).strip("-")
        names = (name if number == 1 else f"{name}-{number}" for number in count(1))
        self._taken.add(free := next(each for each in names if each not in self._taken))
        return free

    def write(self, stem: str, latex: str) -> None:
        (self.folder / f"{stem}.tex").write_bytes(latex.encode("ascii"))


def _write_section(files: _PaperFiles, data: ReportData, section: Section) -> Iterator[str]:
    """Write a section's files, and yield the LaTeX that shows each in the whole document."""

    def write_table(title: str, note: str, columns: Sequence[PaperColumn]) -> str:
        stem = files.free_stem(section.title, title)
        files.write(stem, table_text(f"{section.title}: {title}", columns))
        return paper_document.table(title, note, stem)

    is_of_faults = section.title == FAULTS and not section.is_api
    if is_of_faults and (columns := fault_table.fault_columns(data)):
        yield write_table(fault_table.TITLE, fault_table.NOTE, columns)
    for part in section.parts:
        if isinstance(part, Table):
            yield write_table(part.title, part.note, paper_columns(part))
        elif isinstance(part, Charts) and part.charts:
            from restmeter.report.paper_figures import save_plot

            stems = [files.free_stem(section.title, part.title, each.name) for each in part.charts]
            for stem, chart in zip(stems, part.charts, strict=True):
                save_plot(files.folder / stem, chart.draw(), part.legend)
            yield paper_document.figures(part.title, part.note, stems)


def _unwritable_folder_error(folder: Path, error: OSError) -> RestmeterError:
    return RestmeterError(
        f"cannot write to {folder}: {error.strerror or error}. Give --figures a writable folder."
    )
