"""Reads what RESTgym leaves in a run folder: its SQLite log and its marker files."""

import re
import sqlite3
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import adbc_driver_manager as adbc
import adbc_driver_sqlite
import pyarrow as pa
import pyarrow.compute as pc

from restmeter.errors import RestmeterError
from restmeter.formats.files import COMPRESSED_SUFFIXES, read_text
from restmeter.formats.sqlite_files import MAGIC, Readable, open_readable
from restmeter.ingest.facts import BATCH_BYTES, EXCHANGES, Keep, Note
from restmeter.ingest.traffic.restgym_rows import IS_NO_PROBE, exchanges_query, read_around_damage

LOG_NAMES = tuple(f"results.db{suffix}" for suffix in ("", *COMPRESSED_SUFFIXES))
MARKERS = ("started", "completed", "verified", "errors")
_DEFAULT_BUDGET_S = 3600.0
_WITH_ID = EXCHANGES.append(pa.field("id", pa.int64()))
_BATCH_ROWS = 25_000  # so that labelling starts early, and later batches reuse the memory
_PIECE_ROWS, _PIECE_BYTES = 250, 256 << 10
# The driver takes each column's type from the first rows, which may all be NULL. This goes first.
_TYPES = "select 0.0, 0.0, x'', x'', x'', x'', 0, 0, x'', x'', 0, '', '', 0"
_DAMAGE = re.compile("malformed|corrupt|type mismatch|not in range", re.IGNORECASE)
_MEND = "Copy it again from its source, or mend a copy with sqlite3's .recover command."
_ERRORS = (adbc.Error, sqlite3.Error, OSError, pa.ArrowException)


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
    """Yield a log's requests in order, without the readiness probes at its start.

    Of a cut or damaged log, the rows that are whole are read, and `notes` gets the reason.
    """
    try:
        with ExitStack() as stack:
            log = open_readable(path, stack)
            if log.cut and not log.size:
                raise OSError(f"{log.cut}, within its first page")
            damage, last_id, count = log.cut, None, 0
            try:
                for batch in () if damage else _read_in_bulk(log, keep, stack):
                    _check_rows(batch, last_id)
                    last_id, count = batch["id"][-1].as_py(), count + len(batch)
                    yield batch.drop_columns("id")
            except _ERRORS as error:
                if not _DAMAGE.search(str(error)):
                    raise
                damage = _cause(error)
            if damage:
                for batch in read_around_damage(log, keep, last_id):
                    count += len(batch)
                    yield batch
                read = f"{count:,} whole rows were read, and any others are lost"
                notes.append(Note("damaged-log", f"{path} is damaged ({damage}): {read}. {_MEND}"))
    except MemoryError:  # Arrow's is an ArrowException too
        raise
    except _ERRORS as error:
        raise RestmeterError(
            f"{path} is not a readable RESTgym log ({_cause(error)}). {_MEND}"
        ) from None


def _cause(error: Exception) -> str:
    return str(error).partition("\n")[0].rpartition("query: ")[2]  # SQLite's own words


def _read_in_bulk(log: Readable, keep: Keep, stack: ExitStack) -> Iterator[pa.RecordBatch]:
    """Batches of the columns of EXCHANGES, and `id`."""
    database = stack.enter_context(adbc_driver_sqlite.connect(log.uri))
    connection = stack.enter_context(adbc.AdbcConnection(database))

    def select(sql: str, rows: int = _PIECE_ROWS) -> pa.RecordBatchReader:
        statement = stack.enter_context(adbc.AdbcStatement(connection))
        statement.set_options(**{adbc_driver_sqlite.StatementOptions.BATCH_ROWS.value: rows})
        statement.set_sql_query(sql)
        return stack.enter_context(pa.RecordBatchReader.from_stream(statement.execute_query()[0]))

    if not select("select 1 from sqlite_master").read_all():
        return iter(())  # the proxy was killed before it made its table
    # The driver counts rows and not bytes, so it gets fewer at a time where they are large.
    highest_id = select("select max(id) from interactions").read_all()[0][0].as_py() or 0
    rows = max(4, min(_PIECE_ROWS, _PIECE_BYTES * highest_id // log.size))
    # RESTgym's recorder logs a runner's readiness probes. Like ours, believe only leading ones.
    first = f"select id from interactions where {IS_NO_PROBE} order by id limit 1"
    # Without a limit, SQLite may ignore the order of a subquery.
    exchanges = exchanges_query(keep, f"({first})", str(2**62))
    pieces = select(f"{_TYPES} union all select * from ({exchanges})", rows)
    return stack.enter_context(closing(_read_ahead(_join_into_batches(pieces))))


def _check_rows(batch: pa.RecordBatch, last_id: int | None) -> None:
    """SQLite has no checksums. What it makes of overwritten bytes shows in the rows themselves."""
    ids = batch["id"]
    rising = pc.all(pc.less(ids[:-1], ids[1:]), min_count=0).as_py()
    blank = pc.and_(batch["method"].is_null(), batch["path"].is_null())
    if not rising or (last_id is not None and ids[0].as_py() <= last_id) or blank.true_count:
        raise sqlite3.DatabaseError("some of its rows are malformed")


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
    return pa.concat_batches(pieces).rename_columns(_WITH_ID.names).cast(_WITH_ID)


def _read_ahead(batches: Iterator[pa.RecordBatch]) -> Generator[pa.RecordBatch, None, None]:
    """Read the next batch while the caller works on this one: the driver needs no Python."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            yield batch
