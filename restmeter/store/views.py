"""Saves the views of `queries/` in a study."""

from restmeter import queries
from restmeter.store.database import Database, literal

# For each view that others read, a query with its columns and types that reads nothing.
_stand_ins: dict[queries.View, str] = {}


def are_current(database: Database) -> bool:
    """Whether a study's stored views are those of this restmeter."""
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
        create_macros(database)
        # DuckDB binds a new view down to the tables, through all that it reads. Stand-ins spare it
        # that: each view is created while those below it are still theirs.
        ordered = queries.in_order(queries.views())
        for view in filter(queries.is_read_by_another, ordered):
            database.execute(f"create or replace view {view.name} as {_stand_in(database, view)}")
        for view in reversed(ordered):
            database.execute(create_view_sql(view) + comment_sql(view))


def _stand_in(database: Database, view: queries.View) -> str:
    if view not in _stand_ins:
        bound = database.connection.sql(view.select)
        columns = zip(view.columns or bound.columns, bound.types, strict=True)
        _stand_ins[view] = "select " + ", ".join(f'null::{t} as "{name}"' for name, t in columns)
    return _stand_ins[view]


def create_macros(database: Database) -> None:
    definitions = literal(database.value("select definitions from _store.meta"))
    database.execute(f"create or replace macro _store.stored_definitions() as {definitions}")
    database.execute(queries.read("macros"))


def create_view_sql(view: queries.View, *, unbound: bool = False) -> str:
    options = " with (defer_binding)" if unbound else ""
    return f"create or replace view {view.name} {column_list(view)}{options} as {view.select}"


def column_list(view: queries.View) -> str:
    """The names that a view declares, in parentheses. Empty if it declares none."""
    names = ", ".join(f'"{column}"' for column in view.columns)
    return f"({names})" if names else ""


def comment_sql(view: queries.View) -> str:
    return f"comment on view {view.name} is {literal(view.description)};" + "".join(
        f'comment on column {view.name}."{column}" is {literal(comment)};'
        for column, comment in view.columns.items()
    )
