"""What the readers of coverage reports have in common."""

from typing import NamedTuple

# JaCoCo's names for the counters that are kept, in the order of `Sample`'s fields.
COUNTERS = ("BRANCH", "LINE", "METHOD")


class Totals(NamedTuple):
    counts: tuple[int | None, ...]  # covered, then total, for each of COUNTERS
    dumped_at: float | None = None  # the time that the report itself gives


class DamagedReport(Exception):
    """A report that cannot be trusted. The message completes a sentence about the file."""
