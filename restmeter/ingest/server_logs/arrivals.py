"""Reads the `.times` file in which the recorder noted when each piece of a log arrived."""

import zlib
from array import array
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from restmeter.errors import RestmeterError
from restmeter.formats.files import open_text
from restmeter.proxy_addons.api_output import TIMES_HEADER

_CHECKED_PIECES = 5000


class ArrivalTimes:
    """The times of one log, which count only once `check` has found that they are this log's."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.fits = False
        self.lines = 0  # that the log had when the recording ended

    def check(self, start_of_log: str) -> None:
        """Compare the checksums of the first pieces with the log's lines."""
        lines = start_of_log.split("\n")[:-1]
        agreeing: list[bool] = []
        for batch in self._batches():
            for count, checksum, _ in batch[: _CHECKED_PIECES - len(agreeing)].tolist():
                if 0 < count <= len(lines):
                    line = lines[int(count) - 1].rstrip("\r").encode(errors="surrogateescape")
                    agreeing.append(zlib.crc32(line) == checksum)
            self.lines = int(batch[-1, 0])
        # A few lines may have been edited, as to take out a secret.
        self.fits = bool(agreeing) and sum(agreeing) >= 0.9 * len(agreeing)

    def of_lines(self, lines: "array[int]") -> "array[float]":
        """When each of these lines, which are in order, arrived. NaN if that was not noted."""
        wanted, times, done = np.asarray(lines), np.full(len(lines), np.nan), 0
        for batch in self._batches():
            upto = int(np.searchsorted(wanted, batch[-1, 0], side="right"))
            times[done:upto] = batch[np.searchsorted(batch[:, 0], wanted[done:upto]), 2]
            done = max(done, upto)
        return array("d", times.tobytes())

    def _batches(self) -> Iterator[np.ndarray]:
        """Rows of a line count, a checksum and a time, up to the first damage."""
        with suppress(RestmeterError, OSError, ValueError), open_text(self._path) as file:
            if file.readline(100).strip() != TIMES_HEADER:
                return
            while text := file.read(1 << 20) + file.readline(100):
                if words := text[: text.rfind("\n") + 1].split():
                    yield np.array(words, dtype=float).reshape(-1, 3)
