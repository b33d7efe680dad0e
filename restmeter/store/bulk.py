"""Reads studies whose bodies would not fit in memory. `spacing` tells what spacers are."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from restmeter import queries
from restmeter.store.database import LEAN_FROM_REQUESTS, Database
from restmeter.store.spacing import ROWS_AT_A_TIME, SPACER_BYTES, is_bulky

_LIGHT_PAGE_ROWS = 4 * ROWS_AT_A_TIME
_ROWS_TO_PYTHON = 256
_CACHE_BYTES = 1 << 30


def bound_queries(database: Database) -> None:
    """Where a study is mostly bodies or has a very long run, have DuckDB keep that on disk."""
    requests = int(database.value("select coalesce(sum(requests), 0) from _store.runs"))
    spacers = database.value("select count(*) from _store.requests") - requests
    if is_bulky(max(spacers * SPACER_BYTES, database.stored_bytes), requests):
        database.limit_memory(requests)
        pa.default_memory_pool().release_unused()  # what reading the logs took
    elif database.value("select max(requests) > ? from _store.runs", [LEAN_FROM_REQUESTS]):
        database.keep_lean()
    elif database.is_limited:  # by its first runs
        database.lift_limit()


def bound_cache(database: Database) -> None:
    """Before queries that read all of a large study, keep DuckDB from holding all that it reads."""
    is_large = database.value("select sum(requests) > ? from _store.runs", [LEAN_FROM_REQUESTS])
    if is_large and not database.is_limited:
        database.keep_lean(_CACHE_BYTES)


def seq_ranges(database: Database, run_id: int) -> list[str]:
    """Conditions on `seq` that split a run into pages of a few megabytes, in order."""
    spacers = database.value("select count(*) from _store.requests where run_id = -?", [run_id])
    rows = ROWS_AT_A_TIME if database.is_limited or spacers > ROWS_AT_A_TIME else _LIGHT_PAGE_ROWS
    pages = database.records(queries.read("select/request_pages"), {"run_id": run_id, "rows": rows})
    return [f"seq between {page['first_seq']:d} and {page['last_seq']:d}" for page in pages]


def pages_of_run(database: Database, select: str, run_id: int) -> Iterator[pa.Table]:
    """A query's rows for one run in the order of `seq`, a few megabytes at a time.

    `select` has the columns `run_id` and `seq`, and at most one row for each request.
    """
    select = select.rstrip().removesuffix(";")
    for page in seq_ranges(database, run_id):
        yield database.table(f"from ({select}) where run_id = {run_id:d} and {page} order by seq")


def rows_of_run(database: Database, select: str, run_id: int) -> Iterator[dict[str, Any]]:
    """As `pages_of_run`, but row by row, each as a dict by column name."""
    for page in pages_of_run(database, select, run_id):
        for batch in page.to_batches(_ROWS_TO_PYTHON):
            yield from batch.to_pylist()


def as_logged(requests: str) -> str:
    """A query for a table or view of requests, with the frames of gRPC calls as their bodies."""
    restored = (
        f"coalesce({side}_frames, {side}_body) as {side}_body, "
        f"coalesce({side}_frames_size, {side}_size) as {side}_size"
        for side in ("request", "response")
    )
    return f"(select * replace ({', '.join(restored)}) from {requests})"
