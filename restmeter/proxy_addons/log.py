"""Appends rows to a run folder, and seals full journals on another thread."""

from __future__ import annotations

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import FileIO
from pathlib import Path

from . import journal, open_files, segments
from .folder import RecordingError
from .written import Written, note_written, read_written

SEGMENT_ROWS = 4000  # small segments compress badly
SEGMENT_BYTES = 16 << 20  # bounds the memory that sealing and reading need


class Log:
    """Writes the rows of one recording into `interactions/`, until `close`.

    The caller holds the folder's lock. After an OSError from `append`, only `close` is safe.
    """

    def __init__(self, run: Path, segment_rows: int = SEGMENT_ROWS) -> None:
        self.folder = run / segments.FOLDER
        self.folder.mkdir(exist_ok=True)
        self.count = 0  # of requests, in this recording
        self._segment_rows = segment_rows
        self._sealer = ThreadPoolExecutor(1, "restmeter-seal")
        self._file: FileIO | None = None
        self._rows = self._bytes = 0
        self._seqs: set[int] = set()  # in the open journal
        self._last_started_at: float | None = None
        numbers = segments.file_numbers(self.folder)
        # The number of a file that was deleted is not given again, or its loss would not show.
        self._number = max([0, *numbers, *read_written(run)])
        for number in sorted(numbers):
            if segments.journal_path(self.folder, number).exists():
                if number == self._number:
                    self._sealer.submit(self._note_left_open, number)
                self._sealer.submit(self._seal, number)

    def append(self, row: journal.Row) -> int:
        """Hand the row to the kernel, where it outlives this process, and return its seq.

        A row that already has a seq replaces the one that was given it.
        """
        if self._file is None:
            self._number += 1
            self._rows = self._bytes = 0
            self._seqs = set()
            with open_files.reserve():
                self._file = FileIO(segments.journal_path(self.folder, self._number), "x")
        is_new = not row.seq
        if is_new:
            row = row._replace(seq=self._number * segments.SEQS_PER_FILE + self._rows)
        frame = journal.encode(row)
        written = 0
        while written < len(frame):  # a nearly full disk takes a part, and then raises
            written += self._file.write(frame[written:])
        if not self._seqs:
            self._sealer.submit(self._note, self._number, Written(1))
        self._seqs.add(row.seq)
        self._last_started_at = row.started_at
        self.count += is_new
        self._rows += is_new
        self._bytes += written
        if self._rows >= self._segment_rows or self._bytes >= SEGMENT_BYTES:
            self._close_journal()
        return row.seq

    def close(self) -> None:
        """Close the open journal, and wait until all sealing is done."""
        try:
            self._close_journal()
        finally:
            self._sealer.shutdown()

    def _close_journal(self) -> None:
        if self._file is not None:
            file, self._file = self._file, None
            file.close()
            if self._seqs:
                note = Written(len(self._seqs), self._last_started_at)
                self._sealer.submit(self._note, self._number, note)
            self._sealer.submit(self._seal, self._number)

    def _note(self, number: int, note: Written) -> None:
        with suppress(OSError, RecordingError):  # as on a full disk; the earlier note stays true
            note_written(self.folder.parent, number, note)

    def _note_left_open(self, number: int) -> None:
        """Note the rows of the journal that an earlier recording had open when it was killed."""
        rows, _ = journal.decode(segments.journal_path(self.folder, number).read_bytes())
        count = len({row.seq for row in rows})
        if count > read_written(self.folder.parent).get(number, Written(0)).rows:
            self._note(number, Written(count, rows[-1].started_at))

    def _seal(self, number: int) -> None:
        """Turn a journal into a segment, if that can be done.

        A journal that stays unsealed is only larger: ingest reads it as it is.
        """
        try:
            segments.seal(self.folder, number)
        except ImportError:
            pass
        except Exception as error:
            path = segments.journal_path(self.folder, number)
            logging.getLogger("restmeter").warning(
                "%s stays a journal, with all its rows: %s", path, error
            )
