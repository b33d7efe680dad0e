"""Covering arrays: few rows that hold every pair of values of any two fields."""

from collections.abc import Sequence
from functools import lru_cache

import covertable

_WIDEST = 16  # beyond this, covertable takes seconds


def cover(sizes: Sequence[int], seed: int = 0) -> list[tuple[int, ...]]:
    """Rows of value numbers that hold every pair, for fields with these many values."""
    varied = sorted((n for n, size in enumerate(sizes) if size > 1), key=lambda n: -sizes[n])
    rows = _covering_rows(tuple(sizes[n] for n in varied), seed)
    chosen = (dict(zip(varied, row, strict=True)) for row in rows)
    return sorted({tuple(row.get(n, 0) for n in range(len(sizes))) for row in chosen})


@lru_cache(maxsize=256)
def _covering_rows(sizes: tuple[int, ...], seed: int) -> list[list[int]]:
    """Cover fields that each have several values. `sizes` is in falling order."""
    if len(sizes) < 2:
        return [[value] for value in range(sizes[0])] if sizes else [[]]
    if len(sizes) <= _WIDEST:
        return list(covertable.make([list(range(size)) for size in sizes], salt=str(seed)))
    # Laid out in a grid, two fields differ in their column or in their line. Cover each apart.
    columns, lines = _covering_rows(sizes[:_WIDEST], seed), _covering_rows(sizes[::_WIDEST], seed)
    return [[row[n % _WIDEST] % size for n, size in enumerate(sizes)] for row in columns] + [
        [row[n // _WIDEST] % size for n, size in enumerate(sizes)] for row in lines
    ]
