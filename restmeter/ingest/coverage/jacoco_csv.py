"""The totals of a JaCoCo CSV report, as written or as a spreadsheet saved it again."""

import csv
import re
import struct
from collections.abc import Callable
from functools import lru_cache

from restmeter.ingest.coverage.numbers import BadRecord, stated_count
from restmeter.ingest.coverage.reports import COUNTERS, Counts, DamagedReport, Totals
from restmeter.ingest.coverage.summaries import disagreements

_COLUMN = re.compile(r"(?:INSTRUCTION|BRANCH|LINE|METHOD)[_ ](?:MISSED|COVERED)", re.IGNORECASE)
_DELIMITERS = ",;\t|"
# A whole number, perhaps with thousands set apart or with a fraction of zero.
_NUMBER = re.compile(r"(\d{1,3}(?:[,.'\u2019\s]\d{3}){1,3}|\d{1,12})(?:[.,]0{1,2})?")
# In place of a package and a class, this marks a row of sums that someone added.
_SUMS = re.compile(r"(?:(?:grand |sub)?totals?|sum):?|", re.IGNORECASE)
_QUOTED_CELL = re.compile(r'(?<![^,;\t|\n ])"(?:[^"]|"")*+"(?![^,;\t|\n ])')
_HEADER = "GROUP,PACKAGE,CLASS," + ",".join(
    f"{kind}_MISSED,{kind}_COVERED"
    for kind in ("INSTRUCTION", "BRANCH", "LINE", "COMPLEXITY", "METHOD")
)
_LABEL, _PAIR = r'([^\s,"][^,"]{0,999}+(?<!\s))', "([0-9]{1,12}),([0-9]{1,12})"
_UNUSED = "[0-9]{1,12},[0-9]{1,12}"
_ROW = re.compile(",".join(['[^,"]{0,999}', _LABEL, _LABEL, _UNUSED, _PAIR, _PAIR, _UNUSED, _PAIR]))
_PACKED = struct.Struct(f"<{2 * len(COUNTERS)}Q")  # covered and missed, of each counter
_ALL_BITS = (1 << 8 * _PACKED.size) - 1


def is_report(head: str) -> bool:
    """Whether a file that starts with this text is a JaCoCo CSV report."""
    return (
        not head.lstrip().startswith(("<", "{")) and _header_index(_split_lines(head)) is not None
    )


class CsvReader:
    """Reads the dumps of one run. Most rows repeat from dump to dump, and are parsed only once."""

    def __init__(self) -> None:
        self._tables: dict[str, _Rows] = {}
        self._last: tuple[str, Totals] | None = None

    def totals(self, text: str) -> Totals:
        """The sums over a report's rows, without those that cannot be read."""
        if not self._last or self._last[0] != text:
            self._last = text, self._add_up(text)
        return self._last[1]

    def _add_up(self, text: str) -> Totals:
        rows, lines, first_number = self._split_at_header(text)
        packed = sum(map(rows.__getitem__, lines))
        if lines and lines[-1] in rows.bad and rows.stops_early(lines[-1]):
            raise DamagedReport(f"is cut short in line {first_number + len(lines) - 1}")
        problems = tuple(
            f"in line {number} {rows.bad[line]}"
            for number, line in enumerate(lines if rows.bad else (), first_number)
            if line in rows.bad
        )
        if not packed and problems:
            raise DamagedReport(f"has {problems[0]}")
        if not packed and not any(any(rows.cells(line)) for line in lines):
            raise DamagedReport("has no rows after its header")
        counts = rows.unpack(packed)
        sums = [rows.sums[line] for line in lines if line in rows.sums] if rows.sums else []
        # The last row of sums is of the whole report, unless each is of a part of it.
        is_right = not sums or problems or sum(sums) == packed
        claims = () if is_right else tuple(disagreements(rows.unpack(sums[-1]), counts))
        return Totals(counts, None, claims, problems)

    def classes(self, text: str) -> list[tuple[str, Counts]]:
        """Each row's class, as in `com/shop/Cart.Item`, with its counts."""
        rows, lines, _ = self._split_at_header(text)
        return [(rows.class_of(line), rows.unpack(rows[line])) for line in lines if rows[line]]

    def class_lines(self, text: str) -> tuple[list[str], Callable[[str], tuple[str, int] | None]]:
        """A report's lines, and what gives a row's class and its counts for `unpack_counts`."""
        rows, lines, _ = self._split_at_header(text)
        return lines, lambda line: (rows.class_of(line), rows[line]) if rows[line] else None

    def is_cut(self, text: str, whole: str) -> bool:
        """Whether a well-formed report is only the beginning of one like `whole`."""
        classes, all_classes = self._listed_classes(text), self._listed_classes(whole)
        stops_early = len(classes) < len(all_classes) or not text.endswith(("\n", "\r"))
        return stops_early and classes == all_classes[: len(classes)]

    def _listed_classes(self, text: str) -> list[list[str]]:
        rows, lines, _ = self._split_at_header(text)
        return [rows.labels(cells) for cells in map(rows.cells, lines) if any(cells)]

    def _split_at_header(self, text: str) -> tuple["_Rows", list[str], int]:
        """The row parser for a report's header, the lines below it, and the first one's number."""
        lines = _split_lines(text)
        at = 0 if lines[0] in self._tables else _header_index(lines)
        if at is None:
            raise DamagedReport("has no header")
        if lines[at] not in self._tables:
            self._tables[lines[at]] = _Rows(lines[at])
        return self._tables[lines[at]], lines[at + 1 :], at + 2


