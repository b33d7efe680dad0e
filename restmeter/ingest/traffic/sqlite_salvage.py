"""Reads the rows that are still whole in a damaged SQLite table, by stepping over the others."""

import sqlite3
from collections.abc import Callable, Iterator
from typing import Any

Row = tuple[Any, ...]  # its id comes last
_ROWS_AT_A_TIME = 16
_NEAR_IDS = 256  # each is tried; beyond them, the steps grow
_HIGHEST_ID = 1 << 40


def whole_rows(
    database: sqlite3.Connection, select: str, first_id: int, is_whole: Callable[[Row], bool]
) -> Iterator[Row]:
    """The rows from `first_id` on. `select` takes the lowest id and the most rows to give."""

    def read(start: int, count: int = 1) -> list[Row] | None:
        """The next rows, which are none at the table's end. None if any of them is damaged."""
        try:
            rows = database.execute(select, (start, count)).fetchall()
        except sqlite3.DatabaseError:
            return None
        ids = [start - 1, *(row[-1] for row in rows)]
        in_order = ids == sorted(set(ids))
        return rows if in_order and all(map(is_whole, rows)) else None

    start = first_id
    while start < _HIGHEST_ID:
        if rows := read(start, _ROWS_AT_A_TIME) or read(start):
            yield from rows
            start = rows[-1][-1] + 1
        else:
            start = _next_readable(start, lambda at: bool(read(at)))


def _next_readable(failed: int, is_readable: Callable[[int], bool]) -> int:
    """An id soon after one that failed, from which a row can be read. _HIGHEST_ID if none."""
    for near in range(failed + 1, failed + _NEAR_IDS):
        if is_readable(near):
            return near
    low, step = failed + _NEAR_IDS - 1, 1
    while not is_readable(low + step):
        low, step = low + step, step + step // 8 + 1
        if low >= _HIGHEST_ID:
            return _HIGHEST_ID
    high = low + step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_readable(middle) else (middle, high)
    return high
