"""Counts the code of several modules as their dumps come in, each unit and class once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from restmeter.ingest.coverage.reports import Counts, Piece, Unit, add_up, count_units


class CodeUnion:
    """What all modules list and cover, now and so far. It lasts while one run is merged."""

    def __init__(self) -> None:
        self.units: set[Unit] = set()
        self.gain: set[Unit] = set()  # covered for the first time, since this was last emptied
        self._covering: Counter[Unit] = Counter()  # how many modules' latest reports cover each
        self._tallies: dict[Hashable, dict[object, Counts]] = defaultdict(dict)
        self._best: dict[Hashable, list[int]] = {}
        self.now, self.so_far = [0] * 6, [0] * 6

    def list_piece(self, piece: Piece) -> None:
        """Add a piece's units to the totals."""
        new = set(piece.units) - self.units
        self.units |= new
        self._change(count_units((), new), count_units((), new))

    def cover(self, piece: Piece, change: int) -> None:
        """Count a piece's covered units in, or with -1 out again."""
        first = [unit for unit in piece.covered if unit not in self._covering]
        self.gain.update(first)
        for unit in piece.covered:
            self._covering[unit] += change
        turned = [unit for unit in piece.covered if self._covering[unit] == (change > 0)]
        self._change([change * n for n in count_units(turned, ())], count_units(first, ()))

    def tally(self, key: Hashable, source: object, counts: Counts) -> None:
        """Take in a class's counts. Of those from several reports, the highest stand."""
        before = _highest(*self._tallies[key].values())
        self._tallies[key][source] = counts
        after, best = _highest(*self._tallies[key].values()), self._best.get(key, [0] * 6)
        self._best[key] = _highest(tuple(best), counts)
        self._change(_minus(after, before), _minus(self._best[key], best))

    def _change(self, now: Sequence[int], so_far: Sequence[int]) -> None:
        self.now, self.so_far = add_up([self.now, now]), add_up([self.so_far, so_far])


def _highest(*counts: Counts) -> list[int]:
    return [max(n or 0 for n in column) for column in zip((0,) * 6, *counts, strict=True)]


def _minus(these: list[int], those: list[int]) -> list[int]:
    return [a - b for a, b in zip(these, those, strict=True)]