class _Rows(dict[str, int]):
    """The counts of each line under one header, packed into one int so that `sum` adds them all."""

    def __init__(self, header: str) -> None:
        self.delimiter = max(_DELIMITERS, key=header.count)
        self.names = [name.upper().replace(" ", "_") for name in self.cells(header)]
        while self.names and not self.names[-1]:
            self.names.pop()
        self.columns: dict[int, int] = {}  # the column for each place in the packed int
        for number, kind in enumerate(COUNTERS):
            pair = [f"{kind}_COVERED", f"{kind}_MISSED"]
            if any(self.names.count(name) > 1 for name in pair):
                raise DamagedReport(f"has {pair[0]} or {pair[1]} twice in its header")
            if (pair[0] in self.names) != (pair[1] in self.names):
                raise DamagedReport(f"has only one of {pair[0]} and {pair[1]} in its header")
            if pair[0] in self.names:
                self.columns |= {2 * number + i: self.names.index(pair[i]) for i in (0, 1)}
        self.label_columns = [
            column for column, name in enumerate(self.names) if name in ("PACKAGE", "CLASS")
        ]
        self.bad: dict[str, str] = {}  # the lines that cannot be read, each with the cause
        self.sums: dict[str, int] = {}  # the rows of sums that someone added
        self._labels: dict[str, tuple[str, ...]] = {}  # of the lines that are rows of classes
        self._is_as_written = header == _HEADER
        self[header] = 0  # reports that were joined end to end repeat it

    def cells(self, line: str) -> list[str]:
        try:
            row = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
        except csv.Error:
            return [line]
        return [cell.strip() for cell in row]

    def labels(self, cells: list[str]) -> list[str]:
        return [cells[column] for column in self.label_columns if column < len(cells)]

    def class_of(self, line: str) -> str:
        """The class of a line whose counts were read."""
        return _class_name(self._labels[line])

    def stops_early(self, line: str) -> bool:
        cells = self.cells(line)
        return len(cells) <= len(self.names) and not any(cells[len(self.names) - 1 :])

    def __missing__(self, line: str) -> int:
        """Rows just as JaCoCo writes them come by the thousand, and take the short way."""
        found = _ROW.fullmatch(line) if self._is_as_written else None
        if not found or _SUMS.fullmatch(found[1] + found[2]):
            return self._parse(line)
        self._labels[line] = found.group(1, 2)
        counts = _PACKED.pack(*map(int, found.group(4, 3, 6, 5, 8, 7)))
        packed = self[line] = int.from_bytes(counts, "little")
        return packed

    def _parse(self, line: str) -> int:
        cells, packed = self.cells(line), 0
        self._labels[line] = labels = tuple(self.labels(cells))
        is_sum = self.label_columns and _SUMS.fullmatch("".join(labels))
        try:
            packed = self._pack(cells) if any(cells) else 0
        except BadRecord as error:
            if not is_sum or len(cells) < len(self.names):
                self.bad[line] = str(error)
        if is_sum and packed:
            self.sums[line], packed = packed, 0
        self[line] = packed
        return packed

    def _pack(self, cells: list[str]) -> int:
        if len(cells) < len(self.names) or any(cells[len(self.names) :]):
            raise BadRecord(f"a row of length {len(cells)}, not {len(self.names)}")
        packed = 0
        for place, column in self.columns.items():
            if (number := _parse_count(cells[column])) is None:
                raise BadRecord(
                    f"{cells[column][:20]!r} for {self.names[column]}, where a whole number belongs"
                )
            packed |= number << (place * 64)
        return packed

    def unpack(self, packed: int) -> Counts:
        counts = enumerate(unpack_counts(packed))
        return tuple(count if place in self.columns else None for place, count in counts)


def unpack_counts(packed: int) -> tuple[int, ...]:
    """The covered and the total of each counter, from a row's counts or a sum of such."""
    branches, no_branches, lines, no_lines, methods, no_methods = _PACKED.unpack(
        (packed & _ALL_BITS).to_bytes(_PACKED.size, "little")
    )
    return branches, branches + no_branches, lines, lines + no_lines, methods, methods + no_methods


@lru_cache(maxsize=1 << 14)
def _class_name(labels: tuple[str, ...]) -> str:
    *package, name = labels or [""]
    folders = [each.replace(".", "/") for each in package if each not in ("", "default")]
    return "/".join([*folders, name])


def _parse_count(cell: str) -> int | None:
    if cell.isdecimal() and len(cell) <= 12:
        return int(cell)
    number = _NUMBER.fullmatch(cell)
    if number:
        return int(re.sub(r"\D", "", number[1]))
    return stated_count(cell) if "e" in cell.lower() else None


def _split_lines(text: str) -> list[str]:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if '"' in text:  # a line break between quotes belongs to its cell
        text = _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", " "), text)
    return text.split("\n")


def _header_index(lines: list[str]) -> int | None:
    """Which of the first lines is the header, if any. Title rows may stand above the header."""
    return next((at for at, line in enumerate(lines[:20]) if len(_COLUMN.findall(line)) > 1), None)
