"""The three tables of `compare`. Where a number cannot be had, `note` says why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, groupby

import pyarrow as pa

from restmeter.errors import warn
from restmeter.metrics.comparison import power, statistics
from restmeter.metrics.comparison.columns import Row, join_names
from restmeter.metrics.comparison.results import Results

_ENOUGH_RUNS = 10
_TEXT, _COUNT, _REAL = pa.string(), pa.int64(), pa.float64()


def _schema(*groups: tuple[str, pa.DataType]) -> pa.Schema:
    return pa.schema((n, kind) for names, kind in (*groups, ("note", _TEXT)) for n in names.split())


_PAIRS = _schema(
    ("api metric tool_a tool_b", _TEXT),
    ("runs_a runs_b", _COUNT),
    ("median_a median_b a12 p_value p_adjusted", _REAL),
)
_MEDIANS = _schema(("api metric tool", _TEXT), ("runs", _COUNT), ("median ci_low ci_high", _REAL))
_RANKS = _schema(
    ("metric tool", _TEXT),
    ("apis", _COUNT),
    ("average_rank normalised_score friedman_p critical_difference", _REAL),
    ("better_than", pa.list_(_TEXT)),
)


def warn_of_thin_samples(results: Results) -> None:
    """Warn of too few repetitions, of tools that lack an API, and of a single tool."""
    counts = Counter((row["api"], row["tool"]) for row in results.rows)
    hopeless: dict[str, list[str]] = {}
    for api in results.apis:
        if reason := power.too_few_runs([counts[api, tool] for tool in results.tools]):
            hopeless.setdefault(reason, []).append(api)
    for reason, apis in hopeless.items():
        warn("too few repetitions on %s. %s", join_names(apis), reason)
    said = {api for apis in hopeless.values() for api in apis}
    others = [count for (api, _), count in counts.items() if api not in said]
    if few := sorted(count for count in others if count < _ENOUGH_RUNS):
        warn(
            "too few repetitions: %d of %d %spairs of tool and API have under %d runs (the fewest "
            "is %d), so real differences may not show.",
            *(len(few), len(others), "other " * bool(said), _ENOUGH_RUNS, few[0]),
        )
    if absent := results.missing_pairs():
        warn("no run counts for %s.", join_names(absent))
    if len(results.tools) == 1:
        warn("%s is the only tool, so there are no pairs.", results.tools[0])


def pair_table(results: Results, metrics: Sequence[str] = ()) -> pa.Table:
    """One row per API, metric and pair of tools, with the effect size and the p-value.

    Holm's correction takes the pairs of one API and metric as a family.
    """
    rows = []
    for family in _sample_families(results, metrics):
        found = [_compare_pair(a, b) for a, b in combinations(family, 2)]
        tested = [row for row in found if "p_value" in row]
        for row, p in zip(tested, statistics.holm([r["p_value"] for r in tested]), strict=True):
            row["p_adjusted"] = p
        rows += found
    return pa.Table.from_pylist(rows, _PAIRS)


def median_table(results: Results, metrics: Sequence[str] = (), seed: int = 0) -> pa.Table:
    """One row per API, metric and tool, with the median and its confidence interval."""
    rows = [row for family in _sample_families(results, metrics) for row in family]
    for row in rows:
        if row["runs"] > 1:
            row["ci_low"], row["ci_high"] = statistics.median_interval(row["sample"], seed)
        elif row["runs"]:
            row["note"] = "one run"
    return pa.Table.from_pylist(rows, _MEDIANS)


def rank_table(results: Results, metrics: Sequence[str] = ()) -> pa.Table:
    """One row per metric and tool, with its average rank across the APIs and whom it beats."""
    metrics = results.choose(metrics)
    found = results.select("compare_ranks", metrics).to_pylist()
    rows: list[Row] = []
    unranked: dict[str, list[str]] = {}
    for metric in metrics:
        tools = [row for row in found if row["metric"] == metric]
        if left := [api for api in results.apis if not tools or api not in tools[0]["ranked_on"]]:
            unranked.setdefault(join_names(left), []).append(metric)
        rows += _with_rank_tests(tools) or [
            {"metric": metric, "tool": tool, "apis": 0, "note": "no API has every tool"}
            for tool in results.tools
        ]
    for apis, names in unranked.items():
        warn("the ranks for %s leave out %s, where a tool has no value.", join_names(names), apis)
    for apis_ranked in sorted({row["apis"] for row in rows if "friedman_p" in row}):
        if reason := power.too_few_apis(len(results.tools), apis_ranked):
            warn("too few APIs for the ranks. %s", reason)
    return pa.Table.from_pylist(rows, _RANKS)


def _sample_families(results: Results, metrics: Sequence[str]) -> Iterator[list[Row]]:
    """The tools' samples, for one API and metric at a time."""
    metrics = results.choose(metrics)
    rows = results.select("compare_samples", metrics, apis=results.apis, wanted=list(metrics))
    for _, family in groupby(rows.to_pylist(), lambda row: (row["api"], row["metric"])):
        yield list(family)


def _compare_pair(a: Row, b: Row) -> Row:
    row = {"api": a["api"], "metric": a["metric"]}
    for key in ("tool", "runs", "median"):
        row |= {f"{key}_a": a[key], f"{key}_b": b[key]}
    if note := a["note"] or b["note"]:
        return row | {"note": note}
    samples = a["sample"], b["sample"]
    return row | {"a12": statistics.a12(*samples), "p_value": statistics.mann_whitney(*samples)}


def _with_rank_tests(tools: list[Row]) -> list[Row]:
    """One metric's rows, with Friedman's test and the tools that each is clearly ahead of."""
    if len(tools) < 2 or tools[0]["apis"] < 2:
        return [row | {"note": "one tool" if len(tools) < 2 else "one API"} for row in tools]
    p = statistics.friedman([row["ranks"] for row in tools])
    gap = statistics.critical_difference(len(tools), tools[0]["apis"])
    for row in tools:
        behind = [t["tool"] for t in tools if t["average_rank"] - row["average_rank"] >= gap]
        row.update(
            friedman_p=p,
            critical_difference=gap,
            better_than=behind if p < statistics.ALPHA else [],
        )
    return tools
