"""The live database behind a `Study`."""

import copy
import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import duckdb
import pyarrow as pa

from restmeter import queries
from restmeter.config.audit import audit_variables
from restmeter.config.settings import Options, PathLike, Settings
from restmeter.errors import RestmeterError, collecting_warnings, explaining_lack_of_memory
from restmeter.ingest.facts import Details, Keep
from restmeter.ingest.failures import Failure, NothingRead
from restmeter.ingest.loader import Loader
from restmeter.ingest.remote_runs import local_paths
from restmeter.metrics import advice
from restmeter.output.progress import working
from restmeter.store import views
from restmeter.store.bulk import bound_queries
from restmeter.store.database import FORMAT_VERSION, Database, Params, is_study
from restmeter.store.scratch_views import ScratchViews
from restmeter.store.writer import Writer

log = logging.getLogger("restmeter")

# The settings that the views read, each as a DuckDB variable of the same name.
_SCOPE_VARIABLES = ("definitions", "budget_s", "until_s", "max_requests", "apis", "tools")


class Session:
    """The DuckDB connection behind one Study. Opened at the first question, and kept until close().

    Each question says what it reads, so that `metrics` need not load every body. If a later one
    needs more, the logs are read once again, whole. That happens before the user's first statement
    at the latest, so nothing that the user sets or creates is ever lost to it.
    """

    def __init__(self, sources: Sequence[Path], settings: Settings) -> None:
        self.sources, self.settings = sources, settings
        self.ingest_failures: list[Failure] = []  # of the ingest that wrote the study, if any
        self._read_failures: list[Failure] = []  # of the latest reading of the sources
        self.warnings: list[str] = []
        self.has_read = False  # so that `failures` and `warnings` tell of the sources
        self._lock = threading.RLock()
        self._database: Database | None = None
        self._keep, self._details = Keep.FAULTS, Details.NONE  # what that database holds
        self._views: ScratchViews | None = None  # unless they are a study file's own
        self._borrows_tables = self._ran_user_sql = False
        self._namesakes: list[dict[str, str]] = []  # set aside for the question under way

    @classmethod
    def for_sources(cls, sources: Sequence[PathLike], options: Options) -> Self:
        """The session for a command line's SOURCEs and options."""
        if not sources:
            raise RestmeterError("no source was given. Name a study, a folder or a log.")
        with collecting_warnings(early := list[str]()):
            settings = Settings(options)
        session = cls(local_paths(sources, settings.remotes), settings)
        session.warnings += early
        return session

    @property
    def failures(self) -> list[Failure]:
        return [*self.ingest_failures, *self._read_failures]

    @property
    def errors(self) -> list[str]:
        return list(dict.fromkeys(failure.message for failure in self.failures))

    @contextmanager
    def question(self) -> Iterator[Self]:
        """Hold the session for one question. Other threads wait, and its warnings are kept."""
        with (
            self._lock,
            collecting_warnings(self.warnings),
            explaining_lack_of_memory(),
            working("Measuring"),
        ):
            try:
                yield self
            except duckdb.Error as error:
                if not self._ran_user_sql:
                    raise
                raise RestmeterError(
                    f"the study cannot answer. {str(error).strip()}\n"
                    "If your own SQL changed a variable or a view, undo that, or call close()."
                ) from error
            finally:
                self._bring_back_namesakes()

    def select(self, sql: str, params: Params = None, keep: Keep = Keep.FAULTS) -> pa.Table:
        """Run our own SQL. `keep` is as for `database`."""
        return self.database(keep).table(sql, params)

    def database(self, keep: Keep = Keep.FAULTS, details: Details = Details.NONE) -> Database:
        """The database with the runs in it.

        `keep` asks for headers and bodies beyond those of 5XX exchanges.
        """
        if self._database is None:
            return self._open(keep, details)
        if keep > self._keep or details not in self._details:
            log.info("Reading the sources again, in full.")
            return self._open(Keep.ALL, Details.ALL)
        if self._ran_user_sql:
            self._set_namesakes_aside(self._database)
        return self._database

    def run_user_sql(self, sql: str, params: Params = None) -> pa.Table:
        """Run any statements, over all the data and every view."""
        database = self._database if self._ran_user_sql else None
        database = database or self._prepare_for_user_sql()
        try:
            if self._views:
                self._views.prepare_for_user(sql)
            if not database.connection.extract_statements(sql):
                raise RestmeterError("the query is empty. Try: select * from run_metrics")
            return database.table(sql, params)
        except duckdb.Error as error:
            names = ", ".join(view.name.removeprefix("main.") for view in queries.public_views())
            hint = f"\nThe views are: {names}." if "Table with name" in str(error) else ""
            raise RestmeterError(f"the query failed. {str(error).strip()}{hint}") from None

    @contextmanager
    def variables(self, **values: object) -> Iterator[None]:
        """Set DuckDB variables for the block, and then put back what they held. None unsets one.

        Ask for the `database` first, since nothing may be loaded inside the block.
        """
        database = self.database()
        if self._views and values:
            self._views.thaw()
        before = database.variables(values)
        try:
            database.set_variables(values)
            yield
        finally:
            database.set_variables(before)

    def current_settings(self) -> Settings:
        """A copy of the settings, with what `set variable` has changed since."""
        settings = copy.copy(self.settings)
        if self._database:
            row = self._database.records(queries.read("select/scope_variables"))[0]
            limit = row["max_requests"]
            vars(settings).update(
                row,
                max_requests=int(limit) if limit and limit.isdecimal() else limit,
                apis=tuple(row["apis"] or ()),
                tools=tuple(row["tools"] or ()),
            )
        return settings

    def report_failures(self, loader: Loader) -> list[Failure]:
        """Say which runs could not be read, and return those. That is fatal only if none could."""
        is_fatal = loader.failures and not loader.written_by_run
        messages = dict.fromkeys(failure.message for failure in loader.failures)
        for message in list(messages)[: -1 if is_fatal else None]:
            if message not in self.errors:
                log.error("%s", message)
        if is_fatal:
            raise NothingRead(loader.failures)
        return loader.failures

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
            self._database, self._ran_user_sql, self._namesakes = None, False, []
            self._views = None

    def _prepare_for_user_sql(self) -> Database:
        if self._database is None or self._borrows_tables:
            self._open(Keep.ALL, Details.ALL, for_user_sql=True)
        database = self.database(Keep.ALL, Details.ALL)
        self._ran_user_sql = True
        return database

    def _open(self, keep: Keep, details: Details, *, for_user_sql: bool = False) -> Database:
        """Make a new database the session's. If that fails, the old one stays."""
        database = Database()
        try:
            with collecting_warnings(self.warnings, log_repeats=False):
                if in_place := self._open_study(database, for_user_sql):
                    keep, details, writer = Keep.ALL, Details.ALL, None
                else:
                    writer = self._load(database, keep, details)
                scratch_views = self._prepare(database, writer, details)
        except BaseException:
            database.close()
            raise
        self.close()
        self._database, self._keep, self._details, self.has_read = database, keep, details, True
        self._views, self._borrows_tables = scratch_views, in_place and bool(scratch_views)
        return database

    def _open_study(self, database: Database, for_user_sql: bool) -> bool:
        """Use a lone study where it lies, unless its labels would have to change.

        Our own questions put scratch views over its tables. A user's SQL gets the file itself,
        provided that its views are those of this version.
        """
        settings, (path, *others) = self.settings, self.sources
        if (
            others
            or settings.name
            or settings.coverage
            or settings.server_log
            or not is_study(path)
        ):
            return False
        database.open(path)
        shown = settings.remotes.shown(str(path))
        settings.definitions = settings.definitions or database.value(
            "select definitions from _store.meta"
        )
        if database.format_version < FORMAT_VERSION:
            log.info(
                "%s is of an earlier version, so a copy is labelled anew each time. To keep that, "
                "and to add its runs' server logs: restmeter ingest SOURCE --db %s",
                *(shown, path.name if shown != str(path) else path),
            )
        elif for_user_sql and not views.are_current(database):
            log.info(
                "%s has another version's views, so SQL runs on a copy. To renew them: %s",
                *(path, f"restmeter ingest --db {path}"),
            )
        elif not Loader(database, settings, Keep.ALL).would_relabel():
            if not for_user_sql:
                database.borrow_tables()
            return True
        database.detach()
        return False

    def _load(self, database: Database, keep: Keep, details: Details) -> Writer:
        database.create()
        loader = Loader(database, self.settings, keep, details)
        loader.load(self.sources)
        self._read_failures = self.report_failures(loader)
        if Details.CONFORMANCE not in details:  # empty, they would answer that nothing is wrong
            database.execute("drop table _store.promises; drop table _store.unjudged")
        return loader.writer

    def _prepare(
        self, database: Database, writer: Writer | None, details: Details
    ) -> ScratchViews | None:
        """Give the loaded runs their views and settings, and say what may surprise the user."""
        settings, scratch_views = self.settings, None
        bound_queries(database)
        database.set_variables(view_variables(settings))
        if database.catalog == "memory":
            add_items = writer.specs.add_missing_items if writer else lambda: None
            scratch_views = ScratchViews(database, add_items, with_lines=Details.LINES in details)
        advice.check_selection(database, settings)
        advice.warn_of_surprises(database, settings)
        return scratch_views

    def _set_namesakes_aside(self, database: Database) -> None:
        """Rename the user's temporary tables that are named like our views, and so hide them."""
        names = [view.name.removeprefix("main.") for view in queries.public_views()]
        for found in database.records(queries.read("select/temporary_namesakes"), [names]):
            database.execute("alter {kind} temp.{name} rename to _aside_{name}".format(**found))
            self._namesakes.append(found)

    def _bring_back_namesakes(self) -> None:
        while self._database and self._namesakes:
            found = self._namesakes.pop()
            self._database.execute(
                "alter {kind} temp._aside_{name} rename to {name}".format(**found)
            )


def view_variables(settings: Settings) -> dict[str, Any]:
    """The DuckDB variables by which the views follow these settings."""
    values: dict[str, Any] = {name: getattr(settings, name) for name in _SCOPE_VARIABLES}
    values |= audit_variables(settings)
    return {name: value for name, value in values.items() if value not in (None, ())}
