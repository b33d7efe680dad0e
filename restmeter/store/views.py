"""Puts the views of `queries/` into a database."""

from collections.abc import Iterable

from restmeter import queries
from restmeter.store.database import Database, literal

# Small, and read by most other views. DuckDB plans a view anew wherever it is named.
_OFTEN_READ = {f"_store.{name}" for name in ("scope", "counted", "chosen_samples", "baselines")}


def are_current(database: Database) -> bool:
    return bool(database.value("select views_digest from _store.meta") == queries.digest())


def store_views(database: Database, definitions: str | None) -> None:
    """Save every view with its comments, so that the study works without restmeter."""
    stored = database.value("select definitions from _store.meta")
    if are_current(database) and definitions in (None, stored):
        return
    with database.transaction():
        database.execute(
            "update _store.meta set definitions = ?, views_digest = ?",
            [definitions or stored, queries.digest()],
        )
        Installer(database).install(queries.views(), comments=True)


class Installer:
    """Creates views as they are needed: binding them all takes longer than most queries."""

    def __init__(self, database: Database, *, frozen: bool = False) -> None:
        """`frozen` says that neither rows nor variables will change, so tables can stand in."""
        self._database = database
        self._tables = _OFTEN_READ if frozen else set()
        self._installed: set[str] = set()
        definitions = literal(database.value("select definitions from _store.meta"))
        database.execute(f"create or replace macro _store.stored_definitions() as {definitions}")
        database.execute(queries.read("macros"))

    def install(self, names: Iterable[str], *, comments: bool = False) -> None:
        for view in queries.in_order(names):
            if view.name not in self._installed:
                kind = "table" if view.name in self._tables else "view"
                self._database.execute(
                    view.sql.replace("create view", f"create or replace {kind}", 1)
                )
                self._installed.add(view.name)
            if comments and view.name not in self._tables:
                self._database.execute(_comments(view))

    def thaw(self) -> None:
        """Go back to views, since a variable is about to change."""
        frozen = self._tables & self._installed
        for name in frozen:
            self._database.execute(f"drop table {name}")
        self._tables, self._installed = set(), self._installed - frozen
        self.install(frozen)


def _comments(view: queries.View) -> str:
    return f"comment on view {view.name} is {literal(view.description)};" + "".join(
        f'comment on column {view.name}."{column}" is {literal(comment)};'
        for column, comment in view.columns.items()
    )
