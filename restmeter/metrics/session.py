"""The live database behind a `Study`: loaded when first asked, and only as fully as needed."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import duckdb
import pyarrow as pa

from restmeter import queries
from restmeter.config.audit import audit_variables
from restmeter.config.settings import Settings
from restmeter.errors import RestmeterError
from restmeter.ingest.facts import Keep
from restmeter.ingest.loader import Loader
from restmeter.metrics import advice
from restmeter.store.database import Database, Params, is_study
from restmeter.store.views import Installer, are_current

log = logging.getLogger("restmeter")
_READS_EXCHANGES = re.compile(
    r"\b(?:_store|interactions|operations|spec_(?!id)\w+|undocumented\w*)\b", re.IGNORECASE
)
_READS_CATALOG = re.compile(
    r"\b(?:show|describe|pragma|export|information_schema|(?:duckdb|pg|sqlite)_\w+)\b",
    re.IGNORECASE,
)


class Session:
    def __init__(self, sources: Sequence[Path], settings: Settings) -> None:
        self.sources, self.settings = sources, settings
        self.errors: list[str] = []
        self.advised = False
        self._database: Database | None = None
        self._installer: Installer | None = None
        self._keep = Keep.FAULTS
        self._lines = False

    def select(self, sql: str, params: Params = None, keep: Keep = Keep.FAULTS) -> pa.Table:
        """Run our own SQL, which names views with their schema.

        `keep` says which headers and bodies it reads, beyond those of 5XX exchanges.
        """
        return self.database(queries.references(sql), keep).table(sql, params)

    def ask(self, sql: str, params: Params = None) -> pa.Table:
        """Run the user's SQL."""
        reads_exchanges = _READS_EXCHANGES.search(sql)
        named = [name for name in queries.views() if name.partition(".")[2] in sql.lower()]
        tables = ["_store.code"] if "_store" in sql.lower() else []
        database = self.database(named + tables, Keep.ALL if reads_exchanges else Keep.FAULTS)
        if self._installer and "variable" in sql.lower():
            self._installer.thaw()
        if self._installer and _READS_CATALOG.search(sql):
            self._installer.install(queries.views(), comments=True)
        try:
            if not database.connection.extract_statements(sql):
                raise RestmeterError("the query is empty. Try: select * from run_metrics")
            return database.table(sql, params)
        except duckdb.Error as error:
            names = ", ".join(view.name.removeprefix("main.") for view in queries.public_views())
            hint = f"\nThe views are: {names}." if "Table with name" in str(error) else ""
            raise RestmeterError(f"the query failed. {str(error).strip()}{hint}") from None

    def database(self, views: Sequence[str], keep: Keep = Keep.FAULTS) -> Database:
        """The database, with these views in it."""
        lines = self._lines or queries.reads_lines(views)
        if self._database is None or self._keep < keep or self._lines < lines:
            keep = max(keep, self._keep) if self._database else keep
            self.close()
            self._database = self._open_study() or self._load(keep, lines)
            try:
                self._apply_settings(self._database)
            except BaseException:
                self.close()
                raise
        if self._installer:
            self._installer.install(views)
        return self._database

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = self._installer = None

    def _open_study(self) -> Database | None:
        """A lone study is used in place, unless its views or its labels would have to change."""
        settings = self.settings
        if len(self.sources) > 1 or settings.name or settings.coverage:
            return None
        if not is_study(self.sources[0]):
            return None
        database = Database()
        usable = False
        try:
            database.open(self.sources[0])
            settings.definitions = settings.definitions or database.value(
                "select definitions from _store.meta"
            )
            usable = (
                are_current(database) and not Loader(database, settings, Keep.ALL).would_relabel()
            )
        finally:
            if not usable:
                database.close()
        self._keep, self._lines = Keep.ALL, usable
        return database if usable else None

    def _load(self, keep: Keep, lines: bool) -> Database:
        database = Database()
        try:
            database.create()
            loader = Loader(database, self.settings, keep, lines=lines)
            loader.load(self.sources)
            self.report(loader)
        except BaseException:
            database.close()
            raise
        self._keep, self._lines, self._installer = keep, lines, Installer(database, frozen=True)
        return database

    def report(self, loader: Loader) -> None:
        """Say which runs could not be read. That is fatal only if none could."""
        fatal = loader.errors[-1] if loader.errors and not loader.named else None
        for error in loader.errors:
            if error not in self.errors and error != fatal:
                self.errors.append(error)
                log.error("%s", error)
        if fatal:
            raise RestmeterError(fatal)

    def _apply_settings(self, database: Database) -> None:
        settings = self.settings
        variables = {
            "definitions": settings.definitions,
            "budget_s": settings.budget_s,
            "until_s": settings.until_s,
            "max_requests": settings.max_requests,
            "apis": list(settings.apis),
            "tools": list(settings.tools),
        }
        for name, value in (variables | audit_variables(settings)).items():
            if value is not None and value != []:
                database.execute(f"set variable {name} = ?", [value])
        advice.check_selection(self.select, settings)
        if not self.advised:
            self.advised = True
            advice.warn_of_surprises(self.select, settings)
