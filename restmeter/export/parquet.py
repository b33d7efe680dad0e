"""The public views as Parquet, in Hive's layout: `<view>/api=<api>/tool=<tool>/`."""

import logging
from pathlib import Path

from restmeter import queries
from restmeter.export.destinations import new_folder, require_empty
from restmeter.ingest.facts import Keep
from restmeter.metrics.session import Session
from restmeter.output.progress import track
from restmeter.store.database import Database, literal

log = logging.getLogger("restmeter")
_OPTIONS = "format parquet, compression zstd, kv_metadata {restmeter_export: '1'}"


def write(session: Session, out: Path) -> None:
    """Write each public view to a folder of its own in `out`, which must be new or empty."""
    views = queries.public_views()
    require_empty(out)
    database = session.database(Keep.ALL, lines=True)
    with new_folder(out) as draft:
        database.execute("set memory_limit = '2GB'")
        try:
            for view in track(views, "Writing views"):
                _write_view(database, view, draft / view.name.removeprefix("main."))
        finally:
            database.execute("reset memory_limit")
    log.info("%s: %d views written.", out, len(views))


def _write_view(database: Database, view: queries.View, folder: Path) -> None:
    """Write one view, split by API and tool.

    DuckDB percent-encodes the names, so none can lead out of the folder.
    """
    folder.mkdir()
    if keys := [key for key in ("api", "tool") if key in view.columns]:
        database.execute(
            f"copy (from {view.name}) to {literal(str(folder))} "
            f"({_OPTIONS}, partition_by ({', '.join(keys)}))"
        )
    if not any(folder.iterdir()):  # a view without rows still has its columns
        rows = f"from {view.name} limit 0" if keys else f"from {view.name}"
        file = literal(str(folder / "data_0.parquet"))
        database.execute(f"copy ({rows}) to {file} ({_OPTIONS})")
