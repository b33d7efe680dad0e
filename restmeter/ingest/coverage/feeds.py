"""Passes one module's dumps on to the count over all modules."""

from restmeter.ingest.coverage.modules import Contents, Module, Tallies, outer_class
from restmeter.ingest.coverage.reports import Dump, Piece, Unit
from restmeter.ingest.coverage.same_files import Placement
from restmeter.ingest.coverage.union import CodeUnion


class Feed:
    """Hands what changes in one module's dumps to the union, under the files' common names.

    `known` are the classes whose lines another report lists, so that their tallies are not needed.
    """

    def __init__(self, module: Module, places: dict[str, Placement], known: set[str]) -> None:
        self._places, self._known_classes = places, known
        self._sizes = {key: counts[1::2] for key, counts in module.latest[1].items()}
        self._contents = Contents()
        self._pieces: dict[Piece, Piece] = {}
        self._tallies: Tallies = {}

    def announce(self, dump: Dump, union: CodeUnion) -> None:
        """Enter the module's code as not covered, so that totals hold it before its first dump."""
        pieces, tallies = self._contents.read(dump)
        for piece in pieces:
            union.list_piece(self._placed(piece))
        uncovered = {
            k: tuple(n if at % 2 else 0 for at, n in enumerate(c)) for k, c in tallies.items()
        }
        self._add_tallies(uncovered, union)

    def add(self, dump: Dump, union: CodeUnion) -> None:
        """Put a dump in the place of the module's last one. Raises DamagedReport."""
        pieces, tallies = self._contents.read(dump)
        before, self._pieces = self._pieces, {}
        for piece in dict.fromkeys(pieces):
            if not (placed := before.pop(piece, None)):
                union.list_piece(placed := self._placed(piece))
                union.cover(placed, 1)
            self._pieces[piece] = placed
        for gone in before.values():
            union.cover(gone, -1)
        self._add_tallies(tallies, union)

    def _add_tallies(self, tallies: Tallies, union: CodeUnion) -> None:
        for key, counts in tallies.items() - self._tallies.items():
            if outer_class(key[0]) not in self._known_classes:
                # Classes of one name and different sizes are different classes.
                size = self._sizes.get(key, counts[1::2])
                union.tally((key[0], tuple(n or 0 for n in size), self._nth(key)), self, counts)
        self._tallies = tallies

    def _nth(self, key: tuple[str, int]) -> int:
        """Which of the report's classes of that name and size this is."""
        name, nth = key
        return sum(self._sizes.get((name, n)) == self._sizes.get(key) for n in range(1, nth))

    def _placed(self, piece: Piece) -> Piece:
        own = piece.units[0][1:4]
        place, is_lines_only = self._places.get(own[2], Placement(own))
        if place == own and not is_lines_only:
            return piece
        covered = set(piece.covered)
        units = (unit for unit in piece.units if unit[0] == "LINE" or not is_lines_only)
        return Piece({(unit[0], *place, *unit[4:]): unit in covered for unit in units})

    def latest_lines(self, module: Module) -> set[tuple[Unit, bool]]:
        """Each line of the module's last report with False, and each covered one also with True."""
        return {
            (unit, is_covered)
            for piece in map(self._placed, module.latest[0])
            for is_covered, units in ((False, piece.units), (True, piece.covered))
            for unit in units
            if unit[0] == "LINE"
        }
