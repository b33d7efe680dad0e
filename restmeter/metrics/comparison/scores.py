"""The REST League's three challenges."""

import logging
from collections.abc import Sequence

import pyarrow as pa

from restmeter.errors import RestmeterError, warn
from restmeter.metrics.comparison.columns import join_names
from restmeter.metrics.comparison.results import Results

log = logging.getLogger("restmeter")

_TREATMENTS = {
    "zero": "Each counts as 0",
    "skip": "Each tool is averaged over the APIs that it has",
    "drop-api": "Those APIs are left out for every tool",
}
_METRICS = (
    *("unique_faults", "operations_covered", "branch_coverage"),
    *("faults_auc", "operations_auc", "branch_auc"),
)


def league_scores(
    results: Results, baselines: Sequence[str] = (), missing: str | None = None
) -> pa.Table:
    """Each tool's scores in the three challenges, as `queries/select/league.sql` defines them.

    `missing` says what becomes of a tool that has no run on an API.
    """
    if missing is not None and missing not in _TREATMENTS:
        raise RestmeterError(f"--missing is {missing!r}. Use zero, skip or drop-api.")
    for name in baselines:
        if name not in results.tools:
            raise RestmeterError(
                f"--baseline is {name!r}. The tools are: {join_names(results.tools)}."
            )
    treatment = missing or "zero"
    if absent := results.missing_pairs():
        message = f"no run counts for {join_names(absent)}. {_TREATMENTS[treatment]}."
        if missing:
            log.info("%s", message)
        else:
            warn("%s To choose, give league or report --missing zero, skip or drop-api.", message)
    _warn_of_unmeasured(results, treatment)
    return results.select("league", _METRICS, baselines=list(baselines), missing=treatment)


def _warn_of_unmeasured(results: Results, treatment: str) -> None:
    ran = {(row["api"], row["tool"]) for row in results.rows}
    gaps: dict[str, list[str]] = {}
    for metric in _METRICS:
        measured = {(r["api"], r["tool"]) for r in results.rows if r[metric] is not None}
        if measured and ran - measured:
            names = join_names(f"{tool} on {api}" for api, tool in sorted(ran - measured))
            gaps.setdefault(names, []).append(metric)
    for names, metrics in gaps.items():
        warn(
            "no value of %s for %s. Those averages leave out the API for %s.",
            *(join_names(metrics), names, "that tool" if treatment == "skip" else "every tool"),
        )
