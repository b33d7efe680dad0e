"""The public views as Parquet, in Hive's layout: `<view>/api=<api>/tool=<tool>/`."""

import logging
from collections.abc import Iterator
from pathlib import Path

from restmeter import queries
from restmeter.export.destinations import new_folder, require_empty
from restmeter.ingest.facts import Details, Keep
from restmeter.metrics.session import Session
from restmeter.output.progress import track
from restmeter.store.bulk import seq_ranges
from restmeter.store.database import Database, literal

log = logging.getLogger("restmeter")
_OPTIONS = "format parquet, compression zstd, kv_metadata {restmeter_export: '1'}"


def write(session: Session, out: Path) -> None:
    """Write each public view to a folder of its own in `out`, which must be new or empty."""
    views = queries.public_views()
    require_empty(out)
    database = session.database(Keep.ALL, Details.ALL)
    with new_folder(out) as draft:
        if not (was_limited := database.is_limited):
            database.execute("set memory_limit = '2GB'")
        try:
            for view in track(views, "Writing views"):
                _write_view(database, view, draft / view.name.removeprefix("main."))
        finally:
            if not was_limited:
                database.execute("reset memory_limit")
    log.info("%s: %d views written.", out, len(views))


def _parts(database: Database, view: queries.View) -> Iterator[str]:
    """Queries for a view's rows. DuckDB holds a file's rows in memory, so bodies need many."""
    if not database.is_limited:
        yield f"from {view.name}"
        return
    if view.name != "main.interactions":
        # Asked first, since a query that needs more memory is given it, and a `copy` is not.
        database.connection.register("_exported", database.table(f"from {view.name}"))
        yield "from _exported"
        database.connection.unregister("_exported")
        return
    for run in database.records("from _store.scope order by run_id"):
        name = " and ".join(f"{key} = {literal(run[key])}" for key in ("api", "tool", "run"))
        for page in seq_ranges(database, run["run_id"]):
            yield f"from {view.name} where {name} and {page}"


def _write_view(database: Database, view: queries.View, folder: Path) -> None:
    """Write one view, split by API and tool.

    DuckDB percent-encodes the names, so none can lead out of the folder.
    """
    folder.mkdir()
    if keys := [key for key in ("api", "tool") if key in view.columns]:
        for number, rows in enumerate(_parts(database, view)):
            name = f", overwrite_or_ignore, filename_pattern 'data_{number}_{{i}}'" * bool(number)
            database.execute(
                f"copy ({rows}) to {literal(str(folder))} "
                f"({_OPTIONS}, partition_by ({', '.join(keys)}) {name})"
            )
    if not any(folder.iterdir()):  # a view without rows still has its columns
        rows = f"from {view.name} limit 0" if keys else f"from {view.name}"
        file = literal(str(folder / "data_0.parquet"))
        database.execute(f"copy ({rows}) to {file} ({_OPTIONS})")
