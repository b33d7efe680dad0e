"""A DuckDB connection that has a study as its current database."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import pyarrow as pa

from restmeter import queries
from restmeter.errors import RestmeterError
from restmeter.formats.scratch import ScratchFolder
from restmeter.store.failures import damaged_study, explained, explaining_file_errors
from restmeter.store.spacing import is_bulky, spaced

FORMAT_VERSION = 2
# Files in this storage format open in DuckDB 1.4 and later, and are no larger.
_STORAGE = "storage_version 'v1.4.0'"
# A run that fills a row group goes straight to the file. A shorter one is written to DuckDB's log
# first, and costs twice as much. Groups of this size still compress as well as DuckDB's own.
_ROW_GROUP = 32_768
_SCRATCH_BYTES = 192 << 20
_LIMITED_BYTES, _LIMITED_BYTES_A_REQUEST = 256 << 20, 500  # joins need memory by the row
_HIGHEST_LIMIT = 1 << 30  # a query that needs more gets all the memory
_LONG_RUN = 1_000_000
LEAN_FROM_REQUESTS, _LEAN_BYTES = 1_500_000, 256 << 20
_LIMITED_THREADS = 2  # each holds several copies of the bodies that it works on
# Where one of these fails, it has changed nothing.
_REPEATABLE = ([duckdb.StatementType.SELECT], [duckdb.StatementType.CREATE])

T = TypeVar("T")
Params = Sequence[Any] | Mapping[str, Any] | None


class Database:
    """One DuckDB connection and its folder for spilled rows, both kept until `close`.

    It holds a scratch study in memory, until `open` puts a file in its place.
    """

    def __init__(self) -> None:
        # What does not fit in memory goes here, and never beside the user's files.
        self._spill = ScratchFolder()
        self.connection = duckdb.connect(
            config={"autoinstall_known_extensions": False, "temp_directory": str(self._spill.path)}
        )
        self.connection.execute("set enable_progress_bar = false")
        self.catalog = "memory"
        self.before_query: Callable[[str], None] | None = None  # is shown each query's SQL
        self._inserted_requests = self._inserted_bytes = self._largest_insert = 0
        self._limit = 0  # in bytes, as set by `limit_memory` or `keep_lean`; 0 if there is none
        self._is_lean = False
        self._in_transaction = False
        self._studies: dict[str, Path] = {}  # the attached files, by alias

    def create(self) -> None:
        """Create a study's empty tables in the current database."""
        self.execute(queries.schema())
        self.execute("insert into _store.meta values (?, 'default', null)", [FORMAT_VERSION])

    def open(self, path: Path, *, write: bool = False) -> None:
        """Make a study file the current database.

        With `write`, a missing one is created, and one of an earlier format gets the new tables.
        """
        if write and (not path.exists() or (path.is_file() and not path.stat().st_size)):
            self._create_file(path)
        self.attach(path, "study", write=write)
        self.execute("use study")
        self.catalog = "study"
        if write and self.format_version < FORMAT_VERSION:
            with explaining_file_errors(path), self.transaction():
                added = ("causes", "code_details", "conformance", "provenance", "surveys")
                steps = ("load/upgrade_from_1", *(f"schema/{name}" for name in added))
                self.execute("".join(map(queries.read, steps)))

    @property
    def is_limited(self) -> bool:
        """Whether `limit_memory` holds."""
        return bool(self._limit) and not self._is_lean

    @property
    def stored_bytes(self) -> int:
        """The size of the open study's file, or else of the requests that were inserted."""
        path = self._studies.get("study")
        return path.stat().st_size if path else self._inserted_bytes

    @property
    def format_version(self) -> int:
        return int(self.value("select format_version from _store.meta"))

    def detach(self, alias: str = "study") -> None:
        """Undo `open` or, for another alias, `attach`."""
        if alias == "study":
            self.execute("use memory")
            self.catalog = "memory"
        self.execute(f"detach {alias}")
        del self._studies[alias]

    def borrow_tables(self) -> None:
        """Go back to the scratch study, with views of the open file's tables in place of its own.

        Other views can then be created over those rows, while the file stays as it is.
        """
        views = (f"create view _store.{t} as from study._store.{t};" for t in self.store_tables())
        self.execute("use memory; create schema _store;" + "".join(views))
        self.catalog = "memory"

    def store_tables(self, catalog: str | None = None) -> list[str]:
        """The names of this study's tables, or of an attached one's."""
        names: list[str] = self.value(
            "select list(table_name order by table_name) from duckdb_tables() "
            "where database_name = ? and schema_name = '_store'",
            [catalog or self.catalog],
        )
        return names

    def attach(self, path: Path, alias: str, *, write: bool = False) -> None:
        """Attach a study file as `alias`. Other files and newer formats are refused."""
        if is_study(path) and _header(path)[8:12] != b"DUCK":
            raise damaged_study([path], "its header is not DuckDB's")
        if not is_study(path):
            raise RestmeterError(f"{path} is not a study. Give a new file's name, or a study's.")
        mode = f"read_write, row_group_size {_ROW_GROUP:d}" if write else "read_only"
        with explaining_file_errors(path):
            self.connection.execute(f"attach {literal(str(path.resolve()))} as {alias} ({mode})")
        self._studies[alias] = path
        try:
            version = self.value(f"select format_version from {alias}._store.meta")
        except duckdb.Error:
            version = None
        if version is None or version > FORMAT_VERSION:
            self.detach(alias)
            raise RestmeterError(
                f"{path} is a DuckDB database, but not a restmeter study."
                if version is None
                else f"{path} is a study of format {version}, and this restmeter reads up to "
                f"format {FORMAT_VERSION}. Upgrade restmeter."
            )

    def _create_file(self, path: Path) -> None:
        """Build it under another name, so that a kill never leaves half a study."""
        with explaining_file_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with ScratchFolder(path.parent) as folder:
                draft = (folder / "study.duckdb").resolve()
                self.execute(f"attach {literal(str(draft))} as draft ({_STORAGE}); use draft")
                self.create()
                self.execute("use memory; detach draft")
                if not (path.exists() and path.stat().st_size):  # else another process was faster
                    draft.replace(path)

    def execute(self, sql: str, params: Params = None) -> None:
        self._answer(sql, lambda: self.connection.execute(sql, params).fetchall())

    def value(self, sql: str, params: Params = None) -> Any:
        """The first column of a query's first row, or None if it has no rows."""
        rows = self._answer(sql, lambda: self.connection.execute(sql, params).fetchall())
        return rows[0][0] if rows else None

    def records(self, sql: str, params: Params = None) -> list[dict[str, Any]]:
        """A query's rows, each as a dict by column name."""
        rows = self._answer(sql, lambda: self.connection.execute(sql, params).fetchall())
        names = [column[0] for column in self.connection.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def table(self, sql: str, params: Params = None) -> pa.Table:
        """A query's rows in Arrow. A statement without a result gives an empty table."""

        def fetch() -> pa.Table:
            result = self.connection.sql(sql, params=params or None)
            return pa.table({}) if result is None else result.to_arrow_table()

        return self._answer(sql, fetch)

    @contextmanager
    def second_connection(self, catalog: str) -> Iterator["Database"]:
        """A reader of an attached study. It sees nothing that this one has yet to commit."""
        other = copy.copy(self)
        with self.connection.cursor() as other.connection:
            other.execute(f"use {catalog}")
            yield other

    def limit_memory(self, requests: int, extra_bytes: int = 0) -> None:
        """From now on, keep DuckDB to what so many requests need apart from their bodies."""
        size = _LIMITED_BYTES + _LIMITED_BYTES_A_REQUEST * requests + extra_bytes
        # Its caching would gather the rows that the spacers keep apart.
        self.execute("set global enable_caching_operators = false")
        self._is_lean = False
        self._set_limit(size)

    def keep_lean(self, size: int = _LEAN_BYTES) -> None:
        """From now on, have DuckDB keep on disk the millions of light rows of an access log.

        It holds `size` bytes of them, and more only for a query that cannot do without.
        """
        if not self._is_lean:
            self._is_lean = True
            self._set_limit(size)

    def lift_limit(self) -> None:
        """Give DuckDB all the memory and threads again."""
        self.execute("reset memory_limit; reset threads")
        self._limit, self._is_lean = 0, False

    def variables(self, names: Iterable[str]) -> dict[str, Any]:
        """The values of these DuckDB variables. One that is not set is None."""
        return {name: self.value(f"select getvariable({literal(name)})") for name in names}

    def set_variables(self, values: Mapping[str, object]) -> None:
        """Set DuckDB variables, which the views read. None unsets one."""
        for name, value in values.items():
            if value is None:
                self.execute(f"reset variable {name}")
            else:
                plain = list(value) if isinstance(value, tuple) else value
                self.execute(f"set variable {name} = ?", [plain])

    def insert(self, table: str, rows: pa.Table, **constants: int) -> None:
        """Append rows by column name, with the same `constants` in each."""
        if table == "requests":
            self._inserted_bytes += rows.nbytes
            self._inserted_requests += len(rows)
            if self.is_limited or is_bulky(self._inserted_bytes, self._inserted_requests):
                self._largest_insert = max(self._largest_insert, rows.nbytes)
                requests = min(self._inserted_requests, _LONG_RUN)  # it writes one at a time
                self.limit_memory(requests, 4 * self._largest_insert)
            elif len(rows) and rows["seq"][-1].as_py() > LEAN_FROM_REQUESTS:
                self.keep_lean()
            rows = spaced(rows, constants.pop("run_id"))
        extra = "".join(f", {value:d} as {name}" for name, value in constants.items())
        # A scratch study moves its older rows to disk as it grows. Queries get all the memory.
        spills = self.catalog == "memory" and table == "requests" and not self._limit
        if spills:
            self.execute(f"set memory_limit = '{_SCRATCH_BYTES + 4 * rows.nbytes:d} bytes'")
        # DuckDB finds this variable by name. It would hold registered rows until the commit.
        _incoming_rows = rows
        with self._explaining():
            self.connection.execute(
                f"insert into _store.{table} by name select * {extra} from _incoming_rows"
            ).fetchall()
        if spills:
            self.execute("reset memory_limit")

    def update(self, table: str, rows: pa.Table, *, key: str, where: str) -> None:
        """Give the rows that fit `where` the other columns of those `rows` that share their key."""
        changes = ", ".join(f"{name} = new.{name}" for name in rows.column_names if name != key)
        _incoming_rows = rows
        with self._explaining():
            self.connection.execute(
                f"update _store.{table} set {changes} from _incoming_rows as new "
                f"where {table}.{key} = new.{key} and {where}"
            ).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("begin")
        self._in_transaction = True
        try:
            yield
        except BaseException:
            with suppress(duckdb.Error, RestmeterError):  # the first error says more
                self.execute("rollback")
            raise
        finally:
            self._in_transaction = False
        self.execute("commit")

    def close(self) -> None:
        self.connection.close()
        self._spill.close()

    def _answer(self, sql: str, fetch: Callable[[], T]) -> T:
        """What `fetch` gets for a query. Our own memory limit is raised until that is enough."""
        if self.before_query:
            self.before_query(sql)
        with self._explaining():
            while True:
                try:
                    return fetch()
                except duckdb.OutOfMemoryException:
                    kinds = [each.type for each in self.connection.extract_statements(sql)]
                    may_repeat = kinds in _REPEATABLE and not self._in_transaction
                    if not (self._limit and may_repeat):
                        raise
                if self._limit < _HIGHEST_LIMIT:
                    self._set_limit(self._limit * 3 // 2)
                else:
                    self.lift_limit()

    def _set_limit(self, size: int) -> None:
        threads = min(_LIMITED_THREADS, self.value("select current_setting('threads')"))
        self.execute(f"set threads = {threads:d}; set memory_limit = '{size:d} bytes'")
        self._limit = size

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Any query may be the first to read a damaged block, or to need too much memory."""
        try:
            yield
        except duckdb.Error as error:
            if clear := explained(error, list(self._studies.values())):
                raise clear from None
            raise


def is_study(path: Path) -> bool:
    """Whether this is a DuckDB file at all, even one with a damaged byte in its mark."""
    header = _header(path)
    matching = sum(one == other for one, other in zip(header[8:12], b"DUCK", strict=False))
    return matching == 4 or (matching == 3 and header[13:20] == bytes(7))  # after it, the version


def _header(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(20)
    except OSError:
        return b""


def literal(text: str) -> str:
    """Quote a text as an SQL string, for the few statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"
