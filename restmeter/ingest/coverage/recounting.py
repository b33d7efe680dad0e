"""Samples whose counts come from what each one was the first to cover, and not from a report."""

from collections.abc import Iterable
from itertools import accumulate

from restmeter.ingest.coverage.history import CoverageHistory
from restmeter.ingest.coverage.readers import line_reader
from restmeter.ingest.coverage.reports import Dump, Step, Unit, add_up, count_units
from restmeter.ingest.coverage.series import gains_by_dump, reset_note
from restmeter.ingest.facts import Note, Sample


def recount(steps: Iterable[Step], units: set[Unit]) -> list[Step]:
    """The steps in order of time, each with only what is new, and with the counts so far."""
    counts, covered, recounted = list(count_units((), units)), set[Unit](), []
    for step in sorted(steps, key=lambda step: step.sample.taken_at):
        gain = ((step.gain or set()) & units) - covered
        covered |= gain
        counts = add_up([counts, count_units(gain, ())])
        measured = (count if counts[at | 1] else None for at, count in enumerate(counts))
        sample = Sample(*step.sample[:3], *measured)
        recounted.append(step._replace(sample=sample, union_counts=None, gain=gain))
    return recounted


def steps_of_revised(dumps: list[Dump], notes: list[Note]) -> tuple[list[Step], set[Unit]]:
    """The samples of a series in which each report lists the branches anew, as V8's do.

    The last report of a recording says what there is, and what is covered. The others only date
    that, so that the curve has one denominator and ends at the last report's figures.
    """
    gains = dict(gains_by_dump(dumps, CoverageHistory(), notes))
    # A kill can leave a last report that is not yet in the sampler's list.
    recordings: Iterable[str] = accumulate(
        [dump.revises or "" for dump in gains], lambda old, new: new or old
    )
    lasts = dict(zip(recordings, gains, strict=True))
    pieces = [piece for dump in lasts.values() for piece in line_reader("lcov").pieces(dump.path)]
    units = {unit for piece in pieces for unit in piece.units}
    covered = {unit for piece in pieces for unit in piece.covered}
    if len(lasts) > 1:
        first, *_ = lasts
        notes.append(
            reset_note(next(d for d in gains if (d.revises or "") != first), has_union=True)
        )
    steps = (
        Step(dump.sample, dump.requests_answered, False, None, gain & covered)
        for dump, gain in gains.items()
    )
    return recount(steps, units), units
