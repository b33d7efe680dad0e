"""An LCOV report that is kept up to date file by file."""

from __future__ import annotations

import gzip
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ..folder import write_atomically

_ENTRY = re.compile(r"^(DA|BRDA|FN|FNDA):(\d+),(.*)$", re.MULTILINE)


class LcovReport:
    """The latest record of each source file, for one recording."""

    def __init__(self) -> None:
        self._records: dict[str, str] = {}
        self._covered: dict[str, set[tuple[str, int, str]]] = defaultdict(set)
        self._has_changed = False

    def update(self, file: str, record: str) -> list[tuple[str, str, int, str]]:
        """Set a file's record, without its SF line and its end. Returns what is newly covered."""
        if self._records.get(file) == record:
            return []
        self._records[file], self._has_changed = record, True
        new = set(_covered_units(record)) - self._covered[file]
        self._covered[file] |= new
        return [(kind, file, line, name) for kind, line, name in new]

    def save(self, stem: Path) -> bool:
        if not self._has_changed:
            return False
        records = sorted(self._records.items())
        text = "".join(f"SF:{file}\n{record}end_of_record\n" for file, record in records)
        write_atomically(Path(f"{stem}.lcov.gz"), gzip.compress(text.encode(errors="replace"), 6))
        self._has_changed = False
        return True


def _covered_units(record: str) -> Iterator[tuple[str, int, str]]:
    """Each FNDA line must follow its FN line."""
    function_line = 0
    for key, number, rest in _ENTRY.findall(record):
        label, _, hits = rest.rpartition(",")
        if key == "FN":
            function_line = int(number)
        elif key == "FNDA" and number != "0":
            yield "METHOD", function_line, rest
        elif key != "FNDA" and hits not in ("0", "-"):
            yield "LINE" if key == "DA" else "BRANCH", int(number), label
