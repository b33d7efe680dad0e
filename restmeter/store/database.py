"""A DuckDB connection that has a study as its current database."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from restmeter import queries
from restmeter.errors import RestmeterError

FORMAT_VERSION = 2
# Files in this storage format open in DuckDB 1.4 and later, and are no larger.
_STORAGE = "storage_version 'v1.4.0'"
_SCRATCH_BYTES = 192 << 20

Params = Sequence[Any] | Mapping[str, Any] | None


class Database:
    """One DuckDB connection and its folder for spilled rows, both kept until `close`.

    It holds a scratch study in memory, until `open` puts a file in its place.
    """

    def __init__(self) -> None:
        # What does not fit in memory goes here, and never beside the user's files.
        self._spill = tempfile.TemporaryDirectory(prefix="restmeter-")
        self.connection = duckdb.connect(
            config={"autoinstall_known_extensions": False, "temp_directory": self._spill.name}
        )
        self.connection.execute("set enable_progress_bar = false")
        self.catalog = "memory"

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
            with _explaining_file_errors(path), self.transaction():
                self.execute(queries.read("load/upgrade_from_1") + queries.read("schema/causes"))

    @property
    def format_version(self) -> int:
        return int(self.value("select format_version from _store.meta"))

    def detach(self) -> None:
        """Undo `open`."""
        self.execute("use memory; detach study")
        self.catalog = "memory"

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
        if not is_study(path):
            raise RestmeterError(f"{path} is not a study. Give a new file's name, or a study's.")
        mode = "read_write" if write else "read_only"
        with _explaining_file_errors(path):
            self.execute(f"attach {literal(str(path.resolve()))} as {alias} ({mode})")
        try:
            version = self.value(f"select format_version from {alias}._store.meta")
        except duckdb.Error:
            version = None
        if version is None or version > FORMAT_VERSION:
            self.execute(f"detach {alias}")
            raise RestmeterError(
                f"{path} is a DuckDB database, but not a restmeter study."
                if version is None
                else f"{path} is a study of format {version}, and this restmeter reads up to "
                f"format {FORMAT_VERSION}. Upgrade restmeter."
            )

    def _create_file(self, path: Path) -> None:
        """Build it under another name, so that a kill never leaves half a study."""
        with _explaining_file_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".restmeter-", dir=path.parent) as folder:
                draft = Path(folder, "study.duckdb").resolve()
                self.execute(f"attach {literal(str(draft))} as draft ({_STORAGE}); use draft")
                self.create()
                self.execute("use memory; detach draft")
                if not (path.exists() and path.stat().st_size):  # else another process was faster
                    draft.replace(path)

    def execute(self, sql: str, params: Params = None) -> None:
        self.connection.execute(sql, params).fetchall()

    def value(self, sql: str, params: Params = None) -> Any:
        """The first column of a query's first row, or None if it has no rows."""
        rows = self.connection.execute(sql, params).fetchall()
        return rows[0][0] if rows else None

    def records(self, sql: str, params: Params = None) -> list[dict[str, Any]]:
        """A query's rows, each as a dict by column name."""
        result = self.connection.execute(sql, params)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def table(self, sql: str, params: Params = None) -> pa.Table:
        """A query's rows in Arrow. A statement without a result gives an empty table."""
        result = self.connection.sql(sql, params=params or None)
        return pa.table({}) if result is None else result.to_arrow_table()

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
        extra = "".join(f", {value:d} as {name}" for name, value in constants.items())
        # A scratch study moves its older rows to disk as it grows. Queries get all the memory.
        spills = self.catalog == "memory" and table == "requests"
        if spills:
            self.execute(f"set memory_limit = '{_SCRATCH_BYTES + 4 * rows.nbytes:d} bytes'")
        # DuckDB finds this variable by name. It would hold registered rows until the commit.
        _incoming_rows = rows
        self.connection.execute(
            f"insert into _store.{table} by name select * {extra} from _incoming_rows"
        ).fetchall()
        if spills:
            self.execute("reset memory_limit")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("begin")
        try:
            yield
        except BaseException:
            self.execute("rollback")
            raise
        self.execute("commit")

    def close(self) -> None:
        self.connection.close()
        self._spill.cleanup()


def is_study(path: Path) -> bool:
    """Whether this is a DuckDB file at all."""
    try:
        with path.open("rb") as file:
            return file.read(12)[8:] == b"DUCK"
    except OSError:
        return False


def literal(text: str) -> str:
    """Quote a text as an SQL string, for the few statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


@contextmanager
def _explaining_file_errors(path: Path) -> Iterator[None]:
    """Turn a failure to open or write the study into a message for the user."""
    try:
        yield
    except OSError as error:
        raise RestmeterError(f"cannot write {path}: {error.strerror or error}.") from None
    except duckdb.Error as error:
        if re.search(r"set lock|handle conflict|already attached|used by another", str(error)):
            pid = re.search(r"PID (\d+)", str(error))
            holder = f"process {pid[1]}" if pid else "another connection"
            raise RestmeterError(
                f"{path} is locked by {holder}. Close it there, or wait for it, and try again."
            ) from None
        raise RestmeterError(f"cannot open the study {path}: {error}") from None
