"""Which lines did none of some runs cover? A line's number holds for one version of the code."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from restmeter import queries
from restmeter.ingest.facts import Details
from restmeter.metrics.session import Session
from restmeter.output.text import count_with_noun

Row = dict[str, Any]


class NewestCode(NamedTuple):
    """The runs whose lines can be united, and a sentence for each API that has other runs too."""

    run_ids: list[int]
    caveats: list[str]


def newest_code(runs: Sequence[Row]) -> NewestCode:
    """Of these rows of `run_facts.sql`, those with the same lines as their API's latest run."""
    measured = [run for run in runs if run["lines_digest"] is not None]
    in_order = sorted(measured, key=lambda run: run["last_request_at"] or 0)
    newest = {run["api"]: run["lines_digest"] for run in in_order}
    kept = [run for run in measured if run["lines_digest"] == newest[run["api"]]]
    totals = Counter(run["api"] for run in runs)
    caveats = [
        f"The lines listed for {api} are those of its newest code, and of {count:,} of "
        f"{count_with_noun(totals[api], 'run')}. The rest measured other code, or no lines."
        for api, count in Counter(run["api"] for run in kept).items()
        if count < totals[api]
    ]
    return NewestCode([run["run_id"] for run in kept], caveats)


def list_classes(session: Session, code: NewestCode, file: str | None = None) -> list[Row]:
    """One row per API and class, or per class of one file, with the lines that no run covered."""
    params = {"run_ids": code.run_ids, "file": file}
    return session.database(details=Details.LINES).records(
        queries.read("select/missed_code"), params
    )
