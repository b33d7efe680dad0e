"""Sources at fsspec URLs.

A listing becomes an outline in a temporary folder: enough of the tree to find and name its runs.
A run's own files are fetched by whoever reads it, and only if the listing shows a change.
"""

import os
import posixpath
import re
import shutil
import tempfile
import weakref
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from restmeter.errors import RestmeterError

_HEAD_BYTES = 256 << 10  # enough to tell a log's format, even through compression
_DOCUMENTS = (".json", ".yaml", ".yml")
_RUN_FOLDERS = ("code-coverage", "interactions")
_RUN_FACTS = ("run.json", "runner.json", "time-budget.txt")
_OWN_LOG = re.compile(r"results\.db(?:\.gz|\.xz|\.zst)?|interactions")
_REFERENCE = re.compile(r"""\$ref["']?\s*:\s*["']?([^"'#\s:,}]+)(?=["'#\s,}]|$)""")


def is_url(value: object) -> bool:
    """Web addresses are not among them: a web server gives no listing."""
    return isinstance(value, str) and bool(re.match(r"(?!https?:)[a-z][\w+]+(?:://|::)", value))


class File(NamedTuple):
    key: str
    size: int
    modified: float
    etag: str


@dataclass(frozen=True)
class Download:
    """Files of the store behind `url`, and the folder that stands for that store's root."""

    url: str
    root: Path
    prefix: str  # what stands for the root in a URL
    files: tuple[File, ...] = ()

    def local(self, key: str) -> Path:
        return self.root / key.lstrip("/")

    def shown(self, text: str) -> str:
        return text.replace(f"{self.root}{os.sep}", self.prefix)

    def into(self, folder: Path) -> "Copy":
        copy = Copy(self.url, folder, self.prefix, self.files, self.root)
        with _opened(self.url) as (store, _):
            targets = [copy.local(file.key) for file in self.files]
            for parent in {target.parent for target in targets}:
                parent.mkdir(parents=True, exist_ok=True)
            if targets:
                store.get([file.key for file in self.files], list(map(str, targets)))
        for file, target in zip(self.files, targets, strict=True):
            os.utime(target, (file.modified, file.modified))
        return copy


@dataclass(frozen=True)
class Copy(Download):
    outline: Path = Path()

    def moved(self, path: Path) -> Path:
        inside = path.is_relative_to(self.outline)
        return self.root / path.relative_to(self.outline) if inside else path


class Remotes:
    """The URLs of one `Study`. Their outlines last as long as it does."""

    def __init__(self) -> None:
        self._listings: list[tuple[Download, list[str]]] = []

    def source(self, url: str) -> Path:
        with _opened(url) as (store, key):
            is_file = store.isfile(key)
            files = _around(store, key) if is_file else _list(store, key)
            if not files:
                raise FileNotFoundError(key)
            place = self._add(url, store, key, files)
            _outline(store, place, key)
            if is_file and place.local(key).read_bytes()[8:12] == b"DUCK":
                store.get_file(key, str(place.local(key)))
            elif not is_file or len(files) > 1:
                _fetch_apis_above(store, place, key)
        return place.local(key)

    def documents(self, url: str) -> Path:
        """A specification with the files that it refers to, or a folder of specifications."""
        with _opened(url) as (store, key):
            place = self._add(url, store, key, [])
            if store.isfile(key):
                _fetch_with_references(store, place, key)
            elif not _fetch_documents(place, _list(store, key)):
                raise FileNotFoundError(key)
        return place.local(key)

    def download(self, *paths: Path | None) -> Download | None:
        """The files at or below these paths, if they lie in an outline."""
        for place, names in self._listings:
            inside = [str(path) for path in paths if path and path.is_relative_to(place.root)]
            if inside:
                spans = [(path, f"{path}\0") for path in inside]
                spans += [(path + os.sep, path + chr(ord(os.sep) + 1)) for path in inside]
                found = {
                    place.files[at]
                    for low, high in spans
                    for at in range(bisect_left(names, low), bisect_left(names, high))
                }
                return replace(place, files=tuple(sorted(found)))
        return None

    def shown(self, text: str) -> str:
        """With URLs in place of the outlines' paths."""
        for place, _ in self._listings:
            text = place.shown(text)
        return text

    def _add(self, url: str, store: Any, key: str, files: list[File]) -> Download:
        if ".." in key.split("/"):
            raise RestmeterError(f"{url} has `..` in it. Write the URL without.")
        root = Path(tempfile.mkdtemp(prefix="restmeter-"))
        weakref.finalize(self, shutil.rmtree, root, ignore_errors=True)
        place = Download(url, root, store.unstrip_protocol("/" if key[:1] == "/" else ""))
        named = sorted((str(place.local(file.key)), file) for file in files)
        place = replace(place, files=tuple(file for _, file in named))
        self._listings.append((place, [name for name, _ in named]))
        return place


