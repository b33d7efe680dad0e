"""The hashes that a run records of files and folders, and that a package checks them against."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath

# In a folder only these count, since a program may write its data there too.
_CODE_SUFFIXES = {
    *(".py", ".js", ".cjs", ".mjs", ".ts", ".go", ".class", ".jar", ".war", ".proto", ".sh")
}
_NOT_OWN = re.compile(r"\..*|node_modules|__pycache__|site-packages|tool-files")


def hashes_by_name(paths: Iterable[Path], start: Path) -> dict[str, str]:
    """Each path's hash, under its path from `start`. A folder has one, of the code in it."""
    hashes = {}
    for path in paths:
        with suppress(OSError):
            digest = _hash_folder(path) if path.is_dir() else hash_file(path)
            hashes[os.path.relpath(path, start)] = f"sha256:{digest}"
    return dict(sorted(hashes.items()))


def is_code(path: PurePath) -> bool:
    return path.suffix in _CODE_SUFFIXES


def own_files_in(folder: Path, but: Path | None = None) -> Iterator[Path]:
    """The files under a folder, in a fixed order, without its libraries and the folder `but`."""
    for place, inner, names in os.walk(folder):
        inner[:] = sorted(n for n in inner if not _NOT_OWN.fullmatch(n) and Path(place, n) != but)
        yield from filter(Path.is_file, (Path(place, name) for name in sorted(names)))


def _hash_folder(folder: Path) -> str:
    code = filter(is_code, own_files_in(folder))
    lines = (f"{path.relative_to(folder)} {hash_file(path)}\n" for path in code)
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()


def hash_file(path: Path) -> str:
    status = path.stat()
    return _hash_content(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=1 << 16)
def _hash_content(path: Path, *_signs_of_change: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
