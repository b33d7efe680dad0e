"""The source files below `--code`, and the names that reports give them."""

from __future__ import annotations

import logging
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ..folder import RecordingError
from .code_filter import CodeFilter, matches

_INSTALLED = ("node_modules", "site-packages", "dist-packages")
_MOST_NAMED = 6
_log = logging.getLogger("restmeter")


class Sources:
    """The files and folders that `--code` names, for one recording."""

    def __init__(self, paths: Sequence[Path], code_filter: CodeFilter) -> None:
        self.roots = list(dict.fromkeys(path.resolve() for path in paths))
        self.filter = code_filter
        self._bases = {root: _base_of(root) for root in self.roots}
        if outside := [root for root, base in self._bases.items() if base is None]:
            common = Path(os.path.commonpath([root.parent for root in outside]))
            self._bases.update(dict.fromkeys(outside, common))

    def __str__(self) -> str:
        return ", ".join(map(str, self.roots))

    def files(self, suffixes: Collection[str]) -> dict[Path, str]:
        """Each file with one of these suffixes, and its name, whether it counts or not."""
        found = (path for root in self.roots for path in _walk(root) if path.suffix in suffixes)
        return {path: name for path in sorted(found) if (name := self.name_of(path))}

    def name_of(self, path: Path) -> str | None:
        """What reports call a file. None if it is not below `--code`, or is a dependency there."""
        for root, base in self._bases.items():
            if base and (path == root or root in path.parents):
                folders = path.relative_to(root).parts[:-1]
                if not any(map(_is_passed_over, folders)):
                    return _as_name(path.relative_to(base))
        return None

    def name_of_original(self, original: Path, generated: Path) -> str | None:
        """As `name_of`, for a file that another was compiled from. One must be below `--code`."""
        if name := self.name_of(original):
            return name
        for root, base in self._bases.items():
            if (
                base
                and self.name_of(generated)
                and (generated == root or root in generated.parents)
            ):
                path = Path(os.path.relpath(original, base))
                if not any(folder in _INSTALLED for folder in path.parts):
                    return _as_name(Path(*(part for part in path.parts if part != "..")))
        return None


def announce_files(
    language: str, names: Collection[str], code_filter: CodeFilter, where: object
) -> None:
    """Say which of these files count and which do not. It is an error if none does."""
    counted = [name for name in names if code_filter.counts(name)]
    left_out = sorted(set(names) - set(counted))
    if not counted:
        raise RecordingError(
            f"--code-include and --code-exclude leave none of the {len(names):,} {language} files "
            f"of {where}. They are matched against names such as {left_out[0]}."
            if left_out
            else f"{where} holds no {language} files. Give --code the folder of the API's sources."
        )
    _log.info("Code coverage counts %s.", _by_folder(language, counted))
    if left_out:
        _log.info("It leaves out %s.", _by_folder(language, left_out))
    for glob in (*code_filter.include, *code_filter.exclude):
        if not any(matches([glob], name) for name in names):
            _log.warning("%s matches no file. Files have names such as %s.", glob, counted[0])


def _by_folder(language: str, names: Collection[str]) -> str:
    """A count of files, and of those in each folder at the level where their paths part."""
    folders = [name.split("/")[:-1] for name in names]
    depth = len(os.path.commonprefix(folders)) + 1  # noqa: RUF071
    counts = Counter("/".join(folder[:depth]) or "." for folder in folders)
    parts = [f"{count:,} in {folder}" for folder, count in counts.most_common(_MOST_NAMED)]
    if rest := sum(count for _, count in counts.most_common()[_MOST_NAMED:]):
        parts.append(f"{rest:,} elsewhere")
    return f"{len(names):,} {language} file{'s' * (len(names) != 1)}: {', '.join(parts)}"


def _base_of(root: Path) -> Path | None:
    """The folder that names start in: the one that a package is installed in, or the current."""
    installed = next((folder for folder in root.parents if folder.name in _INSTALLED), None)
    here = Path.cwd().resolve()
    return installed or (here if here == root or here in root.parents else None)


def _as_name(path: Path) -> str:
    name = os.fsencode(path.as_posix()).decode(errors="backslashreplace")
    return re.sub(r"[\x00-\x1f]", "?", name)  # a report's line must stay one line


def _is_passed_over(folder: str) -> bool:
    return folder.startswith(".") or folder in (*_INSTALLED, "__pycache__")


def _walk(root: Path) -> Iterator[Path]:
    if root.is_file():
        yield root
    for folder, inner, names in os.walk(root):
        inner[:] = [
            name
            for name in inner
            if not _is_passed_over(name) and not Path(folder, name, "pyvenv.cfg").exists()
        ]
        paths = (Path(folder, name) for name in names if not name.startswith("."))
        yield from (path for path in paths if not path.is_symlink())
