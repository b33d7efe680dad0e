"""Chooses the view for a question about specification coverage, and explains what is unknown."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TYPE_CHECKING

import pyarrow as pa

from restmeter.errors import RestmeterError, warn
from restmeter.ingest.facts import Keep
from restmeter.store.database import Database

if TYPE_CHECKING:
    from restmeter.metrics.session import Session

_OPERATIONS = "_store.spec_operations"


def answer(
    session: "Session",
    *,
    items: bool = False,
    undocumented: bool = False,
    tag: str | Sequence[str] = (),
    path: str | Sequence[str] = (),
    skip_deprecated: bool = False,
) -> pa.Table:
    if items and undocumented:
        raise RestmeterError("give only one of --items and --undocumented.")
    name = "spec_items" if items else "undocumented_items" if undocumented else "spec_coverage"
    tags, paths = ([given] if isinstance(given, str) else list(given) for given in (tag, path))
    database = session.database([f"main.{name}"], Keep.ALL)
    _check_specifications(database)
    _check_filters(database, tags, paths)
    with _variables(database, spec_tags=tags, spec_paths=paths, skip_deprecated=skip_deprecated):
        if not database.value(f"select count(*) from {_OPERATIONS}"):
            warn("no operation is left to measure.")
        rows = database.table(f"from main.{name}")
    if not undocumented:
        _warn_of_unknowns(rows)
    elif database.value("select count(*) from _store.scope where keep < ?", [int(Keep.ALL)]):
        warn("bodies were not kept, so what only they would show is not listed.")
    return rows


@contextmanager
def _variables(database: Database, **variables: object) -> Iterator[None]:
    """They last for one question, as the session goes on to answer others."""
    try:
        for name, value in variables.items():
            if value:
                database.execute(f"set variable {name} = ?", [value])
        yield
    finally:
        for name in variables:
            database.execute(f"reset variable {name}")


def _check_specifications(database: Database) -> None:
    lacking = database.value("select list(distinct api) from _store.scope where spec_id is null")
    if lacking and not database.value("select count(spec_id) from _store.scope"):
        raise RestmeterError("specification coverage needs a specification. Add: --spec FILE")
    if lacking:
        warn("no specification for %s. Add: --apis DIR", ", ".join(sorted(lacking)))


def _check_filters(database: Database, tags: list[str], paths: list[str]) -> None:
    """A mistyped filter would silently measure less."""
    for option, values, column in (("tag", tags, "unnest(tags)"), ("path", paths, "path")):
        for value in values:
            with _variables(database, **{f"spec_{option}s": [value]}):
                if database.value(f"select count(*) from {_OPERATIONS}"):
                    continue
            known = database.table(f"select distinct {column} from {_OPERATIONS}")[0].to_pylist()
            nearest = get_close_matches(value, known, cutoff=0)
            hint = f"The nearest: {', '.join(nearest)}" if nearest else "There are none to choose."
            raise RestmeterError(f"--{option} {value} selects no operation. {hint}")


def _warn_of_unknowns(rows: pa.Table) -> None:
    unknown = rows.filter(rows["tested"].is_null())
    if "documented" in rows.column_names:
        unknown = unknown.filter(unknown["documented"].is_valid())
    if unknown.num_rows:
        first = unknown.slice(0, 1).to_pylist()[0]
        warn(
            "coverage of %s is unknown where headers or bodies were cut or not kept, as in %s. "
            "If the logs hold them, ingest those again with their bodies.",
            ", ".join(unknown["criterion"].unique().to_pylist()),
            "/".join(first[part] for part in ("api", "tool", "run")),
        )
