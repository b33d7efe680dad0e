"""Lets Python work on a few chosen rows of a table, and puts its results back in place."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.ingest.facts import BATCH_BYTES

_ROWS_TO_PYTHON = 20_000


def as_mask(condition: pa.ChunkedArray) -> pa.Array:
    """A condition as one array, in which NULL counts as false."""
    return condition.fill_null(False).combine_chunks()


def masked_rows(table: pa.Table, columns: tuple[str, ...], mask: pa.Array) -> Iterator[Any]:
    """The chosen rows as tuples, as `rows_of` gives them."""
    return rows_of(table.select(columns).filter(mask))


def rows_of(table: pa.Table) -> Iterator[Any]:
    """The rows as tuples, some thousands at a time, since those take much more memory.

    Equal bytes among them are one object. Python then hashes them once, however long they are, so
    that such a row is cheap to look up.
    """
    for batch in table.to_batches(_ROWS_TO_PYTHON):
        yield from zip(*map(_shared_values, batch.columns), strict=True)


def _shared_values(column: pa.Array) -> Iterable[Any]:
    if column.type != pa.binary():
        return list(column.to_pylist())
    encoded = column.dictionary_encode(null_encoding="encode")
    return map(encoded.dictionary.to_pylist().__getitem__, encoded.indices.to_pylist())


def spread_over_mask(values: list[Any] | pa.Array, mask: pa.Array, kind: pa.DataType) -> pa.Array:
    """One value for each row of the mask, and NULL for the others."""
    return pc.replace_with_mask(pa.nulls(len(mask), kind), mask, pa.array(values, kind))


def in_slices(
    table: pa.Table,
    mask: pa.Array,
    columns: tuple[str, ...],
    make: Callable[[tuple[Any, ...]], tuple[Any, ...]],
) -> Iterator[tuple[pa.Table, pa.Array, list[tuple[Any, ...]]]]:
    """Slices of the table and the mask, each with what `make` gave for its chosen rows.

    There are as many as those results need, since a small body may unpack to a large one.
    Equal rows of a slice share one call.
    """
    made: list[tuple[Any, ...]] = []
    known: dict[tuple[Any, ...], tuple[tuple[Any, ...], int]] = {}  # each with its size
    start = size = 0
    places = pc.indices_nonzero(mask).to_pylist()
    for place, row in zip(places, masked_rows(table, columns, mask), strict=True):
        if size >= BATCH_BYTES // 2:
            yield table[start:place], mask[start:place], made
            made, known, start, size = [], {}, place, 0
        if row not in known:
            result = make(row)
            known[row] = result, sum(map(sys.getsizeof, result))
        result, result_size = known[row]
        made.append(result)
        size += result_size
    yield table[start:], mask[start:], made
