"""Files at fsspec URLs, each store mirrored in a temporary folder as far as it is needed."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from restmeter.errors import RestmeterError
from restmeter.formats.scratch import ScratchFolder

_DOCUMENTS = (".json", ".yaml", ".yml")


def is_url(value: object) -> bool:
    """Whether this is an fsspec URL. Web addresses are not: a web server gives no listing."""
    return isinstance(value, str) and bool(re.match(r"(?!https?:)[a-z][\w+]+(?:://|::)", value))


class RemoteFile(NamedTuple):
    """One file of a store's listing, with what tells whether it has changed."""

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
    files: tuple[RemoteFile, ...] = ()

    def local(self, key: str) -> Path:
        """The path that stands for a key of the store."""
        return self.root / key.lstrip("/")

    def shown(self, text: str) -> str:
        """The text with URLs in place of this folder's paths."""
        return text.replace(f"{self.root}{os.sep}", self.prefix)

    def fetch_into(self, folder: Path) -> "FetchedCopy":
        """Fetch the files into `folder`, with their times of modification."""
        copy = FetchedCopy(self.url, folder, self.prefix, self.files, self.root)
        with open_store(self.url) as (store, _):
            targets = [copy.local(file.key) for file in self.files]
            for parent in {target.parent for target in targets}:
                parent.mkdir(parents=True, exist_ok=True)
            if targets:
                store.get([file.key for file in self.files], list(map(str, targets)))
        for file, target in zip(self.files, targets, strict=True):
            os.utime(target, (file.modified, file.modified))
        return copy


@dataclass(frozen=True)
class FetchedCopy(Download):
    """A download whose files are on disk. `outline` is the mirror that it was planned in."""

    outline: Path = Path()

    def relocate(self, path: Path) -> Path:
        """Where a path of the outline lies in this copy. Any other path stays as it is."""
        inside = path.is_relative_to(self.outline)
        return self.root / path.relative_to(self.outline) if inside else path


class Remotes:
    """The URLs of one `Study`. Their mirrors last as long as it does."""

    def __init__(self) -> None:
        self._listings: list[tuple[Download, list[str]]] = []
        self._folders: list[ScratchFolder] = []

    def documents(self, url: str) -> Path:
        """The local copy of a specification, or of a folder of specifications."""
        with open_store(url) as (store, key):
            mirror = self.add(url, store, key, [])
            if store.isfile(key):
                _fetch_file(store, mirror, key)
            elif not fetch_documents(mirror, list_files(store, key)):
                raise FileNotFoundError(key)
        return mirror.local(key)

    def fetch(self, path: Path) -> None:
        """Bring the file that a mirror lacks at `path`, if its URL's bucket has it."""
        for mirror, _ in self._listings:
            if path.is_relative_to(mirror.root) and not os.path.lexists(path):
                with open_store(mirror.url) as (store, named):
                    key = "/" * named.startswith("/") + path.relative_to(mirror.root).as_posix()
                    if key.split("/")[0] == named.split("/")[0] and store.isfile(key):
                        _fetch_file(store, mirror, key)

    def download(self, *paths: Path | None) -> Download | None:
        """The files at or below these paths, if they lie in a mirror."""
        for mirror, names in self._listings:
            inside = [str(path) for path in paths if path and path.is_relative_to(mirror.root)]
            if inside:
                spans = [(path, f"{path}\0") for path in inside]
                spans += [(path + os.sep, path + chr(ord(os.sep) + 1)) for path in inside]
                found = {
                    mirror.files[at]
                    for low, high in spans
                    for at in range(bisect_left(names, low), bisect_left(names, high))
                }
                return replace(mirror, files=tuple(sorted(found)))
        return None

    def shown(self, text: str) -> str:
        """The text with URLs in place of the mirrors' paths, for a message or for the store."""
        for mirror, _ in self._listings:
            text = mirror.shown(text)
        return text

    def add(self, url: str, store: Any, key: str, files: list[RemoteFile]) -> Download:
        """Start an empty mirror for a URL, whose listing is `files`."""
        if ".." in key.split("/"):
            raise RestmeterError(f"{url} has `..` in it. Write the URL without.")
        self._folders.append(ScratchFolder())
        root = self._folders[-1].path.resolve()
        mirror = Download(url, root, store.unstrip_protocol("/" if key[:1] == "/" else ""))
        named = sorted((str(mirror.local(file.key)), file) for file in files)
        mirror = replace(mirror, files=tuple(file for _, file in named))
        self._listings.append((mirror, [name for name, _ in named]))
        return mirror


@contextmanager
def open_store(url: str) -> Iterator[tuple[Any, str]]:
    """A URL's file system and its key there. Any failure in the block names the URL."""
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


def list_files(store: Any, key: str, depth: int | None = None) -> list[RemoteFile]:
    """The files below a key, with what tells whether each has changed."""
    files = []
    for name, facts in store.find(key, maxdepth=depth, detail=True).items():
        # A key may be anything, and must not lead out of the folder that it is copied to.
        if not {"..", ".", ""} & set(re.split(r"[/\\]", name.lstrip("/"))):
            names = ("LastModified", "mtime", "last_modified", "created")
            time = next(filter(None, map(facts.get, names)), 0)
            time = datetime.fromisoformat(time) if isinstance(time, str) else time
            time = time.timestamp() if isinstance(time, datetime) else time
            etag = facts.get("ETag") or facts.get("etag") or facts.get("md5Hash") or ""
            files.append(RemoteFile(name, facts["size"], float(time), str(etag)))
    return files


def fetch_documents(mirror: Download, files: list[RemoteFile]) -> bool:
    """Copy the JSON and YAML files among these into the mirror. False if there are none."""
    documents = tuple(file for file in files if file.key.endswith(_DOCUMENTS))
    if documents:
        replace(mirror, files=documents).fetch_into(mirror.root)
    return bool(documents)


def _fetch_file(store: Any, mirror: Download, key: str) -> None:
    path = mirror.local(key)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(store.cat_file(key))
