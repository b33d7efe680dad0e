"""The rows of RESTgym's table as exchanges: the query, and a careful reading for damaged logs."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

import pyarrow as pa

from restmeter.formats.sqlite_files import Readable
from restmeter.ingest.facts import BATCH_BYTES, EXCHANGES, Keep, to_batch
from restmeter.ingest.traffic.sqlite_salvage import Row, whole_rows

PROBE = "X-Restmeter-Probe"
IS_NO_PROBE = f"instr(lower(coalesce(cast(request_headers as text), '')), '{PROBE.lower()}:') = 0"


def read_around_damage(log: Readable, keep: Keep, last_id: int | None) -> Iterator[pa.RecordBatch]:
    """The whole rows after the one with `last_id`."""
    with closing(sqlite3.connect(log.uri, uri=True)) as database:
        select = exchanges_query(keep, "?", "?", f", {IS_NO_PROBE}")
        rows, size, has_begun = [], 0, last_id is not None
        for *row, is_no_probe, _ in whole_rows(database, select, (last_id or 0) + 1, _is_whole):
            if has_begun := has_begun or is_no_probe:
                rows.append(row)
                size += 500 + sum(len(value) for value in row if isinstance(value, bytes))
            if size >= BATCH_BYTES:
                yield to_batch(rows)
                rows, size = [], 0
        if rows:
            yield to_batch(rows)


def _is_whole(row: Row) -> bool:
    """Whether a row has a request, and does not end in zeros in place of its time."""
    fields = dict(zip(EXCHANGES.names, row, strict=False))
    is_status = (fields["status"] or 0) < 1 << 31
    return fields["method"] is not None and fields["responded_at"] != 0 and is_status


def exchanges_query(keep: Keep, first_id: str, limit: str, more_columns: str = "") -> str:
    """SQL for the columns of EXCHANGES, any `more_columns` and `id`. The arguments are SQL."""

    def kept(expression: str, level: Keep) -> str:
        return expression if keep >= level else f"case when {status} >= 500 then {expression} end"

    def number(column: str) -> str:
        return f"case when typeof({column}) in ('real', 'integer') then {column} end"

    def side(name: str) -> str:
        body = f"cast({name}_content as blob)"
        headers = kept(f"cast({name}_headers as blob)", Keep.HEADERS)
        return f"{headers}, {kept(body, Keep.ALL)}, {kept(f'length({body})', Keep.HEADERS)}"

    status = "cast(response_status_code as integer)"
    return f"""
        select {number("request_timestamp")}, {number("response_timestamp")},
            cast(request_method as blob), cast(request_path as blob), {side("request")},
            case when {status} > 0 then {status} end, {side("response")},
            case
                when {status} = 471 and response_headers like '%X-RESTgym-Blocked%' then 'addon'
                when {status} > 0 then 'answered'
                else 'dropped'
            end,
            null {more_columns}, id
        from interactions where id >= {first_id} order by id limit {limit}"""
