"""The SQL of restmeter, and what its comments say.

A public view is one file here, and a private one is a file in `internal/`. Views name each other
as `main.name` or `_store.name`, which is how their order is found. `load/` has the statements that
run while a study is written, and `select/` the queries that take parameters.
"""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent
_COLUMN = re.compile(r'^    "?(\w+)"?,? +-- (.*)$', re.MULTILINE)
_REFERENCE = re.compile(r"\b(?:main|_store)\.\w+")


@dataclass(frozen=True)
class View:
    name: str  # with its schema
    sql: str

    @property
    def description(self) -> str:
        header = self.sql[: self.sql.index("create view")]
        return " ".join(line.removeprefix("-- ") for line in header.splitlines())

    @property
    def columns(self) -> dict[str, str]:
        """Each documented column's comment. Only public views have them."""
        declaration, found, _ = self.sql.partition("\n) as\n")
        return dict(_COLUMN.findall(declaration)) if found else {}


@cache
def read(name: str) -> str:
    return (_FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def schema() -> str:
    """The statements that make an empty study."""
    files = sorted((_FOLDER / "schema").glob("*.sql"))
    return "create schema _store;\n" + "".join(read(f"schema/{file.stem}") for file in files)


@cache
def views() -> dict[str, View]:
    found = [
        View(f"{schema}.{path.stem}", read(folder + path.stem))
        for schema, folder in (("main", ""), ("_store", "internal/"))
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
            for other in references(views()[name].sql):
                if other != name:
                    visit(other)
            ordered[name] = views()[name]

    for name in names:
        visit(name)
    return list(ordered.values())


def reads_lines(names: Iterable[str]) -> bool:
    """Whether any of these views or tables needs the coverage of single lines."""
    names = list(names)
    read_by_views = [name for view in in_order(names) for name in references(view.sql)]
    return "_store.code" in names + read_by_views


def references(sql: str) -> list[str]:
    return _REFERENCE.findall(sql)


def digest() -> str:
    """Changes whenever a view does, so that stale views in a study can be noticed."""
    text = read("macros") + "".join(view.sql for view in views().values())
    return hashlib.sha256(text.encode()).hexdigest()
