"""Finds the files that coverage reports name, in the user's folders and nowhere else."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath
from tokenize import open as open_python

from restmeter.errors import RestmeterError
from restmeter.metrics.measured_names import measured_name

_LARGEST = 4 << 20
_SKIPPED = ("node_modules", "__pycache__")


class SourceFiles:
    """The folders of `--code`. A name from a report only picks among their files: it is no path."""

    def __init__(self, places: Sequence[Path]) -> None:
        self._places = [place.resolve() for place in places]
        self._by_base_name: dict[str, list[tuple[Path, Path]]] = {}  # each with its folder

    def read_lines(self, name: str, measured: Collection[str]) -> list[str]:
        """The lines of the file that reports call `name`. `measured` has all that they name."""
        if not self._places:
            raise RestmeterError("To see the code itself, start `restmeter serve` with --code DIR.")
        found = self._find(name, measured) or self._find(name, measured, list_again=True)
        if len(found) != 1:
            raise RestmeterError(
                f"{len(found)} files fit {name}: {', '.join(map(str, found))}. Narrow --code."
                if found
                else f"{name} is in none of the folders of --code."
            )
        try:
            if found[0].stat().st_size > _LARGEST:
                raise RestmeterError(f"{found[0]} is too large to show.")
            text = _read_text(found[0])
        except OSError as error:
            raise RestmeterError(f"{found[0]} cannot be read: {error.strerror}.") from None
        return text.removesuffix("\n").split("\n")  # not at a form feed, as splitlines would

    def _find(self, name: str, measured: Collection[str], list_again: bool = False) -> list[Path]:
        if list_again:
            self._by_base_name = self._listing()
        return sorted(
            {
                real
                for folder, path in self._by_base_name.get(PurePosixPath(name).name, ())
                if name
                == (
                    measured_name(path.as_posix(), measured)
                    or measured_name(path.relative_to(folder).as_posix(), measured)
                )
                and (real := path.resolve()).is_file()
                and any(map(real.is_relative_to, self._places))
            }
        )

    def _listing(self) -> dict[str, list[tuple[Path, Path]]]:
        listing: dict[str, list[tuple[Path, Path]]] = {}
        for place in self._places:
            if place.is_file():
                listing.setdefault(place.name, []).append((place.parent, place))
            for folder, inner, names in os.walk(place):
                inner[:] = [n for n in inner if not n.startswith(".") and n not in _SKIPPED]
                for name in names:
                    listing.setdefault(name, []).append((place, Path(folder, name)))
        return listing


def _read_text(path: Path) -> str:
    """With plain line ends. Python's files may name their own encoding."""
    try:
        with open_python(path) as file:
            return file.read()
    except (SyntaxError, UnicodeError, LookupError):
        return path.read_text(encoding="utf-8-sig", errors="replace")
