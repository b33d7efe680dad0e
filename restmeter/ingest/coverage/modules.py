"""The dumps of one module, and what they list."""

from functools import cached_property

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_text
from restmeter.ingest.coverage import jacoco_xml
from restmeter.ingest.coverage.jacoco_csv import CsvReader
from restmeter.ingest.coverage.readers import LineReader, line_reader
from restmeter.ingest.coverage.reports import Counts, DamagedReport, Dump, Piece
from restmeter.ingest.coverage.times import without_time

MOMENT_S = 2.0  # modules that are dumped within this time make one sample
JACOCO = ("csv", "xml")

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
        self.folders = tuple(self.name.split("/")[:-1])
        self.is_final = len(dumps) == 1 and not dumps[0].is_dated

    @cached_property
    def latest(self) -> tuple[list[Piece], Tallies]:
        """What its last readable dump lists."""
        return self._read_latest()

    def last_alone(self) -> "Module":
        """The module as if it had only its last dump."""
        return Module(self.dumps[-1:], self._contents)

    def sizes(self) -> set[tuple[str, int]]:
        """Its files or classes, with their numbers of lines. Unlike `latest`, it keeps nothing."""
        pieces, tallies = self._read_latest()
        files = {(piece.units[0][3], piece.counts[3]) for piece in pieces}
        return files | {(name, counts[3] or 0) for (name, _), counts in tallies.items()}

    def listed(self) -> set[str]:
        """The names of its files, or of its classes."""
        return {name for name, _ in self.sizes()}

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
