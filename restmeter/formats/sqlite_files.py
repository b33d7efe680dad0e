"""Opens SQLite files without touching them, and tells whether one was cut short.

SQLite takes the missing end of a page for zeros, and so reads rows that were never written. See
https://www.sqlite.org/fileformat.html for the headers that are read here.
"""

import os
import shutil
import sqlite3
import struct
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from restmeter.formats.files import open_binary
from restmeter.formats.scratch import ScratchFolder

MAGIC = b"SQLite format 3\0"
_HEADER = struct.Struct(">16xH6xII60xI")  # page size, change counter, pages, the counter for those
_PAGES_AT = 28
_SMALLEST_PAGE = 512


class Readable(NamedTuple):
    """A database that SQLite can open, with only whole pages in it."""

    uri: str
    size: int  # of those pages, in bytes
    cut: str | None  # how the file falls short, if it does


def open_readable(path: Path, stack: ExitStack) -> Readable:
    """What needs unpacking, recovery or trimming is done on a copy, which `stack` deletes."""
    pending = [
        suffix for suffix in ("-journal", "-wal") if any(_start_of(Path(f"{path}{suffix}"), 8))
    ]
    size = path.stat().st_size
    if _start_of(path, len(MAGIC)) == MAGIC and not pending and size >= _full_size(path):
        return Readable(f"{path.resolve().as_uri()}?immutable=1", size, None)
    copy = stack.enter_context(ScratchFolder()) / "log.db"
    with open_binary(path) as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)
    size = copy.stat().st_size
    is_torn = size % _page_size(copy) and MAGIC.startswith(_start_of(copy, len(MAGIC)))
    whole = size - size % _page_size(copy)
    if pending:
        if is_torn:
            os.truncate(copy, whole)
        for suffix in pending:
            shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
        with suppress(sqlite3.Error), closing(sqlite3.connect(copy)) as database:
            database.execute("select 1 from sqlite_master").fetchall()  # which recovers it
    # A journal only takes pages away. A write-ahead log adds those that the file lacks.
    is_short = _full_size(copy) > (copy.stat().st_size if "-wal" in pending else size)
    if is_short:
        _keep_pages(copy, whole)
    cut = f"it is cut short after {size:,} bytes" if is_short or is_torn else None
    return Readable(copy.resolve().as_uri(), copy.stat().st_size, cut)


def _start_of(path: Path, size: int) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(size)


def _page_size(path: Path) -> int:
    size = int.from_bytes(_start_of(path, 18)[16:])
    return 1 << 16 if size == 1 else max(size, _SMALLEST_PAGE)


def _full_size(path: Path) -> int:
    """The size that a database should have. It is 0 for an empty file, and for any other kind."""
    header = _start_of(path, _HEADER.size)
    if not header or not MAGIC.startswith(header[: len(MAGIC)]):
        return 0
    if len(header) < _HEADER.size:
        return _SMALLEST_PAGE
    _, counter, pages, counted_at = _HEADER.unpack(header)
    page_size = _page_size(path)
    if not pages or counter != counted_at:  # SQLite before 3.7 did not count them
        pages = -(-path.stat().st_size // page_size)
    return int(pages * page_size)


def _keep_pages(path: Path, size: int) -> None:
    """Trim a database to whole pages. SQLite then fails only where it needs one of the others."""
    pages = size // _page_size(path)
    with path.open("r+b") as file:
        file.truncate(size)
        if pages:
            file.seek(_PAGES_AT)
            file.write(pages.to_bytes(4))
