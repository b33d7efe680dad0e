"""Lets Python judge each distinct value of a batch once."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_ROWS_TO_PYTHON = 1024


def distinct_rows(exchanges: pa.Table, *columns: str) -> Iterator[Any]:
    """Each distinct combination of the columns as a tuple, which ends with the list of its seqs."""
    groups = exchanges.group_by(columns, use_threads=False).aggregate([("seq", "list")])
    for batch in groups.select([*columns, "seq_list"]).to_batches(_ROWS_TO_PYTHON):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def header_column(headers: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    """The first line of one header in each message, or NULL."""
    found = pc.extract_regex(headers, rf"(?im)^(?P<line>{name}[ \t]*:[^\r\n]*)")
    return pc.struct_field(found, "line")


def of_operations(exchanges: pa.Table, ids: list[int]) -> pa.ChunkedArray:
    """Whether each exchange belongs to one of these operations."""
    return pc.is_in(exchanges["operation_id"], pa.array(ids, pa.int32()))


def succeeded(exchanges: pa.Table) -> pa.Table:
    return exchanges.filter((pc.field("status") >= 200) & (pc.field("status") < 300))
