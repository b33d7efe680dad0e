"""Reads what RESTgym leaves in a run folder: its SQLite log and its marker files."""

import re
import shutil
import tempfile
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import adbc_driver_manager as adbc
import adbc_driver_sqlite
import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.formats.files import COMPRESSED_SUFFIXES, open_binary, read_text
from restmeter.ingest.facts import BATCH_BYTES, EXCHANGES, Keep, Note

MAGIC = b"SQLite format 3\0"
LOG_NAMES = tuple(f"results.db{suffix}" for suffix in ("", *COMPRESSED_SUFFIXES))
MARKERS = ("started", "completed", "verified", "errors")
PROBE = "X-Restmeter-Probe"
_DEFAULT_BUDGET_S = 3600.0
_BATCH_ROWS = 50_000
_PIECE_ROWS = 250
# The driver takes each column's type from the first rows, which may all be NULL. This goes first.
_TYPES = "select 0.0, 0.0, x'', x'', x'', x'', 0, 0, x'', x'', 0, '', ''"


def looks_like(head: str) -> bool:
    """Whether a file that starts with this text is a SQLite database with RESTgym's table."""
    return head.startswith(MAGIC.decode()) and "response_status_code" in head


def read_markers(folder: Path) -> list[str]:
    """Which of RESTgym's marker files, such as completed.txt, the folder has."""
    return [marker for marker in MARKERS if (folder / f"{marker}.txt").exists()]


def read_budget(folder: Path) -> float | None:
    """The run's time budget in seconds. A started run that names none had RESTgym's hour."""
    path = folder / "time-budget.txt"
    if not path.is_file():
        return _DEFAULT_BUDGET_S if (folder / "started.txt").exists() else None
    text = read_text(path).strip()
    found = re.fullmatch(r"Time budget:\s*(\d+(?:\.\d+)?)\s*minutes?\.?", text, re.IGNORECASE)
    if not found:
        raise RestmeterError(f'{path} says {text[:80]!r}. Write "Time budget: 60 minutes."')
    return float(found[1]) * 60


def read_exchanges(path: Path, keep: Keep, notes: list[Note]) -> Iterator[pa.RecordBatch]:
    """Yield a log's requests in order, without the readiness probes at its start."""
    try:
        with ExitStack() as stack:
            database = stack.enter_context(adbc_driver_sqlite.connect(_readable_uri(path, stack)))
            connection = stack.enter_context(adbc.AdbcConnection(database))
            if not _select(connection, "select 1 from sqlite_master", stack).read_all():
                return  # the proxy was killed before it made its table
            pieces = _select(connection, _exchanges_query(keep), stack)
            yield from stack.enter_context(closing(_read_ahead(_join_into_batches(pieces))))
    except (adbc.Error, OSError, pa.ArrowException) as error:
        cause = str(error).partition("\n")[0].rpartition("query: ")[2]  # SQLite's own words
        raise RestmeterError(
            f"{path} is not a readable RESTgym log ({cause}). Copy it again from its source, or "
            "mend a copy with sqlite3's .recover command."
        ) from None


def _select(connection: adbc.AdbcConnection, sql: str, stack: ExitStack) -> pa.RecordBatchReader:
    statement = stack.enter_context(adbc.AdbcStatement(connection))
    statement.set_options(**{adbc_driver_sqlite.StatementOptions.BATCH_ROWS.value: _PIECE_ROWS})
    statement.set_sql_query(sql)
    return stack.enter_context(pa.RecordBatchReader.from_stream(statement.execute_query()[0]))


def _readable_uri(path: Path, stack: ExitStack) -> str:
    """A URI at which SQLite can open the log.

    The log stays untouched. Whatever needs unpacking or recovery is done on a copy.
    """
    pending = [
        suffix for suffix in ("-journal", "-wal") if any(_file_header(Path(f"{path}{suffix}")))
    ]
    if _file_header(path) == MAGIC and not pending:
        return f"{path.resolve().as_uri()}?immutable=1"
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="restmeter-")), "log.db")
    with open_binary(path) as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    for suffix in pending:
        shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
    return copy.resolve().as_uri()


def _file_header(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(len(MAGIC) if path.name[-8:] != "-journal" else 8)


def _exchanges_query(keep: Keep) -> str:
    def kept(expression: str, level: Keep) -> str:
        return expression if keep >= level else f"case when {status} >= 500 then {expression} end"

    def number(column: str) -> str:
        return f"case when typeof({column}) in ('real', 'integer') then {column} end"

    def side(name: str) -> str:
        body = f"cast({name}_content as blob)"
        headers = kept(f"cast({name}_headers as blob)", Keep.HEADERS)
        return f"{headers}, {kept(body, Keep.ALL)}, {kept(f'length({body})', Keep.HEADERS)}"

    status = "cast(response_status_code as integer)"
    # RESTgym's recorder logs a runner's readiness probes. Like ours, believe only leading ones.
    first = f"""select id from interactions
        where instr(lower(coalesce(cast(request_headers as text), '')), '{PROBE.lower()}:') = 0
        order by id limit 1"""
    # Without a limit, SQLite may ignore the order of a subquery.
    return f"""
        {_TYPES} union all select * from (select {number("request_timestamp")},
            {number("response_timestamp")},
            cast(request_method as blob), cast(request_path as blob), {side("request")},
            case when {status} > 0 then {status} end, {side("response")},
            case
                when {status} = 471 and response_headers like '%X-RESTgym-Blocked%' then 'addon'
                when {status} > 0 then 'answered'
                else 'dropped'
            end,
            null
        from interactions where id >= ({first}) order by id limit {2**62})"""


def _join_into_batches(pieces: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Join the driver's pieces, which are small since it counts rows and not bytes."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for number, piece in enumerate(pieces):
        held.append(piece if number else piece.slice(1))  # without _TYPES
        rows, size = rows + len(piece), size + piece.get_total_buffer_size()
        if size >= BATCH_BYTES or rows >= _BATCH_ROWS:
            yield _as_one_batch(held)
            held, rows, size = [], 0, 0
    if any(map(len, held)):
        yield _as_one_batch(held)


def _as_one_batch(pieces: list[pa.RecordBatch]) -> pa.RecordBatch:
    return pa.concat_batches(pieces).rename_columns(EXCHANGES.names).cast(EXCHANGES)


def _read_ahead(batches: Iterator[pa.RecordBatch]) -> Generator[pa.RecordBatch, None, None]:
    """Read the next batch while the caller works on this one: the driver needs no Python."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            yield batch
