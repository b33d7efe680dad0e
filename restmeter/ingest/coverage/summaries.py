"""Says what is odd in a report that is read all the same: its summary, or some records."""

from collections.abc import Sequence
from pathlib import Path

from restmeter.ingest.facts import Note

_NOUNS = ("branches", "lines", "methods")  # in the order of `reports.COUNTERS`


def disagreements(
    said: Sequence[int | None], listed: Sequence[int | None], *other_ways: Sequence[int]
) -> list[str]:
    """In words, each counter whose summary is not what the report lists.

    All are in the order of `Totals.counts`, and None was not said. Writers differ in how they count
    an entry that is repeated, so a summary may also agree with one of the `other_ways`.
    """
    found = []
    for at, noun in zip(range(0, len(said), 2), _NOUNS, strict=False):
        covered, total = said[at : at + 2]
        ways = [[count or 0 for count in way[at : at + 2]] for way in (listed, *other_ways)]
        if not any(covered in (None, way[0]) and total in (None, way[1]) for way in ways):
            if total is None:
                claim = f"{covered} covered"
            else:
                claim = f"{total}" if covered is None else f"{covered} of {total}"
            found.append(f"{claim} {noun}, but lists {ways[0][0]} of {ways[0][1]}")
    return found


def summary_note(path: Path, claims: Sequence[str], what_counts: str) -> Note:
    message = f"{path} sums up to {'; and to '.join(claims)}. {what_counts}."
    return Note("inconsistent-coverage", message)


def bad_records_note(path: Path, problems: Sequence[str]) -> Note:
    more = f", and {len(problems) - 1:,} more like that" if len(problems) > 1 else ""
    return Note("damaged-coverage", f"{path} has {problems[0]}{more}. The rest of it counts.")
