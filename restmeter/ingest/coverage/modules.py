"""Tells reports of different modules from a series of dumps of the same code."""

import re
from collections import Counter, defaultdict
from functools import cached_property
from itertools import pairwise

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_text
from restmeter.ingest.coverage import jacoco_xml
from restmeter.ingest.coverage.jacoco_csv import CsvReader
from restmeter.ingest.coverage.readers import LineReader, line_reader
from restmeter.ingest.coverage.reports import Counts, DamagedReport, Dump, Piece
from restmeter.ingest.coverage.times import without_time

MOMENT_S = 2.0  # modules that are dumped within this time make one sample
JACOCO = ("csv", "xml")

_DIGITS = re.compile(r"\d+")
_TELLING_TOTAL = 500  # lines; two modules this large hardly have all their totals in common

# The counts of a class or a package, where a report has no lines: its name, which of that name it
# is, and its counts.
Tallies = dict[tuple[str, int], Counts]


class Contents:
    """Reads what reports list. Each kind has one reader, which remembers the report before."""

    def __init__(self) -> None:
        self._csv = CsvReader()
        self._readers: dict[str, LineReader] = {}

    def read(self, dump: Dump) -> tuple[list[Piece], Tallies]:
        """A report's lines or, if it lists none, its tallies. Raises DamagedReport."""
        kind = dump.sample.kind
        try:
            if kind == "csv":
                return [], _numbered(self._csv.classes(read_text(dump.path)))
            if kind not in self._readers:
                self._readers[kind] = line_reader(kind)
            pieces = [piece for piece in self._readers[kind].pieces(dump.path) if piece.units]
            if any(piece.counts[3] for piece in pieces) or (pieces and not dump.sample.lines_total):
                return pieces, {}
            if kind == "xml":
                return [], _numbered(jacoco_xml.tallies(dump.path))
        except (OSError, RestmeterError) as error:
            raise DamagedReport(f"cannot be read ({error})") from None
        return [], {("", 1): dump.sample[3:]}  # it has only a summary


class Module:
    """The dumps of one kind that bear one name, times aside. It lasts while a run is read."""

    def __init__(self, dumps: list[Dump], contents: Contents) -> None:
        self.dumps, self._contents = dumps, contents
        self.name, self.kind = without_time(dumps[0].stem), dumps[0].sample.kind
        self.is_final = len(dumps) == 1 and not dumps[0].is_dated

    @cached_property
    def latest(self) -> tuple[list[Piece], Tallies]:
        """What its last readable dump lists."""
        return self._read_latest()

    def listed(self) -> set[str]:
        """The names of its files, or of its classes. Unlike `latest`, this keeps nothing."""
        pieces, tallies = self._read_latest()
        return {piece.units[0][3] for piece in pieces} | {name for name, _ in tallies}

    def java_classes(self) -> set[str]:
        """Its top-level classes, as in `com/shop/Cart`, for matching JaCoCo's CSV with others."""
        pieces, tallies = self.latest
        classes = {outer_class(name) for name, _ in tallies}
        for kind, package, name, path, _, label in (piece.units[0] for piece in pieces):
            if self.kind != "xml":
                classes.add(path.rpartition(".")[0])
                continue
            owner = label.partition(".")[0].partition("$")[0] if kind == "METHOD" else name
            classes.add(f"{package.replace('.', '/')}/{owner}".lstrip("/"))
        return classes - {""}

    def _read_latest(self) -> tuple[list[Piece], Tallies]:
        for dump in reversed(self.dumps):
            try:
                return self._contents.read(dump)
            except DamagedReport:
                continue
        return [], {}


def find_modules(dumps: list[Dump]) -> list[Module]:
    """The modules that these dumps are of. Empty if they are one series."""
    contents = Contents()
    by_name = defaultdict(list)
    for dump in dumps:
        by_name[dump.sample.kind, without_time(dump.stem)].append(dump)
    modules = [module for named in by_name.values() for module in _split(named, contents)]
    kinds = Counter(module.kind for module in modules)
    if len(kinds) > 1:  # only JaCoCo's two kinds are known by their names to be of the same code
        tables, reports = ({m.name for m in modules if m.kind == kind} for kind in JACOCO)
        if kinds.keys() != set(JACOCO) or not (tables <= reports or reports <= tables):
            return modules
    by_kind = ([module for module in modules if module.kind == kind] for kind in kinds)
    return [] if all(_follows(*pair) for each in by_kind for pair in pairwise(each)) else modules


def _split(dumps: list[Dump], contents: Contents) -> list[Module]:
    """Dumps of one name as one module, or as several if they have no file in common.

    Outside JaCoCo a process lists only the files that it has loaded, so there a later dump that
    lists others shows a restart, and only one of the same moment shows another module.
    """
    changes = [
        new.sample.taken_at - old.sample.taken_at
        for old, new in pairwise(dumps)
        if old.sample[4::2] != new.sample[4::2]
    ]
    if not changes or (dumps[0].sample.kind not in JACOCO and min(changes) > MOMENT_S):
        return [Module(dumps, contents)]
    groups: list[tuple[set[str], list[Dump]]] = []
    by_totals: dict[Counts, list[Dump]] = {}
    for dump in dumps:
        if (totals := dump.sample[4::2]) not in by_totals:
            listed = Module([dump], contents).listed()
            group = next((g for g in groups if g[0] & listed or not (g[0] and listed)), None)
            if group is None:
                groups.append(group := (set(), []))
            group[0].update(listed)
            by_totals[totals] = group[1]
        by_totals[totals].append(dump)
    return [Module(members, contents) for _, members in groups]


def _follows(old: Module, new: Module) -> bool:
    """Whether dumps under another name carry on a series, as `2.lcov` does after `1.lcov`."""
    before, after = old.dumps[-1], new.dumps[0]
    if after.sample.taken_at <= before.sample.taken_at or before.root != after.root:
        return False
    if old.name.rpartition("/")[0] != new.name.rpartition("/")[0]:
        return False
    same_totals = before.sample[4::2] == after.sample[4::2]
    if _DIGITS.sub("", old.name) != _DIGITS.sub("", new.name):
        return same_totals and old.listed() == new.listed()
    if same_totals and (after.sample.lines_total or 0) >= _TELLING_TOTAL:
        return True
    earlier, later = old.listed(), new.listed()
    if old.kind in JACOCO:
        return earlier <= later
    return len(earlier & later) > min(len(earlier), len(later)) / 2  # it lists what was loaded


def outer_class(name: str) -> str:
    """`com/shop/Cart`, of a tally such as `com/shop/Cart.Item`."""
    folder, slash, nested = name.rpartition("/")
    return folder + slash + nested.partition(".")[0]


def _numbered(rows: list[tuple[str, Counts]]) -> Tallies:
    seen: dict[str, int] = {}
    tallies = {}
    for name, counts in rows:
        seen[name] = nth = seen.get(name, 0) + 1
        tallies[name, nth] = counts
    return tallies
