"""Reads `requests.jsonl`, in which a recording with `--per-request` keeps each request's lines."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.formats.files import open_text
from restmeter.ingest.coverage.reports import Step, Unit, source_path
from restmeter.ingest.facts import Note, Sample
from restmeter.proxy_addons.coverage.request_log import FORMAT_VERSION, NAME

START_UP = 0  # the `seq` of what ran before the first request
_PARTS = pa.schema({"part_id": pa.int32(), "file": pa.string(), "lines": pa.list_(pa.int32())})
_SETS = pa.schema({"set_id": pa.int32(), "part_ids": pa.list_(pa.int32())})
_REQUESTS = pa.schema(
    {"seq": pa.int64(), "set_id": pa.int32(), "test": pa.string(), "test_digest": pa.string()}
)


class RequestLines:
    """What one run's file says, with only the lines that its reports list.

    `seqs` are the positions of the run's requests, by the times at which they began.
    """

    def __init__(self, units: set[Unit], seqs: Mapping[float, int], kind: str) -> None:
        self.steps: list[Step] = []  # one for each request that was the first to cover something
        self._units = {(unit[0], *unit[3:]): unit for unit in units}
        self._seqs, self._kind = seqs, kind
        self._parts: dict[tuple[str, tuple[int, ...]], int] = {}
        self._sets: dict[tuple[int, ...], int] = {}
        self._requests: list[tuple[int | None, int, str | None, str | None]] = []
        self._outside: dict[int | None, set[int]] = defaultdict(set)  # parts, of no request
        self._unseen: dict[int, set[Unit]] = {}  # the lines of each part that no set has used yet
        self._covered: set[Unit] = set()
        self._latest = START_UP
        # By their numbers in the recording that is being read:
        self._own_parts: dict[int, int] = {}
        self._own_sets: dict[int, tuple[int, ...]] = {}

    def read(self, path: Path, notes: list[Note]) -> None:
        damaged = []
        with open_text(path) as file:
            for number, line in enumerate(file, 1):
                try:
                    if line.strip():
                        self._read_entry(json.loads(line), path)
                except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                    damaged += [number] * line.endswith("\n")  # a kill tears the last
        if damaged:
            message = f"{path} is damaged in line {damaged[0]}. Lines skipped: {len(damaged)}."
            notes.append(Note("damaged-coverage", message))

    def tables(self) -> Iterator[tuple[str, pa.Table]]:
        """The rows for the store."""
        outside = [(seq, self._set_id(parts), None, None) for seq, parts in self._outside.items()]
        parts = [(number, *part) for part, number in self._parts.items()]
        sets = [(number, part_ids) for part_ids, number in self._sets.items()]
        for name, rows, schema in (
            ("line_parts", parts, _PARTS),
            ("line_sets", sets, _SETS),
            ("request_sets", self._requests + outside, _REQUESTS),
        ):
            if rows:
                yield name, pa.table(list(zip(*rows, strict=True)), schema=schema)

    def _read_entry(self, entry: dict[str, Any], path: Path) -> None:
        if "format_version" in entry:
            if entry["format_version"] > FORMAT_VERSION:
                raise RestmeterError(
                    f"{path} is of format {entry['format_version']}, and this restmeter reads up "
                    f"to format {FORMAT_VERSION}. Upgrade restmeter."
                )
            self._own_parts, self._own_sets = {}, {}
        elif "new_part" in entry:
            self._own_parts[entry["new_part"]] = self._part_id(entry["file"], entry["lines"])
        elif "new_set" in entry:
            self._own_sets[entry["new_set"]] = tuple(self._own_parts[n] for n in entry["parts"])
        else:
            self._read_turn(entry, float(entry["taken_at"]), self._own_sets[entry["set"]])

    def _read_turn(self, entry: dict[str, Any], taken_at: float, parts: tuple[int, ...]) -> None:
        named = (
            self._units.get((kind, source_path(file), line, name))
            for kind, file, line, name in entry.get("gained", ())
        )
        gain = set(filter(None, named))
        if seq := self._seqs.get(entry.get("request", 0.0)):
            test, digest = (str(entry[k]) if k in entry else None for k in ("test", "test_digest"))
            self._requests.append((seq, self._set_id(set(parts)), test, digest))
            self._latest = max(seq, self._latest)
        else:
            self._outside[None if self._latest else START_UP].update(parts)
        for part in self._unseen.keys() & parts:
            gain |= self._unseen.pop(part)
        if gain := gain - self._covered:
            self._covered |= gain
            sample = Sample(NAME, self._kind, taken_at, *[None] * 6)
            self.steps.append(Step(sample, self._latest, False, None, gain))

    def _part_id(self, file: str, lines: list[int]) -> int:
        file = source_path(file)
        listed = set(filter(None, (self._units.get(("LINE", file, line, "")) for line in lines)))
        key = file, tuple(sorted(unit[4] for unit in listed))
        if key not in self._parts:
            self._unseen[len(self._parts)] = listed
            self._parts[key] = len(self._parts)
        return self._parts[key]

    def _set_id(self, parts: set[int]) -> int:
        return self._sets.setdefault(tuple(sorted(parts)), len(self._sets))


def without_tests(path: Path) -> Iterator[str]:
    """The file's lines without the names of tests, which may hold anything."""
    with open_text(path) as file:
        for line in file:
            if '"test"' not in line:
                yield line
                continue
            try:
                entry = {k: v for k, v in json.loads(line).items() if not k.startswith("test")}
            except (ValueError, AttributeError, RecursionError):
                continue
            yield json.dumps(entry, separators=(",", ":")) + "\n"
