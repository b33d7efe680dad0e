"""Puts the views of `queries/` into a database: to keep in a study, or for one session."""

from restmeter import queries
from restmeter.store.database import Database, literal

# Small, and read by most other views. DuckDB plans a view anew wherever it is named.
_OFTEN_READ = [
    f"_store.{name}"
    for name in ("scope", "counted", "chosen_samples", "baselines", "verdicts", "counted_causes")
]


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
        _create_macros(database)
        for view in queries.in_order(queries.views()):
            database.execute(_create_view_sql(view) + _comment_sql(view))


def create_scratch_views(database: Database, *, with_lines: bool) -> None:
    """Create the views unbound, since binding them all takes longer than most queries.

    Without lines, the views that read them are left out: they would answer that nothing is covered.
    """
    _create_macros(database)
    views = (v for v in queries.views().values() if with_lines or not queries.reads_lines([v.name]))
    database.execute("".join(_create_view_sql(view, unbound=True) for view in views))


def comment_public_views(database: Database) -> None:
    """Attach the descriptions of the public views and their columns, as SQL comments."""
    database.execute("".join(map(_comment_sql, queries.public_views())))


def freeze(database: Database) -> None:
    """Put tables in place of the views that are read most. They no longer follow the variables."""
    for view in queries.in_order(_OFTEN_READ):
        if view.name in _OFTEN_READ:
            database.execute(f"drop view {view.name}; create table {view.name} as {view.select}")


def thaw(database: Database) -> None:
    """Undo `freeze`."""
    for name in _OFTEN_READ:
        database.execute(
            f"drop table {name}; {_create_view_sql(queries.views()[name], unbound=True)}"
        )


def _create_macros(database: Database) -> None:
    definitions = literal(database.value("select definitions from _store.meta"))
    database.execute(f"create or replace macro _store.stored_definitions() as {definitions}")
    database.execute(queries.read("macros"))


def _create_view_sql(view: queries.View, *, unbound: bool = False) -> str:
    names = ", ".join(f'"{column}"' for column in view.columns)
    options = (f"({names})" if names else "") + (" with (defer_binding)" if unbound else "")
    return f"create or replace view {view.name} {options} as {view.select}"


def _comment_sql(view: queries.View) -> str:
    return f"comment on view {view.name} is {literal(view.description)};" + "".join(
        f'comment on column {view.name}."{column}" is {literal(comment)};'
        for column, comment in view.columns.items()
    )
