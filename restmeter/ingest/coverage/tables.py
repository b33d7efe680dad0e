"""Turns a run's coverage reports into rows for the store."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.ingest.coverage import dump_log, jacoco_xml
from restmeter.ingest.coverage.class_counts import class_rises
from restmeter.ingest.coverage.doubts import note_test_inputs, note_two_builds
from restmeter.ingest.coverage.grouping import find_modules
from restmeter.ingest.coverage.history import code_table
from restmeter.ingest.coverage.jacoco_csv import CsvReader
from restmeter.ingest.coverage.merging import merge_modules
from restmeter.ingest.coverage.modules import Module
from restmeter.ingest.coverage.readers import line_reader
from restmeter.ingest.coverage.recounting import recount, steps_of_revised
from restmeter.ingest.coverage.repeats import find_repeats
from restmeter.ingest.coverage.reports import DamagedReport, Dump, Step, Unit, problems_of
from restmeter.ingest.coverage.request_lines import RequestLines
from restmeter.ingest.coverage.samples import read_dumps
from restmeter.ingest.coverage.series import coverage_fell, reset_note, steps_of_series
from restmeter.ingest.coverage.summaries import bad_records_note, summary_note
from restmeter.ingest.facts import Note, Sample
from restmeter.proxy_addons.coverage import request_log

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


def read_coverage(
    path: Path, notes: list[Note], *, lines: bool, seqs: Mapping[float, int] | None = None
) -> Iterator[tuple[str, pa.Table]]:
    """The rows of one run's coverage, each part with its table's name.

    It yields nothing if there are no reports. The counts are the same with and without `lines`.
    `seqs` are the requests' positions by their start, for a folder that `has_request_lines`.
    """
    csv = CsvReader()
    dumps, modules, interval_s = _read_modules(path, notes, csv)
    if not dumps:
        return
    for series in [module.dumps for module in modules] or [dumps]:
        _check_jacoco_xml([dump for dump in series if dump.sample.kind == "xml"], notes)
    is_revised = any(dump.revises for dump in dumps) and {d.sample.kind for d in dumps} == {"lcov"}
    if is_revised:
        steps, units = steps_of_revised(dumps, notes)
    elif modules:
        steps, units = _steps_of_modules(modules, notes)
    else:
        steps, units = steps_of_series(dumps, notes, lines=lines or seqs is not None)
    if seqs is not None and (detailed := [step for step in steps if step.gain is not None]):
        requests = RequestLines(units, seqs, detailed[0].sample.kind)
        requests.read(path / request_log.NAME, notes)
        steps = [s for s in steps if s.gain is None] + recount(detailed + requests.steps, units)
        yield from requests.tables() if lines else ()
    if lines and (tables := [dump for dump in dumps if dump.sample.kind == "csv"]):
        yield "class_rises", class_rises(tables, csv)

    build_id = None
    numbers: dict[Unit, int] = {}
    if lines and units:
        build_id, code, numbers = code_table(units)
        yield "code", code
    rows = [
        sample._asdict()
        | {
            "file": sample.file.encode(errors="backslashreplace").decode(),
            "requests_answered": answered,
            "is_final": is_final,
            "union_counts": union_counts,
            "new_units": sorted(map(numbers.__getitem__, gain))
            if numbers and gain is not None
            else None,
        }
        for sample, answered, is_final, union_counts, gain in steps
    ]
    yield "samples", pa.Table.from_pylist(rows, _SAMPLES)
    sampling = {"build_id": build_id, "interval_s": interval_s, "revises_branches": is_revised}
    yield "samplings", pa.Table.from_pylist([sampling])


def has_request_lines(path: Path | None) -> bool:
    """Whether this is the coverage folder of a recording with `--per-request`."""
    return path is not None and (path / request_log.NAME).is_file()


def _read_modules(
    path: Path, notes: list[Note], csv: CsvReader
) -> tuple[list[Dump], list[Module], float | None]:
    """The dumps that count, their modules unless they are one series, and their interval."""
    start = len(notes)
    dumps, interval_s = dump_log.add_logged_samples(path, read_dumps(path, notes, csv=csv), notes)
    modules = find_modules(dumps)
    doubts: list[Note] = []
    if repeats := {dump.path for module in find_repeats(modules, doubts) for dump in module.dumps}:
        notes[start:] = doubts  # what is said of the others depends on which reports there are
        dumps, _ = dump_log.add_logged_samples(path, read_dumps(path, notes, repeats, csv), notes)
        modules = find_modules(dumps)
    return dumps, modules, interval_s


def _check_jacoco_xml(dumps: list[Dump], notes: list[Note]) -> None:
    """Note what is odd in the last of a series. Of the others, only the totals may ever be read."""
    with suppress(DamagedReport, OSError, RestmeterError):  # reading its lines tells of that
        for path in (dump.path for dump in dumps[-1:]):
            claims, has_odd_record = jacoco_xml.check_summary(path)
            if claims:
                notes.append(summary_note(path, claims, "Its own counters are used"))
            if has_odd_record and (problems := problems_of(line_reader("xml").pieces(path))):
                notes.append(bad_records_note(path, problems))


def _steps_of_modules(modules: list[Module], notes: list[Note]) -> tuple[list[Step], set[Unit]]:
    pairs = (pair for module in modules for pair in pairwise(module.dumps))
    if resets := [new for old, new in pairs if coverage_fell(old, new)]:
        notes.append(reset_note(min(resets, key=lambda d: d.sample.taken_at), has_union=True))
    note_test_inputs(modules, notes)
    note_two_builds(modules, notes)
    return merge_modules(modules, notes)
