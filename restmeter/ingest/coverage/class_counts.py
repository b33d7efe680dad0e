"""The counts of each source file in JaCoCo's CSV, so that such a run's code can be filtered too."""

from collections import Counter, defaultdict
from contextlib import suppress

import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_text
from restmeter.ingest.coverage.jacoco_csv import CsvReader
from restmeter.ingest.coverage.modules import outer_class
from restmeter.ingest.coverage.reports import Counts, DamagedReport, Dump
from restmeter.ingest.coverage.times import without_time

_SCHEMA = pa.schema({"taken_at": pa.float64(), "file": pa.string(), "rise": pa.list_(pa.int64())})


class _Series:
    """The CSV reports of one module. Only the rows that differ from the report before are read."""

    def __init__(self) -> None:
        self.totals: Counts = ()
        self.files: dict[str, list[int]] = defaultdict(lambda: [0] * 6)
        self._reader = CsvReader()
        self._rows: set[tuple[str, int]] = set()  # each with how often it is there
        self._counts: dict[str, tuple[str, Counts] | None] = {}

    def read(self, dump: Dump) -> set[str]:
        """Returns the files whose counts have changed."""
        lines, parse = self._reader.class_lines(read_text(dump.path))
        before, self._rows, self.totals = self._rows, set(Counter(lines).items()), dump.sample[3:]
        changed = set()
        for sign, rows in ((-1, before - self._rows), (1, self._rows - before)):
            for line, times in rows:
                if sign > 0:
                    self._counts[line] = parse(line)
                if row := self._counts[line]:
                    changed.add(file := f"{outer_class(row[0])}.java")
                    pairs = zip(self.files[file], row[1], strict=True)
                    self.files[file] = [old + sign * times * (count or 0) for old, count in pairs]
        return changed


def class_rises(dumps: list[Dump]) -> pa.Table:
    """A row whenever a file's six counts pass their highest so far, with how much they do."""
    series: dict[str, _Series] = defaultdict(_Series)
    highest: dict[str, list[int]] = defaultdict(lambda: [0] * 6)
    rows = []
    for dump in dumps:
        module = series[without_time(dump.stem)]
        if module.totals == dump.sample[3:]:
            continue
        with suppress(DamagedReport, OSError, RestmeterError):  # its totals were just read
            for file in sorted(module.read(dump)):
                best = list(map(max, highest[file], module.files[file]))
                if best != highest[file]:
                    rise = [new - old for new, old in zip(best, highest[file], strict=True)]
                    rows.append({"taken_at": dump.sample.taken_at, "file": file, "rise": rise})
                    highest[file] = best
    return pa.Table.from_pylist(rows, _SCHEMA)
