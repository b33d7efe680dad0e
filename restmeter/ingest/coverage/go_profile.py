"""Go's cover profiles, as `go test -coverprofile` and `go tool covdata textfmt` write them.

Go counts statements, so those are a profile's "lines". It does not say where in a block each one
stands. So they are named units on the block's first line, and the lines of the source that a block
spans are units of the kind SPAN, which no total counts.
"""

import re
from collections import defaultdict
from pathlib import Path

from restmeter.formats.files import read_text
from restmeter.ingest.coverage import reports
from restmeter.ingest.coverage.reports import DamagedReport, Piece, Totals, Unit

_MODE = re.compile(r"\s*mode: *(?:set|count|atomic)[ \t]*(?:[\r\n]|$)")
_BLOCK = re.compile(r"(.+):(\d{1,9})\.(\d+),(\d{1,9})\.(\d+)[ \t]+(\d{1,6})[ \t]+(-?\d+)")
_MOST_LINES = 1_000_000  # of one block

_Block = tuple[str, ...]  # its start's line and column, its end's, its statements and its count


def is_report(head: str) -> bool:
    return bool(_MODE.match(head))


class GoProfileReader:
    """Reads the profiles of one run. A source file whose blocks are unchanged keeps its piece."""

    def __init__(self) -> None:
        self._files: dict[tuple[str, tuple[_Block, ...]], Piece] = {}

    def totals(self, path: Path) -> Totals:
        problems = self._read_profile(path)
        counts = reports.sum_counts(self._files.values())
        if problems and not any(counts):
            raise DamagedReport(f"has {problems[0]}, and nothing that can be read")
        return Totals(counts, problems=tuple(problems))

    def pieces(self, path: Path) -> list[Piece]:
        self._read_profile(path)
        return list(self._files.values())

    def _read_profile(self, path: Path) -> list[str]:
        """Parse a profile into `_files`, and return what is wrong with its lines."""
        text = read_text(path, reports.MAX_REPORT_BYTES)
        by_file, problems = defaultdict(list), []
        lines = [line.strip() for line in text.splitlines()]
        for number, line in enumerate(lines, 1):
            found = _BLOCK.fullmatch(line)
            if found and int(found[2]) and 0 <= int(found[4]) - int(found[2]) < _MOST_LINES:
                by_file[reports.source_path(found[1])].append(found.groups()[1:])
            elif line and not is_report(line):  # profiles are often joined end to end
                if number == len(lines) and not text.endswith(("\n", "\r")):
                    raise DamagedReport("is cut short")
                problems.append(f"the line {line[:60]!r}, which is no block of a Go profile")
        self._files = {
            (key := (file, tuple(blocks))): self._files.get(key) or _piece(file, blocks)
            for file, blocks in by_file.items()
        }
        return problems


def _piece(file: str, blocks: list[_Block]) -> Piece:
    """A block that is listed twice, as by two test binaries, counts once."""
    folder, _, name = file.rpartition("/")
    units: dict[Unit, bool] = {}
    for first, column, last, end, statements, count in blocks:
        start, label = int(first), f"{column}-{last}.{end}"
        counted = [("LINE", start, f"{label}#{n}") for n in range(int(statements))]
        spanned = [("SPAN", line, "") for line in range(start, int(last) + 1) if counted]
        for kind, line, own_name in counted + spanned:
            unit = (kind, folder, name, file, line, own_name)
            units[unit] = int(count) > 0 or units.get(unit, False)
    return Piece(units)
