"""Reads what RESTgym leaves in a run folder: its SQLite log and its marker files."""

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.files import open_binary, read_text
from restmeter.ingest.facts import BATCH_BYTES, EXCHANGES, Keep, Note, to_batch

MAGIC = b"SQLite format 3\0"
MARKERS = ("started", "completed", "verified", "errors")
_DEFAULT_BUDGET_S = 3600.0
_BATCH_ROWS = 50_000
_SIZES = [EXCHANGES.get_field_index(name) for name in ("request_size", "response_size")]


def read_markers(folder: Path) -> list[str]:
    return [marker for marker in MARKERS if (folder / f"{marker}.txt").exists()]


def read_budget(folder: Path) -> float | None:
    path = folder / "time-budget.txt"
    if not path.is_file():
        return _DEFAULT_BUDGET_S if (folder / "started.txt").exists() else None
    text = read_text(path).strip()
    found = re.fullmatch(r"Time budget:\s*(\d+(?:\.\d+)?)\s*minutes?\.?", text, re.IGNORECASE)
    if not found:
        raise RestmeterError(f'{path} says {text[:80]!r}. Write "Time budget: 60 minutes."')
    return float(found[1]) * 60


def read_exchanges(path: Path, keep: Keep, notes: list[Note]) -> Iterator[pa.RecordBatch]:
    try:
        with ExitStack() as stack:
            connection = stack.enter_context(closing(_connect(path, stack)))
            if connection.execute("select count(*) from sqlite_master").fetchone() == (0,):
                return  # the proxy was killed before it made its table
            yield from _batches(connection.execute(_query(keep)))
    except (sqlite3.Error, OSError, OverflowError, pa.ArrowException) as error:
        raise RestmeterError(
            f"{path} is not a readable RESTgym log ({error}). Copy it again from its source, or "
            "mend a copy with sqlite3's .recover command."
        ) from None


def _connect(path: Path, stack: ExitStack) -> sqlite3.Connection:
    """Open the log without touching it. Whatever needs unpacking or recovery is done on a copy."""
    pending = [suffix for suffix in ("-journal", "-wal") if any(_head(Path(f"{path}{suffix}")))]
    if _head(path) == MAGIC and not pending:
        return sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="restmeter-")), "log.db")
    with open_binary(path) as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    for suffix in pending:
        shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
    return sqlite3.connect(copy)


def _head(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(len(MAGIC) if path.name[-8:] != "-journal" else 8)


def _query(keep: Keep) -> str:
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
            null
        from interactions order by id"""


def _batches(cursor: sqlite3.Cursor) -> Iterator[pa.RecordBatch]:
    rows: list[Any] = []
    size = 0
    while chunk := cursor.fetchmany(100):
        rows += chunk
        size += sum(row[column] or 0 for column in _SIZES for row in chunk)
        if size >= BATCH_BYTES or len(rows) >= _BATCH_ROWS:
            yield to_batch(rows)
            rows, size = [], 0
    if rows:
        yield to_batch(rows)
