"""The SQL of restmeter, and what its comments say.

A public view is one file here, and a private one is a file in `internal/` or `counts/`. Views name
each other as `main.name` or `_store.name`, which is how their order is found. `load/` has the
statements that run while a study is written, and `select/` the queries that take parameters.

A line that has a placeholder such as `{curve.name}` is repeated for each entry of that list in
`_LISTS`. A study stores the result, which is plain SQL.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from restmeter.queries import registry
from restmeter.queries.checks import CHECKS, Check
from restmeter.queries.tokens import qualified_names, tokens

_FOLDER = Path(__file__).parent
_LISTS: dict[str, Sequence[object]] = {
    "metric": registry.FIRST_METRICS,
    "later": registry.LATER_METRICS,
    "curve": sorted(registry.CURVES, key=registry.LATER_METRICS.__contains__),
    "count": registry.COUNTS,
    "check": [Check(*entry) for entry in CHECKS.items()],
}
# A run with a filter on its code is always read with its lines, so the filter's views are not here.
_LINE_VIEWS = ("_store.covered_code", "_store.counted_code", "_store.set_lines")


class View(NamedTuple):
    """One `create view` statement, with the comments that document it."""

    name: str  # with its schema
    sql: str

    @property
    def description(self) -> str:
        comments = takewhile(lambda token: token.is_comment, tokens(self.sql))
        return " ".join(comment.text.removeprefix("-- ") for comment in comments)

    @property
    def columns(self) -> dict[str, str]:
        """Each declared column, with the comment that follows it. Only public views have any."""
        columns, name = {}, ""
        for token in takewhile(lambda token: token.text != "as", tokens(self.sql)):
            if token.is_comment and name:
                columns[name] = token.text.removeprefix("-- ")
            elif not token.is_comment and token.text != ",":
                name = token.text.strip('"')
        return columns

    @property
    def select(self) -> str:
        """The query alone."""
        start = next(token.start for token in tokens(self.sql) if token.text == "as")
        return self.sql.encode()[start + len("as") :].decode()


@cache
def read(name: str) -> str:
    """The SQL of a file such as `select/league`, with its placeholders filled."""
    lines = (_FOLDER / f"{name}.sql").read_text(encoding="utf-8").splitlines(keepends=True)
    return "".join(filled for line in lines for filled in _repeated(line))


def schema() -> str:
    """The statements that make an empty study."""
    files = sorted((_FOLDER / "schema").glob("*.sql"))
    return "create schema _store;\n" + "".join(read(f"schema/{file.stem}") for file in files)


@cache
def views() -> dict[str, View]:
    found = [
        View(f"{schema}.{path.stem}", read(folder + path.stem))
        for schema, folder in (("main", ""), ("_store", "internal/"), ("_store", "counts/"))
        for path in sorted((_FOLDER / folder).glob("*.sql"))
        if path.stem != "macros"
    ]
    return {view.name: view for view in found}


def public_views() -> list[View]:
    return [view for view in views().values() if view.name.startswith("main.")]


def in_order(names: Iterable[str]) -> list[View]:
    """The named views and all that they read, each after what it reads."""
    ordered: dict[str, View] = {}

    def visit(name: str) -> None:
        if name in views() and name not in ordered:
            for other in _read_by(name):
                visit(other)
            ordered[name] = views()[name]

    for name in names:
        visit(name)
    return list(ordered.values())


def is_read_by_another(view: View) -> bool:
    return any(view.name in _read_by(other) for other in views())


def reads_lines(names: Iterable[str]) -> bool:
    """Whether any of these views needs the coverage of single lines."""
    return any(view.name in _LINE_VIEWS for view in in_order(names))


def digest() -> str:
    """Changes whenever a view does, so that stale views in a study can be noticed."""
    import hashlib

    text = read("macros") + "".join(view.sql for view in views().values())
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _read_by(view: str) -> list[str]:
    return [name for name in qualified_names(views()[view].sql) if name != view]


def _repeated(line: str) -> Iterator[str]:
    for word, entries in _LISTS.items():
        if f"{{{word}." in line:
            return (line.format_map({word: entry}) for entry in entries)
    return iter([line])
