"""LCOV tracefiles, as c8, Istanbul, coverage.py, gcovr, llvm-cov and lcov itself write them."""

import re
from collections import defaultdict
from pathlib import Path

from restmeter.formats.files import read_text
from restmeter.ingest.coverage import reports
from restmeter.ingest.coverage.lcov_record import Record
from restmeter.ingest.coverage.reports import DamagedReport, Piece, Totals, Unit
from restmeter.ingest.coverage.summaries import disagreements

_START = re.compile(r"\s*(?:(?:#|TN:)[^\r\n]*[\r\n]\s*)*+(?:SF|KF):")
_LATER_START = re.compile(r"[\r\n]SF:[^\r\n]+\r?\n(?:DA|BRDA|FN[A-Z]*|VER):")
_SOURCE = re.compile(r"^[ \t\ufeff]*(?:SF|KF):(.*)$", re.MULTILINE)
_END = re.compile(r"\n[ \t]*end_of_record")
_DATA = re.compile(r"^[ \t]*(?:SF|KF|DA|BRDA|FN|FNDA):.*", re.MULTILINE)


def is_report(head: str) -> bool:
    """Whether a file that starts with this text is an LCOV tracefile."""
    return bool(_START.match(head) or (_LATER_START.search(head, 0, 1024) and head[0] not in "<{"))


class _File(Piece):
    """A source file's units. It has a record for each test that ran it."""

    def __init__(self, file: str, texts: list[str]) -> None:
        folder, _, name = file.rpartition("/")
        records = [Record(file, text) for text in texts]
        units: dict[Unit, bool] = {}
        for record in records:
            for (kind, line, label), hit in record.entries:
                unit = (kind, folder, name, file, line, label)
                units[unit] = hit or units.get(unit, False)
        super().__init__(units, [problem for record in records for problem in record.problems])
        self.summaries = [record.summary() for record in records]


class LcovReader:
    """Reads the dumps of one run. A source file whose records are unchanged is not parsed again."""

    def __init__(self) -> None:
        self._files: dict[tuple[str, ...], _File] = {}

    def totals(self, path: Path) -> Totals:
        """A report's totals, counted from its records, each line once."""
        problems = self._read_report(path)
        files = self._files.values()
        problems += reports.problems_of(files)
        counts = reports.sum_counts(files)
        if problems and not any(counts):
            raise DamagedReport(f"has {problems[0]}, and nothing that can be read")
        summaries = [summary for file in files for summary in file.summaries]
        said, listed = (reports.add_up(summary[side] for summary in summaries) for side in (0, 1))
        return Totals(counts, None, tuple(disagreements(said, listed)), tuple(problems))

    def pieces(self, path: Path) -> list[Piece]:
        """The units of a report, as one piece for each source file."""
        self._read_report(path)
        return list(self._files.values())

    def _read_report(self, path: Path) -> list[str]:
        """Parse a report into `_files`, and return what is wrong between its records."""
        text = read_text(path, reports.MAX_REPORT_BYTES)
        *sections, rest = _END.split(text.replace("\r\n", "\n").replace("\r", "\n"))
        problems = []
        if _DATA.search(rest):
            if not (rest.endswith("\n") and "\nLF:" in rest and "\nLH:" in rest):
                raise DamagedReport("is cut short: its last file has no end_of_record")
            problems.append("no end_of_record after its last file, and may be cut short")
            sections.append(rest)
        by_file = defaultdict(list)
        for section in sections:
            before, *parts = _SOURCE.split(section)
            if stray := _DATA.search(before):
                problems.append(f"{stray[0].strip()[:40]!r} without an SF line before it")
            problems += [f"no end_of_record after {name.strip()[:200]}" for name in parts[:-2:2]]
            for name, record in zip(parts[::2], parts[1::2], strict=True):
                by_file[reports.source_path(name)].append(record)
        self._files = {
            (key := (file, *texts)): self._files.get(key) or _File(file, texts)
            for file, texts in by_file.items()
        }
        return problems
