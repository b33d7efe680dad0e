"""The counts of each source file in JaCoCo's CSV, so that such a run's code can be filtered too."""

from collections import Counter, defaultdict
from contextlib import suppress
from functools import lru_cache
from operator import sub

import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_text
from restmeter.ingest.coverage.jacoco_csv import CsvReader, unpack_counts
from restmeter.ingest.coverage.modules import outer_class
from restmeter.ingest.coverage.reports import Counts, DamagedReport, Dump
from restmeter.ingest.coverage.times import without_time

_SCHEMA = pa.schema({"taken_at": pa.float64(), "file": pa.string(), "rise": pa.list_(pa.int64())})


class _Series:
    """The CSV reports of one module. Only the rows that differ from the report before are read."""

    def __init__(self, reader: CsvReader) -> None:
        self.totals: Counts = ()
        self.files: dict[str, int] = defaultdict(int)  # their counts, packed
        self._reader = reader
        self._rows: set[tuple[str, int]] = set()  # each with how often it is there
        self._counts: dict[str, tuple[str, int]] = {}

    def read(self, dump: Dump) -> set[str]:
        """Returns the files whose counts have changed."""
        lines, parse = self._reader.class_lines(read_text(dump.path))
        before, self._rows, self.totals = self._rows, set(Counter(lines).items()), dump.sample[3:]
        changed = set()
        for line, times in before - self._rows:
            if counted := self._counts.pop(line, None):
                changed.add(counted[0])
                self.files[counted[0]] -= times * counted[1]
        for line, times in self._rows - before:
            if row := parse(line):
                changed.add(file := _file_of(row[0]))
                self._counts[line] = file, row[1]
                self.files[file] += times * row[1]
        return changed


def class_rises(dumps: list[Dump], reader: CsvReader) -> pa.Table:
    """A row whenever a file's six counts pass their highest so far, with how much they do."""
    series: dict[str, _Series] = defaultdict(lambda: _Series(reader))
    highest: dict[str, tuple[int, ...]] = defaultdict(lambda: (0,) * 6)
    times, files, rises = [], [], []
    for dump in dumps:
        module = series[without_time(dump.stem)]
        if module.totals == dump.sample[3:]:
            continue
        with suppress(DamagedReport, OSError, RestmeterError):  # its totals were just read
            for file in sorted(module.read(dump)):
                old = highest[file]
                best = highest[file] = tuple(map(max, old, unpack_counts(module.files[file])))
                if best != old:
                    times.append(dump.sample.taken_at)
                    files.append(file)
                    rises.append(list(map(sub, best, old)))
    return pa.table([times, files, rises], schema=_SCHEMA)


@lru_cache(maxsize=1 << 14)
def _file_of(class_name: str) -> str:
    return f"{outer_class(class_name)}.java"
