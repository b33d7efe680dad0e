"""Follows a run's dumps in order, and notes what each was the first to cover."""

import hashlib

import pyarrow as pa

from restmeter.ingest.coverage.reports import Piece, Unit, count_units

_COLUMNS = {
    "kind": pa.string(),
    "package": pa.string(),
    "class": pa.string(),
    "file": pa.string(),
    "line": pa.int32(),
    "name": pa.string(),
}


class CoverageHistory:
    """What one run's dumps have covered so far.

    It lasts while that run's coverage is read. The work for a dump is in proportion to the pieces
    that changed.
    """

    def __init__(self) -> None:
        self._list: list[Piece] = []
        self._pieces: set[Piece] = set()
        self.units: set[Unit] = set()
        self._covered: set[Unit] = set()
        self._forgotten: set[Unit] = set()  # covered once, but not in the latest dump
        self._vanished: set[Unit] = set()  # listed once, but not in the latest dump
        self.missing = count_units((), ())  # what the latest dump's counts lack of the union's

    def add(self, pieces: list[Piece]) -> set[Unit]:
        """What this dump covers that none before it did."""
        if pieces is self._list:
            return set()
        now = set(pieces)
        came, went = now - self._pieces, self._pieces - now
        self._list, self._pieces = pieces, now
        units = {unit for piece in came for unit in piece.units}
        covered = {unit for piece in came for unit in piece.covered}
        self._vanished.update(unit for piece in went for unit in piece.units)
        self._vanished -= units
        self._forgotten.update(unit for piece in went for unit in piece.covered)
        self._forgotten -= covered
        self.missing = count_units(self._forgotten, self._vanished)
        new = covered - self._covered
        self.units |= units
        self._covered |= new
        return new


def code_table(listed: set[Unit]) -> tuple[str, pa.Table, dict[Unit, int]]:
    """All the code that a run's dumps list: its digest, its rows, and each unit's number."""
    units = sorted(listed)
    digest = hashlib.sha256(ascii(units).encode()).hexdigest()
    columns = {
        name: pa.array([unit[at] or None for unit in units], kind)
        for at, (name, kind) in enumerate(_COLUMNS.items())
    }
    columns["unit"] = pa.array(range(len(units)), pa.int32())
    columns["build_id"] = pa.repeat(digest, len(units))
    return digest, pa.table(columns), {unit: number for number, unit in enumerate(units)}
