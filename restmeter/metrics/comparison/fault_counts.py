"""The two ways to count faults, and what to say when they disagree or rest on estimates."""

from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from restmeter.metrics.cause_evidence import describe_share
from restmeter.metrics.comparison.columns import join_names
from restmeter.metrics.comparison.results import Results

Places = Mapping[str, int]  # each tool's place, from 1


class FaultCount(NamedTuple):
    """The metrics that stand for faults in the league."""

    total: str
    area: str


CAUSES = FaultCount("fault_causes", "fault_causes_auc")
BUCKETS = FaultCount("unique_faults", "faults_auc")
FAULT_COUNTS = {"causes": CAUSES, "buckets": BUCKETS}


def has_causes(results: Results) -> bool:
    """Whether every run's causes are known, with their area wherever the buckets have one."""
    return all(
        row[CAUSES.total] is not None
        and (row[CAUSES.area] is not None or row[BUCKETS.area] is None)
        for row in results.rows
    )


def contrast_orders(by_causes: Places, by_buckets: Places) -> str:
    """Both orders in words. Empty if they agree, or do not cover the same tools."""
    if by_causes == by_buckets or by_causes.keys() != by_buckets.keys():
        return ""
    return f"{_describe_order(by_causes)} by causes, but {_describe_order(by_buckets)} by buckets"


def median_disagreements(results: Results) -> dict[str, str]:
    """For each API whose tools the two counts' medians order differently, both orders."""
    places: dict[tuple[str, str], dict[str, int]] = {}
    for row in results.select("compare_orders", (CAUSES.total, BUCKETS.total)).to_pylist():
        places.setdefault((row["api"], row["metric"]), {})[row["tool"]] = row["place"]
    found = {
        api: contrast_orders(*(places.get((api, count.total), {}) for count in (CAUSES, BUCKETS)))
        for api in results.apis
    }
    return {api: orders for api, orders in found.items() if orders}


def estimates_caveat(results: Results) -> str:
    """A sentence, less its capital, on each tool's share of estimated causes. Empty if none."""
    rows = results.select("compare_estimates", (CAUSES.total, "estimated_causes")).to_pylist()
    if not rows:
        return ""
    shares = (
        f"{describe_share(r['estimated'], r['causes'], 'cause')} for {r['tool']}" for r in rows
    )
    return (
        "some counts of causes rest on estimates, for want of a trace. "
        f"Summed over the runs, these are {join_names(shares)}."
    )


def _describe_order(places: Places) -> str:
    """As in `a > b = c`."""
    ordered = sorted(places, key=lambda tool: (places[tool], tool))
    return " > ".join(" = ".join(level) for _, level in groupby(ordered, places.__getitem__))
