"""Puts a log's exchanges in the order of their start, with only their times in memory."""

import marshal
import tempfile
from array import array
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from restmeter.ingest.facts import ANNOTATED_EXCHANGES, BATCH_BYTES, Keep, to_batch
from restmeter.ingest.traffic.exchange import Exchange
from restmeter.output.progress import track

_INDICES_AT_A_TIME = 1 << 16


def batches_by_start(exchanges: Iterable[Exchange], keep: Keep) -> Iterator[pa.RecordBatch]:
    """Yield the exchanges as batches, sorted by their start.

    Ties keep the log's order, and an exchange without a time follows the one before it.
    """
    starts, offsets, start = array("d"), array("q", [0]), 0.0
    with tempfile.TemporaryFile(prefix="restmeter-") as spill:
        for exchange in track(exchanges, "Reading the log"):
            start = start if exchange.started_at is None else exchange.started_at
            starts.append(start)
            offsets.append(offsets[-1] + spill.write(marshal.dumps(exchange.row(keep))))
        rows, size = [], 0
        for index in _sorted_indices(starts):
            spill.seek(offsets[index])
            data = spill.read(offsets[index + 1] - offsets[index])
            rows.append(marshal.loads(data))
            size += len(data) + 500  # a row's Python objects weigh more than a short row
            if size >= BATCH_BYTES:
                yield to_batch(rows, ANNOTATED_EXCHANGES)
                rows, size = [], 0
        if rows:
            yield to_batch(rows, ANNOTATED_EXCHANGES)


def _sorted_indices(values: "array[float]") -> Iterator[int]:
    column = pa.Array.from_buffers(pa.float64(), len(values), [None, pa.py_buffer(values)])
    indices = pc.sort_indices(column)
    for first in range(0, len(indices), _INDICES_AT_A_TIME):
        yield from indices.slice(first, _INDICES_AT_A_TIME).to_pylist()
