"""Puts the views of `queries/` into a database."""

from collections.abc import Iterable

from restmeter import queries
from restmeter.store.database import Database, literal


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

    def __init__(self, database: Database) -> None:
        self._database = database
        self._installed: set[str] = set()
        definitions = literal(database.value("select definitions from _store.meta"))
        database.execute(f"create or replace macro _store.stored_definitions() as {definitions}")
        database.execute(queries.read("macros"))

    def install(self, names: Iterable[str], *, comments: bool = False) -> None:
        for view in queries.in_order(names):
            if view.name not in self._installed:
                self._installed.add(view.name)
                self._database.execute(view.sql.replace("create view", "create or replace view", 1))
            if comments:
                self._database.execute(_comments(view))


def _comments(view: queries.View) -> str:
    return f"comment on view {view.name} is {literal(view.description)};" + "".join(
        f'comment on column {view.name}."{column}" is {literal(comment)};'
        for column, comment in view.columns.items()
    )
