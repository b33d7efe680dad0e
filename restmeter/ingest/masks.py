"""Lets Python work on a few chosen rows of a table, and puts its results back in place."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.ingest.facts import BATCH_BYTES


def as_mask(condition: pa.ChunkedArray) -> pa.Array:
    """A condition as one array, in which NULL counts as false."""
    return condition.fill_null(False).combine_chunks()


def masked_rows(table: pa.Table, columns: tuple[str, ...], mask: pa.Array) -> Iterator[Any]:
    """The chosen rows as tuples, a few thousand at a time, since those take much more memory."""
    for batch in table.select(columns).filter(mask).to_batches(5000):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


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
    """
    made: list[tuple[Any, ...]] = []
    start = size = 0
    places = pc.indices_nonzero(mask).to_pylist()
    for place, row in zip(places, masked_rows(table, columns, mask), strict=True):
        if size >= BATCH_BYTES // 2:
            yield table[start:place], mask[start:place], made
            made, start, size = [], place, 0
        made.append(make(row))
        size += sum(map(sys.getsizeof, made[-1]))
    yield table[start:], mask[start:], made
