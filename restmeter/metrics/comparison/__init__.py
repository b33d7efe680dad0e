"""Statistics on tools, and the REST League's scores.

`compare` and `league` answer one question each. To ask several, `load_results` the runs once.
"""

import pyarrow as pa

from restmeter.errors import RestmeterError, warn
from restmeter.metrics.comparison.fault_counts import (
    BUCKETS,
    CAUSES,
    estimates_caveat,
    median_disagreements,
)
from restmeter.metrics.comparison.results import Results, load_results
from restmeter.metrics.comparison.scores import league_disagreement, league_scores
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
    "warn_of_fault_counts",
    "warn_of_thin_samples",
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
    warn_of_fault_counts(results, metrics)
    if table == "medians":
        return median_table(results, metrics, seed)
    return pair_table(results, metrics) if table == "pairs" else rank_table(results, metrics)


def league(
    session: Session,
    baselines: tuple[str, ...] = (),
    missing: str | None = None,
    keep_failed: bool = False,
    faults: str = "buckets",
) -> pa.Table:
    """Score the session's tools in the REST League's three challenges."""
    results = load_results(session, keep_failed)
    scores = league_scores(results, baselines, missing, faults)
    if disagreement := league_disagreement(results, baselines, missing):
        other = "buckets" if faults == "causes" else "causes"
        warn(
            "%s These scores count %s. For the others: league --faults %s",
            disagreement,
            faults,
            other,
        )
    if (disagreement or faults == "causes") and (caveat := estimates_caveat(results)):
        warn("%s", caveat)
    return scores


def warn_of_fault_counts(results: Results, metrics: tuple[str, ...]) -> None:
    """If faults are compared, say where their two counts disagree, and what is estimated."""
    if not {*CAUSES, *BUCKETS} & set(metrics):
        return
    if disagreements := median_disagreements(results):
        warn(
            "the medians of causes and of buckets order the tools differently. %s "
            "Causes are --metric fault_causes, and buckets --metric unique_faults.",
            " ".join(f"On {api}, {orders}." for api, orders in disagreements.items()),
        )
    if (disagreements or set(CAUSES) & set(metrics)) and (caveat := estimates_caveat(results)):
        warn("%s", caveat)
