"""The samples of a series of dumps of the same code, whose counters may have been reset."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from restmeter.errors import RestmeterError
from restmeter.ingest.coverage.history import CoverageHistory
from restmeter.ingest.coverage.readers import line_reader
from restmeter.ingest.coverage.reports import Counts, DamagedReport, Dump, Step, Unit
from restmeter.ingest.facts import Note


def steps_of_series(
    dumps: list[Dump], notes: list[Note], *, lines: bool
) -> tuple[list[Step], set[Unit]]:
    """A sample for each dump of one module, and the units that were read of them."""
    kinds = Counter(dump.sample.kind for dump in dumps)
    series = {kind: [dump for dump in dumps if dump.sample.kind == kind] for kind in kinds}
    detail_kind = min(kinds.keys() - {"csv"}, key=lambda kind: (-kinds[kind], kind), default="")
    detailed = series.get(detail_kind, [])
    resets = [
        new for each in series.values() for old, new in pairwise(each) if coverage_fell(old, new)
    ]
    needs_union = bool(resets) or any(_may_have_reset(*pair) for pair in pairwise(detailed))

    history = CoverageHistory()
    gains: dict[Dump, set[Unit]] = {}
    missing: dict[tuple[str, float], tuple[int, ...]] = {}
    if detailed and (lines or needs_union):
        for dump, gain in gains_by_dump(detailed, history, notes):
            gains.setdefault(dump, gain)
            if needs_union and any(history.missing):
                missing[dump.stem, dump.sample.taken_at] = history.missing
                resets += [dump] * (dump.is_whole and any(history.missing[::2]))
    if resets:
        notes.append(reset_note(min(resets, key=lambda d: d.sample.taken_at), bool(missing)))

    steps = []
    for dump in dumps:
        lacks = missing.get((dump.stem, dump.sample.taken_at))
        union_counts = _add_counts(dump.sample[3:], lacks) if lacks else None
        is_final = not dump.is_dated and kinds[dump.sample.kind] == 1
        gain_or_none = gains.pop(dump, None)
        steps.append(
            Step(dump.sample, dump.requests_answered, is_final, union_counts, gain_or_none)
        )
    return steps, history.units


def gains_by_dump(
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


def coverage_fell(old: Dump, new: Dump) -> bool:
    pairs = zip(old.sample[3::2], new.sample[3::2], strict=True)
    return new.is_whole and any(None not in (a, b) and b < a for a, b in pairs)  # type: ignore[operator]


def _may_have_reset(old: Dump, new: Dump) -> bool:
    """Whether the counters could have gone back to zero between two dumps.

    Counts can recover between two dumps. Only one unbroken JaCoCo session rules that out.
    """
    same_code = old.sample[4::2] == new.sample[4::2]
    same_session = old.session is not None and old.session == new.session
    return old.path != new.path and not (same_code and same_session)


def _add_counts(counts: Counts, more: tuple[int, ...]) -> Counts:
    return tuple(None if a is None else a + b for a, b in zip(counts, more, strict=True))


def reset_note(dump: Dump, has_union: bool) -> Note:
    remedy = "the union of the dumps" if has_union else "the running maximum, which may be too low"
    return Note(
        "coverage-reset",
        f"{dump.path} covers less than an earlier report: the counters were reset or the API "
        f"restarted. Under the default definitions, coverage is {remedy}.",
    )
