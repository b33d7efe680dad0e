"""Tells whether a run's files have changed, without reading them.

A fingerprint starts with two digests, as in `CONTENT:TOUCHED`. The first is of names, sizes and
times of modification, which a faithful copy keeps. The second changes whenever a file is written
or replaced, and so also when a backup mends damage that had left size and time as they were.
"""

import hashlib
import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from restmeter.ingest.coverage.folders import names_below

_TOUCHED = re.compile(r":\w+")


class FileMarks:
    """What changes when the files of one run do. It is filled while that run is planned."""

    def __init__(self) -> None:
        self.size = 0  # of all the files, in bytes
        self._content: list[object] = []
        self._touched: list[int] = []

    def add(self, *places: Path | None, depth: int = 1) -> None:
        """Take in files, and all that lies in folders down to `depth` levels."""
        for place in filter(None, places):
            self._add(str(place), depth)

    def add_coverage(self, place: Path | None) -> None:
        """Take in a coverage report, or the files of a folder that are searched for reports."""
        if place is None:
            return
        try:
            names = names_below(str(place), [])
        except OSError:  # a single report, or for the reader to report
            self._add(str(place), 0)
        else:
            self._add_names(str(place), names, 0)

    def add_listed(self, files: Iterable[tuple[str, int, float, str]]) -> None:
        """Take in the files of a store's listing: their keys, sizes, times and tags."""
        for file in files:
            self._content.append(tuple(file))
            self.size += file[1]

    def digests(self) -> str:
        """The start of the run's fingerprint."""
        return f"{_digest(self._content)}:{_digest(self._touched)[:16]}"

    def _add(self, path: str, depth: int) -> None:
        # Plain strings, since a study has a million dumps and a Path each would triple the time.
        try:
            status = os.stat(path)  # noqa: PTH116
            is_listed = depth and stat.S_ISDIR(status.st_mode)
            names = sorted(os.listdir(path)) if is_listed else []  # noqa: PTH208
        except OSError:  # absent, just sealed by a recording under way, or for the reader to report
            return
        if is_listed:
            self._add_names(path, names, depth - 1)
        else:
            self._content.append((status.st_size, status.st_mtime_ns))
            self._touched.append(status.st_ctime_ns)
            self.size += status.st_size

    def _add_names(self, folder: str, names: list[str], depth: int) -> None:
        self._content.append(hashlib.sha256(os.fsencode("/".join(names))).hexdigest())
        for name in names:
            if not name.endswith(".exec"):  # JaCoCo's raw dumps are half of all files, and not read
                self._add(f"{folder}/{name}", depth)


def without_touches(fingerprint: str) -> str:
    """The part of a fingerprint that a faithful copy of the run has too."""
    digests, *hosts = fingerprint.split()
    return " ".join([_TOUCHED.sub("", digests), *hosts])


def _digest(facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()
