"""Counts, in `run.json`, what may have kept requests from the API or from the log."""

from __future__ import annotations

import logging
from contextlib import suppress
from typing import Any

from . import open_files
from .folder import RecordingError, RunFolder, read_manifest

TURNED_AWAY = "connections_turned_away"
NAMING_TARGET = "answers_naming_target"


def read_count(manifest: dict[str, Any], key: str) -> int:
    """One of the counts, which is absent from `run.json` while it is zero."""
    count = manifest.get(key)
    return count if type(count) is int and count > 0 else 0


class Mishaps:
    """The counts of one recording, added to those of the run that it continues.

    Each is saved whenever it has doubled, so that a killed recording has at least half of it.
    """

    def __init__(self) -> None:
        self._folder: RunFolder | None = None
        self._earlier: dict[str, Any] = {}
        self._counts = {TURNED_AWAY: 0, NAMING_TARGET: 0}

    def open(self, folder: RunFolder) -> None:
        self._folder, self._earlier = folder, read_manifest(folder.path)

    def turned_away(self) -> None:
        """Count a client that could not be connected to the API for lack of open files."""
        self._add(
            TURNED_AWAY,
            "the proxy is at its limit of open files, and turns connections away. "
            "Use fewer of them, or raise the hard limit (ulimit -Hn).",
        )

    def named_target(self, advice: str) -> None:
        """Count an answer that would lead its client past the proxy."""
        self._add(
            NAMING_TARGET,
            "an answer names the API's own address. Requests that follow it are not recorded. "
            + advice,
        )

    def save(self) -> None:
        facts = {key: read_count(self._earlier, key) + n for key, n in self._counts.items() if n}
        if self._folder and facts:
            with suppress(OSError, RecordingError), open_files.reserve():  # as on a full disk
                self._folder.update(**facts)

    def _add(self, key: str, first_warning: str) -> None:
        count = self._counts[key] = self._counts[key] + 1
        if count == 1:
            logging.getLogger("restmeter").warning("%s", first_warning)
        if count.bit_length() > (count - 1).bit_length():
            self.save()
