"""Builds or extends a study file, as `restmeter ingest` does."""

import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import duckdb

from restmeter.config.settings import PathLike, Settings
from restmeter.errors import RestmeterError, explaining_lack_of_memory
from restmeter.ingest.discovery import Search, find_runs
from restmeter.ingest.facts import Keep
from restmeter.ingest.loader import Loader
from restmeter.ingest.remote_runs import local_paths
from restmeter.output.progress import working
from restmeter.output.text import count_with_noun
from restmeter.store.database import Database, is_study
from restmeter.store.views import store_views


def update_study(
    path: Path, sources: Sequence[PathLike], settings: Settings, *, bodies: bool
) -> Loader:
    """Add what is new in the sources. The loader that did it tells what was written or failed."""
    paths = [s for s in local_paths(sources, settings.remotes) if s.resolve() != path.resolve()]
    if not path.exists():
        if not paths:
            raise RestmeterError(f"{path} does not exist, and no source was given.")
        if len(paths) == 1 and not is_study(paths[0]):
            try:
                find_runs(paths[0], Search.under(settings))  # so that no empty study is left
            except RestmeterError as error:
                raise RestmeterError(settings.remotes.shown(str(error))) from None
    with explaining_lack_of_memory(), working("Ingesting"), closing(Database()) as database:
        database.open(path, write=True)
        try:
            store_views(database, settings.definitions)
            loader = Loader(database, settings, Keep.ALL if bodies else Keep.HEADERS)
            loader.update(paths)
        except duckdb.OperationalError as error:
            raise RestmeterError(
                f"cannot write {path}: {error}\nThe runs stored so far are safe, and the same "
                "command goes on from there."
            ) from None
    return loader


def log_progress(path: Path, loader: Loader) -> None:
    """Say how many runs were written, and how many the study now holds."""
    written = sum(loader.written_by_run.values())
    logging.getLogger("restmeter").info(
        "%s: %d written, %d up to date, %s in all.",
        *(path, written, len(loader.written_by_run) - written),
        count_with_noun(len(loader.writer.runs), "run"),
    )
