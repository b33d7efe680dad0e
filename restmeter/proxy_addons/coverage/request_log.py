"""`code-coverage/requests.jsonl`: the lines that each request ran, with each set written once."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .runtime import Ran

NAME = "requests.jsonl"
FORMAT_VERSION = 1


class RequestLog:
    """Appends one recording's entries to the file in a coverage folder, until `close`.

    A part is the lines of one file, and a set is a list of parts. Both are numbered from 0 in each
    recording, and are written before their first use.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._file = (folder / NAME).open("ab")
        self._parts: dict[tuple[str, frozenset[int]], int] = {}
        self._sets: dict[tuple[int, ...], int] = {}
        if self._file.tell():
            self._file.write(b"\n")  # a kill may have torn the last line
        self._write(format_version=FORMAT_VERSION)

    def add(self, ran: Ran, **facts: Any) -> None:
        """Log what ran. Those `facts` that are None are left out."""
        parts = (self._part(file, frozenset(lines)) for file, lines in ran.lines.items() if lines)
        if (key := tuple(sorted(parts))) not in self._sets:
            self._write(new_set=len(self._sets), parts=key)
            self._sets[key] = len(self._sets)
        self._write(**facts, set=self._sets[key], gained=sorted(ran.gained) or None)

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def _part(self, file: str, lines: frozenset[int]) -> int:
        if (file, lines) not in self._parts:
            self._write(new_part=len(self._parts), file=file, lines=sorted(lines))
            self._parts[file, lines] = len(self._parts)
        return self._parts[file, lines]

    def _write(self, **entry: Any) -> None:
        said = {key: value for key, value in entry.items() if value is not None}
        self._file.write(json.dumps(said, separators=(",", ":")).encode() + b"\n")