@contextmanager
def _opened(url: str) -> Iterator[tuple[Any, str]]:
    try:
        from fsspec.core import url_to_fs

        store, key = url_to_fs(url)
        store.invalidate_cache()
        yield store, key.rstrip("/")
    except ImportError as error:
        raise RestmeterError(
            f"{url} needs a library ({error}). For S3, in the clone: pip install '.[s3]'"
        ) from None
    except FileNotFoundError:
        raise RestmeterError(f"{url} does not exist, or has changed while it was read.") from None
    except RestmeterError:
        raise
    except Exception as error:  # each kind of store has exceptions of its own
        raise RestmeterError(
            f"cannot read {url}: {error}. Check the address and the credentials."
        ) from None


def _list(store: Any, key: str, depth: int | None = None) -> list[File]:
    files = []
    for name, facts in store.find(key, maxdepth=depth, detail=True).items():
        # A key may be anything, and must not lead out of the folder that it is copied to.
        if not {"..", ".", ""} & set(re.split(r"[/\\]", name.lstrip("/"))):
            names = ("LastModified", "mtime", "last_modified", "created")
            time = next(filter(None, map(facts.get, names)), 0)
            time = datetime.fromisoformat(time) if isinstance(time, str) else time
            time = time.timestamp() if isinstance(time, datetime) else time
            etag = facts.get("ETag") or facts.get("etag") or facts.get("md5Hash") or ""
            files.append(File(name, facts["size"], float(time), str(etag)))
    return files


def _around(store: Any, key: str) -> list[File]:
    """A file and, if it lies in a run folder, the rest of the run."""
    folder = posixpath.dirname(key)
    files = _list(store, folder, 1)
    inner = [file for name in _RUN_FOLDERS for file in _list(store, f"{folder}/{name}")]
    marks = {"started.txt", "results.db", *_RUN_FACTS}
    in_run = inner or any(posixpath.basename(file.key) in marks for file in files)
    return files + inner if in_run else [file for file in files if file.key == key]


def _outline(store: Any, place: Download, source: str) -> None:
    entries: dict[str, File | None] = {}  # None for the folders whose content can wait
    for file in place.files:
        parts = file.key.split("/")
        depths = range(source.count("/"), len(parts) - 1)
        cut = next((at for at in depths if parts[at] == "code-coverage"), None)
        if cut is None and parts[-2:-1] == ["interactions"] and parts[-1][:1].isdigit():
            cut = len(parts) - 2
        entries["/".join(parts[: cut + 1]) if cut else file.key] = None if cut else file
    runs = {posixpath.dirname(k) for k in entries if _OWN_LOG.fullmatch(posixpath.basename(k))}
    for key, entry in entries.items():
        path = place.local(key)
        (path.parent if entry else path).mkdir(parents=True, exist_ok=True)
        if not entry:
            continue
        in_run = any(key[:at] in runs for at, char in enumerate(key) if char == "/")
        maybe_log = not in_run or key == source or {".har", ".mitm"} & set(path.suffixes)
        wanted = path.name in _RUN_FACTS or (maybe_log and not _OWN_LOG.fullmatch(path.name))
        end = min(entry.size, _HEAD_BYTES)
        path.write_bytes(store.cat_file(key, 0, end) if wanted and end else b"")
    inner = tuple(f for f in place.files if "/apis/" in f"/{f.key}"[len(source) :])
    _fetch_documents(place, [file for file in inner if file.size > _HEAD_BYTES])


def _fetch_apis_above(store: Any, place: Download, key: str) -> None:
    """The `apis/` beside `results/`, which may be up to five folders above the source."""
    for _ in range(5):
        key = posixpath.dirname(key)
        if not key.strip("/"):
            return
        with suppress(PermissionError):  # the user may have been given only the source
            if _fetch_documents(place, _list(store, f"{key}/apis")):
                return


def _fetch_documents(place: Download, files: list[File]) -> bool:
    documents = tuple(file for file in files if file.key.endswith(_DOCUMENTS))
    if documents:
        replace(place, files=documents).into(place.root)
    return bool(documents)


def _fetch_with_references(store: Any, place: Download, key: str) -> None:
    path = place.local(key)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(store.cat_file(key))
    for name in set(_REFERENCE.findall(path.read_text("utf-8", "replace"))):
        other = posixpath.normpath(posixpath.join(posixpath.dirname(key), unquote(name)))
        same_store = other.split("/")[0] == key.split("/")[0]
        if same_store and not place.local(other).exists() and store.isfile(other):
            _fetch_with_references(store, place, other)
