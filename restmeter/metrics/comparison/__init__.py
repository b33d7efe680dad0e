"""Statistics on tools, and the REST League's scores.

`compare` and `league` answer one question each. To ask several, `load_results` the runs once.
"""

import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.metrics.comparison.results import Results, load_results
from restmeter.metrics.comparison.scores import league_scores
from restmeter.metrics.comparison.tables import (
    median_table,
    pair_table,
    rank_table,
    warn_of_thin_samples,
)
from restmeter.metrics.session import Session

__all__ = [
    "Results",
    "compare",
    "league",
    "league_scores",
    "load_results",
    "median_table",
    "pair_table",
    "rank_table",
]


def compare(
    session: Session,
    metrics: tuple[str, ...] = (),
    table: str = "pairs",
    keep_failed: bool = False,
    seed: int = 0,
) -> pa.Table:
    """Compare the tools in one `table`: by pairs, by medians, or by ranks across the APIs."""
    if table not in ("pairs", "medians", "ranks"):
        raise RestmeterError(f"--table is {table!r}. Use pairs, medians or ranks.")
    if type(seed) is not int or seed < 0:
        raise RestmeterError(f"--seed is {seed!r}. Write a whole number from 0 up.")
    results = load_results(session, keep_failed)
    metrics = results.choose(metrics)
    warn_of_thin_samples(results)
    if table == "medians":
        return median_table(results, metrics, seed)
    return pair_table(results, metrics) if table == "pairs" else rank_table(results, metrics)


def league(
    session: Session,
    baselines: tuple[str, ...] = (),
    missing: str | None = None,
    keep_failed: bool = False,
) -> pa.Table:
    """Score the session's tools in the REST League's three challenges."""
    return league_scores(load_results(session, keep_failed), baselines, missing)
