"""Covering arrays: few rows that hold every pair of values of any two fields."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import covertable

_WIDEST = 16  # beyond this, the work grows too quickly


class _MostNewPairs:
    """Chooses the pairs that covertable's own greedy criterion does, but keeps its counts."""

    @staticmethod
    def extract(table: Any) -> Iterator[tuple[int, int]]:
        """Fill a row. Each pair is the first of those that would add the most missing pairs."""
        missing, field_of = table.incomplete, table.parents
        row, candidates = set[int](), list(missing)
        gains = dict.fromkeys(field_of, 0)  # the missing pairs that each value makes with the row
        free = set(field_of)  # the values of the fields that the row lacks
        while candidates:
            scores = [gains[a] + gains[b] + (a in free and b in free) for a, b in candidates]
            yield (pair := candidates[scores.index(max(scores))])
            for new in free.intersection(pair):
                row.add(new)
                gains[new] = 0
                free = {value for value in free if field_of[value] != field_of[new]}
                for value in free:
                    gains[value] += ((value, new) if value < new else (new, value)) in missing
            fitting = free | row
            candidates = [
                (a, b)
                for a, b in candidates
                if (a in free and b in fitting) or (b in free and a in row)
            ]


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
        values = [list(range(size)) for size in sizes]
        return list(covertable.make(values, criterion=_MostNewPairs, salt=str(seed)))
    # Laid out in a grid, two fields differ in their column or in their line. Cover each apart.
    columns, lines = _covering_rows(sizes[:_WIDEST], seed), _covering_rows(sizes[::_WIDEST], seed)
    return [[row[n % _WIDEST] % size for n, size in enumerate(sizes)] for row in columns] + [
        [row[n // _WIDEST] % size for n, size in enumerate(sizes)] for row in lines
    ]
