"""Where a HAR's text lies, and the bodies that Playwright saves beside it or zips up with it."""

import io
import json
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import TextIO

from restmeter.errors import RestmeterError
from restmeter.formats.files import open_binary, open_text
from restmeter.ingest.traffic.exchange import MAX_ENTRY_BYTES

ZIP_MARK = b"PK\x03\x04"
NAME_KEYS = ("_file", "_sha1")

_PLAYWRIGHT_MEMBER = "har.har"
_NAMED_FILE = re.compile(r'"_(?:file|sha1)"\s*:\s*("(?:[^"\\]|\\.){1,1000}")')
_NAME_KEY = re.compile(rb'_(?:file|sha1)"')
_DIGEST_NAME = "[0-9a-f]" * 40 + "*"
_CHUNK, _OVERLAP = 1 << 20, 1 << 13
# An encrypted member and an unknown compression raise a RuntimeError.
_ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, OSError, ValueError)

# Gives the content of the file that an entry names, or raises MissingBody.
BodyReader = Callable[[str], bytes]


class MissingBody(Exception):
    """A body cannot be had. The message says why."""


@contextmanager
def open_archive(path: Path) -> Iterator[tuple[TextIO, BodyReader]]:
    """The text of a HAR, or of the HAR in a zip file, and a reader for the files that it names."""
    if not _is_zip(path):
        with open_text(path) as file:
            yield file, partial(_read_beside, path.parent.resolve())
        return
    try:
        with zipfile.ZipFile(path) as archive:
            name = _har_member(archive, any_name=True) or _PLAYWRIGHT_MEMBER
            with io.TextIOWrapper(archive.open(name), "utf-8-sig", "surrogateescape") as file:
                yield file, partial(_read_member, archive, name[: name.rfind("/") + 1])
    except (*_ZIP_DAMAGE, KeyError) as error:
        raise RestmeterError(
            f"{path} is a damaged or incomplete zip file ({error}). Copy or export it again."
        ) from None


def is_zipped_har(path: Path, *, named: bool) -> bool:
    """Whether a zip file is Playwright's. One that the user `named` may hold any single HAR."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _har_member(archive, any_name=named) is not None
    except _ZIP_DAMAGE:  # it is cut short, or only its start has been fetched
        with path.open("rb") as file:
            return file.read(64)[30:].startswith(_PLAYWRIGHT_MEMBER.encode())


def body_files(path: Path) -> list[Path]:
    """The files beside a HAR that its bodies may come from, found without parsing it.

    Of a HAR at a URL only the start is at hand, so files that are named by a digest count too.
    """
    if not _may_name_files(path):
        return []
    names: set[str] = set()
    with suppress(RestmeterError, OSError), open_text(path) as file:
        text = ""
        while more := file.read(_CHUNK):
            text = text[-_OVERLAP:] + more
            if any(f'{key}"' in text for key in NAME_KEYS):
                names.update(_NAMED_FILE.findall(text))
    folder = path.parent.resolve()
    files = set(folder.glob(_DIGEST_NAME)) if names else set()
    for name in names:
        with suppress(MissingBody, ValueError):
            files.add(_locate(folder, json.loads(name)))
    return sorted(files)


def _may_name_files(path: Path) -> bool:
    """Most HARs name none, which their bytes show in a tenth of the time that their text does."""
    with suppress(RestmeterError, OSError), open_binary(path) as file:
        data = b""
        while more := file.read(_CHUNK):
            data = data[-_OVERLAP:] + more
            if b"\0" in data or _NAME_KEY.search(data):  # UTF-16 and UTF-32 have zeros
                return True
        return False
    return True


def _is_zip(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(ZIP_MARK)) == ZIP_MARK
    return False


def _har_member(archive: zipfile.ZipFile, *, any_name: bool) -> str | None:
    names = [n for n in archive.namelist() if n.endswith(".har") and not n.startswith("__MACOSX")]
    if _PLAYWRIGHT_MEMBER in names:
        return _PLAYWRIGHT_MEMBER
    return names[0] if any_name and len(names) == 1 else None


def _places(name: str) -> tuple[str, str]:
    """Where a named file may lie, from the HAR's folder. A trace keeps them in `resources/`."""
    parts = PureWindowsPath(name)  # which knows both kinds of slash
    if parts.anchor or ".." in parts.parts:
        raise MissingBody(f"{name!r:.80} leads out of the HAR's folder, and is not read")
    return parts.as_posix(), f"resources/{parts.as_posix()}"


def _locate(folder: Path, name: str) -> Path:
    for place in _places(name):
        with suppress(OSError, ValueError):  # a name that no file can have
            path = Path(os.path.realpath(folder / place))
            if not path.is_relative_to(folder):
                raise MissingBody(f"{name!r:.80} links out of the HAR's folder, and is not read")
            if path.is_file():
                return path
    raise MissingBody(f"there is no file {name!r:.80} beside the HAR")


def _read_beside(folder: Path, name: str) -> bytes:
    path = _locate(folder, name)
    try:
        _check_size(name, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise MissingBody(f"{name!r:.80} cannot be read ({error.strerror})") from None


def _read_member(archive: zipfile.ZipFile, folder: str, name: str) -> bytes:
    for place in _places(name):
        try:
            size = archive.getinfo(folder + place).file_size
            _check_size(name, size)
            with archive.open(folder + place) as file:
                return file.read(size + 1)
        except KeyError:
            continue
        except (*_ZIP_DAMAGE, EOFError) as error:
            raise MissingBody(f"{name!r:.80} is damaged ({error})") from None
    raise MissingBody(f"the zip file has no {name!r:.80}")


def _check_size(name: str, size: int) -> None:
    if size > MAX_ENTRY_BYTES:
        raise MissingBody(f"{name!r:.80} passes the limit of {MAX_ENTRY_BYTES >> 20} MiB")
