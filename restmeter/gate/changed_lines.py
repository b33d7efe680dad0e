"""Checks the share of a change's lines that the runs covered."""

from collections.abc import Iterator
from fractions import Fraction
from operator import itemgetter

from restmeter.config.settings import PathLike
from restmeter.formats.diffs import read_change
from restmeter.gate.measuring import read_runs
from restmeter.gate.model import Check, Count
from restmeter.ingest.facts import Details
from restmeter.metrics.changed_lines import cover_changed_lines, name_stretches
from restmeter.metrics.session import Session

METRIC = "changed_lines"


def check_changed_lines(session: Session, diff: PathLike, least: Fraction) -> Iterator[Check]:
    """Hold each run to the minimum. A change without lines of code passes."""
    change, database = read_change(diff), session.database(details=Details.LINES)
    stretches = cover_changed_lines(database, change).to_pylist()
    for api, tool, run, has_lines in map(
        itemgetter("api", "tool", "run", "has_lines"), read_runs(session)
    ):
        own = [
            row for row in stretches if (row["api"], row["tool"], row["run"]) == (api, tool, run)
        ]
        missed = [row for row in own if not row["covered"]]
        total = sum(row["lines"] for row in own)
        count = Count(total - sum(row["lines"] for row in missed), total)
        if not has_lines:
            passed, message = False, f"Not measured in {tool}/{run}. It needs reports with lines."
        elif not total:
            passed, message = True, f"The change has no line of code that {tool}/{run} measures."
        else:
            passed = count.share >= least
            message = f"{count} in {tool}/{run}; the minimum is {float(least * 100):.10g}%."
            message += f" Not reached: {name_stretches(missed)}." if missed else ""
        yield Check(api, f"minimum {METRIC}", passed, message)
