"""`dumps.jsonl`, where restmeter's sampler lists every dump, also those that changed nothing."""

import json
import math
from collections import defaultdict
from pathlib import Path
from typing import Any, TypeGuard

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_text
from restmeter.ingest.coverage.reports import Dump
from restmeter.ingest.facts import Note

NAME = "dumps.jsonl"
FORMAT_VERSION = 1


def add_logged_samples(
    folder: Path, dumps: list[Dump], notes: list[Note]
) -> tuple[list[Dump], float | None]:
    """A sample for each listed dump that has a report, and the seconds between dumps.

    A report that is not listed keeps its own time.
    """
    by_stem = defaultdict(list)
    for dump in dumps:
        by_stem[dump.stem].append(dump)
    listed: list[Dump] = []
    interval_s, most = None, 0.0
    for entry in _read_entries(folder / NAME, notes):
        if _is_number(entry.get("interval_s")):
            interval_s = float(entry["interval_s"])
        requests = entry.get("requests")
        if _is_number(requests):  # once a count starts again, times must place the samples
            most = requests if requests >= most else math.inf
        answered = int(most) if most == requests else None
        listed += [
            dump._replace(
                sample=dump.sample._replace(taken_at=float(entry["taken_at"])),
                is_dated=True,
                requests_answered=answered,
                revises=str(entry["revises"]) if entry.get("revises") else None,
            )
            for dump in by_stem.get(entry["stem"], ())
        ]
    stems = {dump.stem for dump in listed}
    listed += [dump for dump in dumps if dump.stem not in stems]
    return sorted(listed, key=lambda dump: (dump.sample.taken_at, dump.sample.file)), interval_s


def _read_entries(path: Path, notes: list[Note]) -> list[dict[str, Any]]:
    if not path.is_file():
        return []
    lines = read_text(path).split("\n")
    entries, damaged = [], []
    for number, line in enumerate(lines, 1):
        entry = _parse_object(line)
        if _is_number(version := entry.get("format_version")) and version > FORMAT_VERSION:
            raise RestmeterError(
                f"{path} is of format {version}, and this restmeter reads up to format "
                f"{FORMAT_VERSION}. Upgrade restmeter."
            )
        if "problem" in entry:
            note = Note(str(entry["problem"]), f"{path}: {entry.get('message', entry['problem'])}")
            notes += [note] * (note not in notes)
        elif _is_number(entry.get("taken_at")) and isinstance(entry.get("stem"), str):
            entries.append(entry)
        elif line.strip() and version is None and number < len(lines):  # a kill tears the last
            damaged.append(number)
    if damaged:
        message = f"{path} is damaged in line {damaged[0]}. Lines skipped: {len(damaged)}."
        notes.append(Note("damaged-coverage", message))
    return entries


def _parse_object(line: str) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and 0 <= value < 1e15
