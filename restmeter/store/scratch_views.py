"""Gives a session's scratch study its views, each when a query first names it."""

import re
from collections.abc import Callable, Iterable

from restmeter import queries
from restmeter.store.database import Database
from restmeter.store.views import column_list, comment_sql, create_macros, create_view_sql

# Small, and read by many views and questions. DuckDB plans a view anew wherever it is named.
_OFTEN_READ = [
    *("_store.scope", "_store.counted", "_store.chosen_samples", "_store.baselines"),
    *("_store.verdicts", "_store.counted_causes", "_store.spec_operations"),
    *("main.run_metrics", "main.audit"),
]
_READS_SPEC_ITEMS = "_store.spec_documented"
# Far quicker than the tokenizer on every statement. A name in a comment costs only a needless view.
_QUALIFIED_NAME = re.compile(r"\b(?:main|_store)\.\w+")
# Comments show only through these, and attaching them takes longer than most queries.
_MAY_SHOW_COMMENTS = re.compile(
    r"(?i)comment|duckdb_|information_schema|pg_|description|database|query"
)


class ScratchViews:
    """The views of one scratch study. Our own SQL must name each with its schema.

    Until `thaw`, tables stand in for those that are read most, and follow no variable.
    Without lines, the views that read them are left out: they would answer that nothing is covered.
    `add_spec_items` fills the table of that name.
    """

    def __init__(
        self, database: Database, add_spec_items: Callable[[], None], *, with_lines: bool
    ) -> None:
        self._database, self._add_spec_items = database, add_spec_items
        self._with_lines, self._has_comments = with_lines, False
        self._created: set[str] = set()
        self._is_frozen = True
        create_macros(database)
        database.before_query = self._create_named

    def thaw(self) -> None:
        """Put views in place of the tables, so that all follow the variables."""
        for name in filter(self._created.__contains__, _OFTEN_READ if self._is_frozen else ()):
            view = create_view_sql(queries.views()[name], unbound=True)
            self._database.execute(f"drop table {name}; {view}")
        self._is_frozen = False

    def prepare_for_user(self, sql: str) -> None:
        """Create all that a user's statements may read, however they name it."""
        self.thaw()
        self._create(queries.views())
        if not self._has_comments and _MAY_SHOW_COMMENTS.search(sql):
            self._has_comments = True
            self._database.execute("".join(map(comment_sql, queries.public_views())))

    def _create_named(self, sql: str) -> None:
        self._create(_QUALIFIED_NAME.findall(sql))

    def _create(self, names: Iterable[str]) -> None:
        self._database.before_query = None
        try:
            for view in queries.in_order(set(names) - self._created):
                if view.name not in self._created:
                    self._create_one(view)
                    self._created.add(view.name)
        finally:
            self._database.before_query = self._create_named

    def _create_one(self, view: queries.View) -> None:
        if view.name == _READS_SPEC_ITEMS:
            self._add_spec_items()
        if self._is_frozen and view.name in _OFTEN_READ:
            self._database.execute(f"create table {view.name} {column_list(view)} as {view.select}")
        elif self._with_lines or not queries.reads_lines([view.name]):
            # Unbound, since binding takes longer than most queries.
            self._database.execute(create_view_sql(view, unbound=True))
