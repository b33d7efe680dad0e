"""The source files below `--code`, and the names that reports give them."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from .code_filter import CodeFilter

_INSTALLED = ("node_modules", "site-packages", "dist-packages")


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
