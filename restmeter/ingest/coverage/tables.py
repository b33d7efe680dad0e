"""Turns a run's coverage reports into rows for the store."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.ingest.coverage import dump_log
from restmeter.ingest.coverage.history import CoverageHistory
from restmeter.ingest.coverage.reports import DamagedReport, Dump, Unit
from restmeter.ingest.coverage.samples import line_reader, read_dumps
from restmeter.ingest.facts import Note, Sample

_COUNTS = Sample._fields[3:]
_SAMPLES = pa.schema(
    [
        ("file", pa.string()),
        ("kind", pa.string()),
        ("taken_at", pa.float64()),
        *((name, pa.int64()) for name in (*_COUNTS, "requests_answered")),
        ("is_final", pa.bool_()),
        ("union_counts", pa.list_(pa.int64())),
        ("new_units", pa.list_(pa.int32())),
    ]
)


def read_coverage(path: Path, notes: list[Note], *, lines: bool) -> Iterator[tuple[str, pa.Table]]:
    """The rows of one run's coverage, each part with its table's name.

    It yields nothing if there are no reports. The counts are the same with and without `lines`.
    """
    dumps, interval_s = dump_log.add_logged_samples(path, read_dumps(path, notes), notes)
    if not dumps:
        return
    kinds = Counter(dump.sample.kind for dump in dumps)
    series = {kind: [dump for dump in dumps if dump.sample.kind == kind] for kind in kinds}
    detail_kind = min(kinds.keys() - {"csv"}, key=lambda kind: (-kinds[kind], kind), default="")
    detailed = series.get(detail_kind, [])
    resets = [
        new for each in series.values() for old, new in pairwise(each) if _coverage_fell(old, new)
    ]
    needs_union = bool(resets) or any(_may_have_reset(*pair) for pair in pairwise(detailed))

    history = CoverageHistory()
    gains: dict[Dump, set[Unit]] = {}
    missing: dict[tuple[str, float], tuple[int, ...]] = {}
    if detailed and (lines or needs_union):
        for dump, gain in _gains_by_dump(detailed, history, notes):
            gains.setdefault(dump, gain)
            if needs_union and any(history.missing):
                missing[dump.stem, dump.sample.taken_at] = history.missing
                resets += [dump] * any(history.missing[::2])
    if resets:
        notes.append(_reset_note(min(resets, key=lambda d: d.sample.taken_at), bool(missing)))

    build_id = None
    numbers: dict[Any, int] = {}
    if lines and gains:
        digest, code, numbers = history.code_table()
        if numbers:
            build_id = digest
            yield "code", code
    rows = []
    for dump in dumps:
        lacks = missing.get((dump.stem, dump.sample.taken_at))
        new = gains.pop(dump, None) if build_id else None
        rows.append(
            dump.sample._asdict()
            | {
                "file": dump.sample.file.encode(errors="backslashreplace").decode(),
                "requests_answered": dump.requests_answered,
                "is_final": not dump.is_dated and kinds[dump.sample.kind] == 1,
                "union_counts": lacks and _add_counts(dump.sample[3:], lacks),
                "new_units": None if new is None else sorted(numbers[unit] for unit in new),
            }
        )
    yield "samples", pa.Table.from_pylist(rows, _SAMPLES)
    yield "samplings", pa.table({"build_id": [build_id], "interval_s": [interval_s]})


def _gains_by_dump(
    dumps: list[Dump], history: CoverageHistory, notes: list[Note]
) -> Iterator[tuple[Dump, set[Unit]]]:
    """Each dump with the units that it was the first to cover. A damaged one gets a note."""
    reader = line_reader(dumps[0].sample.kind)
    last, damaged = None, set()
    for dump in dumps:
        if dump.path in damaged:
            continue
        try:
            gain = set() if dump.path == last else history.add(reader.pieces(dump.path))
        except (DamagedReport, OSError, RestmeterError) as error:
            cause = error if isinstance(error, DamagedReport) else f"cannot be read ({error})"
            notes.append(Note("damaged-coverage", f"{dump.path} {cause}. Only its totals count."))
            damaged.add(dump.path)
            continue
        last = dump.path
        yield dump, gain


def _coverage_fell(old: Dump, new: Dump) -> bool:
    pairs = zip(old.sample[3::2], new.sample[3::2], strict=True)
    return any(None not in (a, b) and b < a for a, b in pairs)  # type: ignore[operator]


def _may_have_reset(old: Dump, new: Dump) -> bool:
    """Whether the counters could have gone back to zero between two dumps.

    Counts can recover between two dumps. Only one unbroken JaCoCo session rules that out.
    """
    same_code = old.sample[4::2] == new.sample[4::2]
    same_session = old.session is not None and old.session == new.session
    return old.path != new.path and not (same_code and same_session)


def _add_counts(counts: tuple[int | None, ...], more: tuple[int, ...]) -> list[int | None]:
    return [None if a is None else a + b for a, b in zip(counts, more, strict=True)]


def _reset_note(dump: Dump, has_union: bool) -> Note:
    remedy = "the union of the dumps" if has_union else "the running maximum, which may be too low"
    return Note(
        "coverage-reset",
        f"{dump.path} covers less than an earlier report: the counters were reset or the API "
        f"restarted. Under the default definitions, coverage is {remedy}.",
    )
