"""Keeps DuckDB's memory apart from the size of the bodies.

DuckDB reads 2,048 rows at a time whatever they weigh, and so 2 GB at once of bodies of 1 MB. In
`_store.requests`, a heavy request is therefore followed by empty rows, one for each SPACER_BYTES
of it. They have its `seq` and the negative of its `run_id`, so they join no run, and they take
almost no room. Any 2,048 rows then weigh little, in every query and in the stock client.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SPACER_BYTES = 8 << 10
ROWS_AT_A_TIME = 2048
_BULKY_BYTES, _BULKY_BYTES_A_REQUEST = 64 << 20, 4 << 10
_LIGHT_BYTES = 4 * SPACER_BYTES  # up to here a request needs none, so that most studies have none
_WEIGHED = [
    f"{side}_{part}"
    for side in ("request", "response")
    for part in ("headers", "body", "decoded", "frames")
]


def is_bulky(size: int, requests: int) -> bool:
    """Whether so many bytes are mostly bodies, and enough to matter."""
    return size > max(_BULKY_BYTES, _BULKY_BYTES_A_REQUEST * requests)


def spaced(requests: pa.Table, run_id: int) -> pa.Table:
    """A run's requests with their `run_id`, and with spacers after the heavy ones."""
    weights = pa.repeat(0, len(requests))
    for name in _WEIGHED:
        if name in requests.column_names and requests[name].null_count < len(requests):
            weights = pc.add(weights, pc.binary_length(requests[name]).fill_null(0))
    if not pc.any(is_heavy := pc.greater(weights, _LIGHT_BYTES)).as_py():
        return requests.append_column("run_id", pa.repeat(run_id, len(requests)))
    places = 1 + pc.if_else(is_heavy, pc.divide(weights, SPACER_BYTES), 0).to_numpy()
    numbers = np.arange(len(requests)).repeat(places)
    rows, is_spacer = pa.array(numbers), pa.array(np.diff(numbers, prepend=-1) == 0)
    table = requests.take(pc.if_else(is_spacer, None, rows))
    for name, values in (
        ("seq", requests["seq"].take(rows)),
        ("outcome", pc.if_else(is_spacer, "", table["outcome"])),
    ):
        table = table.set_column(table.schema.get_field_index(name), name, values)
    return table.append_column("run_id", pc.if_else(is_spacer, -run_id, run_id))
