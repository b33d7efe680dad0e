"""The REST League's three challenges."""

import logging
from collections.abc import Sequence

import pyarrow as pa

from restmeter.errors import RestmeterError, warn
from restmeter.metrics.comparison.columns import join_names
from restmeter.metrics.comparison.fault_counts import (
    BUCKETS,
    CAUSES,
    FAULT_COUNTS,
    FaultCount,
    contrast_orders,
)
from restmeter.metrics.comparison.results import Results

log = logging.getLogger("restmeter")

_TREATMENTS = {
    "zero": "Each counts as 0",
    "skip": "Each tool is averaged over the APIs that it has",
    "drop-api": "Those APIs are left out for every tool",
}
_CHALLENGES = {
    "fault": "fault detection",
    "efficiency": "efficiency",
    "effectiveness": "effectiveness",
}


def league_scores(
    results: Results,
    baselines: Sequence[str] = (),
    missing: str | None = None,
    faults: str = "buckets",
) -> pa.Table:
    """Each tool's scores in the three challenges, as `queries/select/league.sql` defines them.

    `missing` says what becomes of a tool that has no run on an API, and `faults` whether faults
    are counted as causes or as buckets.
    """
    if faults not in FAULT_COUNTS:
        raise RestmeterError(f"--faults is {faults!r}. Use causes or buckets.")
    if missing is not None and missing not in _TREATMENTS:
        raise RestmeterError(f"--missing is {missing!r}. Use zero, skip or drop-api.")
    for name in baselines:
        if name not in results.tools:
            raise RestmeterError(
                f"--baseline is {name!r}. The tools are: {join_names(results.tools)}."
            )
    if faults == "causes":
        _check_causes(results)
    treatment = missing or "zero"
    if absent := results.missing_pairs():
        message = f"no run counts for {join_names(absent)}. {_TREATMENTS[treatment]}."
        if missing:
            log.info("%s", message)
        else:
            warn("%s To choose, give league or report --missing zero, skip or drop-api.", message)
    if results.skipped:
        warn("%s", _describe_skipped(results, treatment))
    _warn_of_unmeasured(results, treatment, FAULT_COUNTS[faults])
    return score_tools(results, baselines, missing, FAULT_COUNTS[faults])


def _describe_skipped(results: Results, treatment: str) -> str:
    pairs = join_names(f"{tool} on {api}" for api, tool in results.skipped)
    if treatment == "drop-api":
        return f"the experiment skips {pairs}. {_TREATMENTS[treatment]}."
    return (
        f"the experiment skips {pairs}. Such a tool is averaged over its other APIs, which favours "
        "it if they are easier. To leave those APIs out for all, give --missing drop-api."
    )


def score_tools(
    results: Results, baselines: Sequence[str], missing: str | None, count: FaultCount
) -> pa.Table:
    """The scores alone, for options that `league_scores` has checked and warned of."""
    return results.select(
        "league",
        _scored_metrics(count),
        baselines=list(baselines),
        missing=missing or "zero",
        faults=count.total,
        faults_auc=count.area,
    )


def league_disagreement(results: Results, baselines: Sequence[str], missing: str | None) -> str:
    """A sentence, less its capital, on the challenges that causes and buckets rank differently.

    It is empty if they agree, or if some run has only one of the counts.
    """
    if any(row[count.total] is None for row in results.rows for count in (CAUSES, BUCKETS)):
        return ""
    leagues = [score_tools(results, baselines, missing, c).to_pylist() for c in (CAUSES, BUCKETS)]
    differences = []
    for challenge, name in _CHALLENGES.items():
        rank = f"{challenge}_rank"
        places = ({row["tool"]: row[rank] for row in rows if row[rank]} for rows in leagues)
        if orders := contrast_orders(*places):
            differences.append(f"In {name}, {orders}.")
    if not differences:
        return ""
    return " ".join(["causes and buckets rank the tools differently.", *differences])


def _scored_metrics(count: FaultCount) -> tuple[str, ...]:
    totals = count.total, "operations_covered", "branch_coverage"
    return (*totals, count.area, "operations_auc", "branch_auc")


def _check_causes(results: Results) -> None:
    """Refuse runs whose causes are unknown, and explain a missing area."""
    is_restgym = any(row["definitions"] == "restgym" for row in results.rows)
    unknown = [row[CAUSES.total] is None for row in results.rows]
    if all(unknown) or (is_restgym and any(unknown)):
        if file := results.rows[unknown.index(True)].get("file"):
            raise RestmeterError(
                f"--faults is causes, but {file} lacks values of fault_causes. Give the logs, "
                "write the file anew with `restmeter metrics SOURCE -o runs.csv`, "
                "or use --faults buckets."
            )
        advice = (
            "RESTgym's definitions have none at a request budget. Use --definitions default"
            if is_restgym
            else "Ingest the runs again"
        )
        raise RestmeterError(
            f"--faults is causes, but the count of causes is unknown. {advice}, "
            "or give --faults buckets."
        )
    if is_restgym and all(row[CAUSES.area] is None for row in results.rows):
        warn(
            "RESTgym's definitions have no curve of causes, so there is no efficiency score. "
            "For one, use --definitions default or --faults buckets."
        )


def _warn_of_unmeasured(results: Results, treatment: str, count: FaultCount) -> None:
    ran = {(row["api"], row["tool"]) for row in results.rows}
    gaps: dict[str, list[str]] = {}
    for metric in _scored_metrics(count):
        measured = {(r["api"], r["tool"]) for r in results.rows if r[metric] is not None}
        if measured and ran - measured:
            names = join_names(f"{tool} on {api}" for api, tool in sorted(ran - measured))
            gaps.setdefault(names, []).append(metric)
    for names, metrics in gaps.items():
        warn(
            "no value of %s for %s. Those averages leave out the API for %s.",
            *(join_names(metrics), names, "that tool" if treatment == "skip" else "every tool"),
        )
