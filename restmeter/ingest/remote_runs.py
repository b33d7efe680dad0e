"""Finds the runs at a URL without fetching them.

A listing becomes an outline in a temporary folder: enough of the tree to find and name its runs.
A run's own files are fetched by whoever reads it, and only if the listing shows a change.
"""

import os
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from restmeter.config.settings import PathLike
from restmeter.errors import RestmeterError
from restmeter.formats.remote import (
    Download,
    RemoteFile,
    Remotes,
    fetch_documents,
    is_url,
    list_files,
    open_store,
)
from restmeter.ingest import experiment_record
from restmeter.ingest.api_folders import RUN_SPECIFICATION
from restmeter.ingest.traffic import restgym
from restmeter.ingest.traffic.registry import format_by_suffix
from restmeter.proxy_addons.reflection import DESCRIPTORS
from restmeter.store.database import is_study

_HEAD_BYTES = 256 << 10  # enough to tell a log's format, even through compression
_RUN_FOLDERS = ("code-coverage", "interactions", "logs")
_RUN_FACTS = ("run.json", "runner.json", "time-budget.txt")
_NEEDED_WHOLE = (*_RUN_FACTS, RUN_SPECIFICATION, DESCRIPTORS, experiment_record.NAME)
_OWN_LOGS = (*restgym.LOG_NAMES, "interactions")


def local_paths(sources: Sequence[PathLike], remotes: Remotes) -> list[Path]:
    """The paths of these SOURCEs, with an outline in the place of each URL."""
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        raise RestmeterError("each source must be a path. For a list, write Study(*paths).")
    paths = [_outline_source(remotes, str(s)) if is_url(s) else Path(s) for s in sources]
    for path in paths:
        if not path.exists():
            raise RestmeterError(f"{path} does not exist.")
    return paths


def _outline_source(remotes: Remotes, url: str) -> Path:
    """The local path that stands for a SOURCE at a URL."""
    with open_store(url) as (store, key):
        is_file = store.isfile(key)
        files = _files_of_same_run(store, key) if is_file else list_files(store, key)
        if not files:
            raise FileNotFoundError(key)
        mirror = remotes.add(url, store, key, files)
        _write_outline(store, mirror, key)
        if is_file and is_study(mirror.local(key)):
            store.get_file(key, str(mirror.local(key)))
        elif not is_file or len(files) > 1:
            _fetch_apis_above(store, mirror, key)
    return mirror.local(key)


def _files_of_same_run(store: Any, key: str) -> list[RemoteFile]:
    """A file and, if it lies in a run folder, the rest of the run."""
    folder = posixpath.dirname(key)
    files = list_files(store, folder, 1)
    inner = [file for name in _RUN_FOLDERS for file in list_files(store, f"{folder}/{name}")]
    marks = {"started.txt", "results.db", *_RUN_FACTS}
    in_run = any("/logs/" not in file.key[len(folder) :] for file in inner) or any(
        posixpath.basename(file.key) in marks for file in files
    )
    return files + inner if in_run else [file for file in files if file.key == key]


def _write_outline(store: Any, mirror: Download, source: str) -> None:
    """Mirror a listing's folders, with only the starts of the files that tell runs apart."""
    entries: dict[str, RemoteFile | None] = {}  # None for the folders whose content can wait
    for file in mirror.files:
        parts = file.key.split("/")
        depths = range(source.count("/"), len(parts) - 1)
        cut = next((at for at in depths if parts[at] == "code-coverage"), None)
        if cut is None and parts[-2:-1] == ["interactions"] and parts[-1][:1].isdigit():
            cut = len(parts) - 2
        entries["/".join(parts[: cut + 1]) if cut else file.key] = None if cut else file
    runs = {posixpath.dirname(k) for k in entries if posixpath.basename(k) in _OWN_LOGS}
    for key, entry in entries.items():
        path = mirror.local(key)
        (path.parent if entry else path).mkdir(parents=True, exist_ok=True)
        if not entry:
            continue
        in_run = any(key[:at] in runs for at, char in enumerate(key) if char == "/")
        maybe_log = not in_run or key == source or format_by_suffix(path)
        is_needed_whole = path.name in _NEEDED_WHOLE
        wanted = is_needed_whole or (maybe_log and path.name not in _OWN_LOGS)
        end = entry.size if is_needed_whole else min(entry.size, _HEAD_BYTES)
        path.write_bytes(store.cat_file(key, start=0, end=end) if wanted and end else b"")
    inner = tuple(f for f in mirror.files if "/apis/" in f"/{f.key}"[len(source) :])
    fetch_documents(mirror, [file for file in inner if file.size > _HEAD_BYTES])


def _fetch_apis_above(store: Any, mirror: Download, key: str) -> None:
    """The `apis/` beside `results/`, which may be up to five folders above the source."""
    for _ in range(5):
        key = posixpath.dirname(key)
        if not key.strip("/"):
            return
        with suppress(PermissionError):  # the user may have been given only the source
            if fetch_documents(mirror, list_files(store, f"{key}/apis")):
                return
