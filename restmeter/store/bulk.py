"""Reads studies whose bodies would not fit in memory. `spacing` tells what spacers are."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from restmeter import queries
from restmeter.store.database import Database
from restmeter.store.spacing import ROWS_AT_A_TIME, SPACER_BYTES

_BULKY_BYTES = 64 << 20
_BULKY_BYTES_A_REQUEST = 4 << 10
_QUERY_BYTES = 320 << 20
_QUERY_BYTES_A_REQUEST = 500  # joins and windows need memory by the row
_MOST_THREADS = 2  # each holds several copies of the bodies that it works on
_LIGHT_PAGE_ROWS = 50_000
_ROWS_TO_PYTHON = 256


def bound_queries(database: Database) -> None:
    """Where a study is mostly bodies, have DuckDB put them on disk rather than fill the memory."""
    requests = int(database.value("select coalesce(sum(requests), 0) from _store.runs"))
    spacers = database.value("select count(*) from _store.requests") - requests
    size = max(spacers * SPACER_BYTES, database.stored_bytes)
    if size > max(_BULKY_BYTES, _BULKY_BYTES_A_REQUEST * requests):
        database.limit_memory(_QUERY_BYTES + _QUERY_BYTES_A_REQUEST * requests)
        threads = min(_MOST_THREADS, database.value("select current_setting('threads')"))
        database.execute(f"set threads = {threads:d}")


def pages_of_run(database: Database, select: str, run_id: int) -> Iterator[pa.Table]:
    """A query's rows for one run in the order of `seq`, a few megabytes at a time.

    `select` has the columns `run_id` and `seq`, and at most one row for each request.
    """
    spacers = "select count(*) from _store.requests where run_id = -?"
    rows = ROWS_AT_A_TIME if database.value(spacers, [run_id]) else _LIGHT_PAGE_ROWS
    for page in database.records(
        queries.read("select/request_pages"), {"run_id": run_id, "rows": rows}
    ):
        yield database.table(
            f"from ({select.rstrip().removesuffix(';')}) where run_id = {run_id:d} "
            f"and seq between {page['first_seq']:d} and {page['last_seq']:d} order by seq"
        )


def rows_of_run(database: Database, select: str, run_id: int) -> Iterator[dict[str, Any]]:
    """As `pages_of_run`, but row by row, each as a dict by column name."""
    for page in pages_of_run(database, select, run_id):
        for batch in page.to_batches(_ROWS_TO_PYTHON):
            yield from batch.to_pylist()
