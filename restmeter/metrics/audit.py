"""The parts of the audit that SQL cannot do: its settings, and the runs that could not be read."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from restmeter.config.audit import audit_variables
from restmeter.config.names import RunName
from restmeter.errors import RestmeterError, warn
from restmeter.ingest.discovery import find_runs
from restmeter.ingest.facts import Keep
from restmeter.ingest.jobs import as_text
from restmeter.ingest.loader import Loader
from restmeter.store.database import Database, is_study

if TYPE_CHECKING:
    from restmeter.metrics.session import Session

log = logging.getLogger("restmeter")

_SCHEMA = pa.schema(
    (name, pa.string()) for name in ("api", "tool", "run", "severity", "check", "message")
)
_MOST_NAMED = 3


def answer(session: "Session") -> pa.Table:
    """The rows of the view, and an error for each run that is not in it for being unreadable."""
    audit_variables(session.settings)  # a slip in the settings should not wait for the logs
    try:
        rows = session.select("select * from main.audit").to_pylist()
    except RestmeterError:
        rows = _unreadable(session, _why_nothing_was_read(session))
        if not any(row["run"] for row in rows):  # no log is at fault, but the command line
            raise
        return pa.Table.from_pylist(rows, _SCHEMA)
    if session.select("select 1 from _store.scope where log_format = 'restgym' limit 1"):
        log.info("RESTgym writes requests 100 at a time, so its logs lack up to 99 final rows.")
    return pa.Table.from_pylist(_unreadable(session, session.errors) + rows, _SCHEMA)


def mention_errors(session: "Session") -> None:
    """Warn that some of the numbers about to be shown come from failed runs."""
    rows = session.select(
        """select concat_ws('/', api, tool, run) || ' (' || string_agg(distinct "check", ', '
            order by "check") || ')' as run
        from main.audit where severity = 'error' group by api, tool, audit.run order by all"""
    )
    if runs := rows["run"].to_pylist():
        more = f" and {len(runs) - _MOST_NAMED} more" if len(runs) > _MOST_NAMED else ""
        warn(
            "the audit finds errors in %s%s. For details, run: restmeter check",
            *(", ".join(runs[:_MOST_NAMED]), more),
        )


def _why_nothing_was_read(session: "Session") -> list[str]:
    """Empty if some run can be read, so that the session failed for another reason."""
    if any(map(is_study, session.sources)):
        return []
    with closing(Database()) as database:
        database.create()
        loader = Loader(database, session.settings, Keep.FAULTS, lines=False)
        loader.load(session.sources)
    return [] if loader.named else loader.errors


def _unreadable(session: "Session", errors: Sequence[str]) -> list[dict[str, str | None]]:
    """An error belongs to the run whose path it gives. One about no run has no name."""
    names = dict(_places(session.sources)) if errors else {}
    rows = []
    for error in errors:
        paths = (path for path in names if re.search(re.escape(path) + r"(?![\w-])", error))
        path = max(paths, key=len, default=None)
        name = session.settings.name or names[path] if path else (None, None, None)
        values = (*name, "error", "unreadable", error)
        rows.append({k: v and as_text(v) for k, v in zip(_SCHEMA.names, values, strict=True)})
    return rows


def _places(sources: Sequence[Path]) -> Iterator[tuple[str, RunName]]:
    for source in sources:
        if source.is_file():  # it may be too damaged to be known as a log
            yield os.path.abspath(source), RunName("unknown", "unknown", source.name)  # noqa: PTH100
        with suppress(RestmeterError, OSError):
            for found in find_runs(source):
                api, tool = found.place.parts[-3:-1] if found.place else ("unknown", "unknown")
                for path in (found.source, found.log):
                    yield str(path), RunName(api, tool, (found.place or found.source).name)
