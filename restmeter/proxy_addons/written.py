"""What a recorder notes in `run.json` of each file in `interactions/`, so that a loss shows."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from .folder import WRITTEN_KEY, RecordingError, read_manifest, update_manifest


class Written(NamedTuple):
    """The least that one file holds, as a journal and as a segment. A kill may leave more."""

    rows: int
    started_at: float | None = None  # of the row that was written last, to tell the file by


def read_written(run: Path) -> dict[int, Written]:
    """The notes by file number. Earlier versions wrote none, also where they continued a run."""
    noted = read_manifest(run).get(WRITTEN_KEY) or {}
    if not (isinstance(noted, dict) and all(map(_is_note, noted.items()))):
        raise RecordingError(
            f'{run / "run.json"}: "{WRITTEN_KEY}" must be like {{"1": [4000, 1798216124.8]}}. '
            "Mend it, or take that key out."
        )
    return {int(number): Written(*note) for number, note in noted.items()}


def note_written(run: Path, number: int, note: Written) -> None:
    """Note what a file holds. No note is ever lowered, since that would hide a loss."""
    noted = read_written(run)
    if (run / "run.json").exists() and note.rows >= noted.get(number, note).rows:
        update_manifest(run, {WRITTEN_KEY: {**noted, number: note}}, keep_reserve=True)


def _is_note(item: tuple[str, Any]) -> bool:
    number, note = item
    kinds = [type(value) for value in note] if isinstance(note, list) else []
    is_number = number.isascii() and number.isdigit() and len(number) <= 8
    return is_number and kinds in ([int, float], [int, int], [int, type(None)])
