"""Who is ahead on each API, and whether that lead is significant."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from restmeter.metrics.comparison import power, statistics
from restmeter.metrics.comparison.columns import Row


class Lead(NamedTuple):
    """The top of the order of medians, for one API and metric."""

    api: str
    metric: str
    leaders: list[str]  # several if they tie
    median: float
    runners_up: list[str]  # none if all tools tie
    next_median: float | None
    p_adjusted: float | None  # a sole leader's highest against any other tool
    significant: bool  # whether its runs are significantly above those of every other tool
    has_enough_runs: bool  # whether any values at all could have made a pair significant


def find_leads(pairs: Iterable[Row]) -> list[Lead]:
    """From the rows of `pair_table`, a lead wherever at least two tools have values."""
    tested = (row for row in pairs if row["p_adjusted"] is not None)
    families = groupby(tested, lambda row: (row["api"], row["metric"]))
    return [_lead(api, metric, list(family)) for (api, metric), family in families]


def is_significant(pair: Row) -> bool:
    return pair["p_adjusted"] is not None and bool(pair["p_adjusted"] < statistics.ALPHA)


def _lead(api: str, metric: str, pairs: list[Row]) -> Lead:
    medians = {row[f"tool_{side}"]: row[f"median_{side}"] for row in pairs for side in "ab"}
    best, following, *_ = [*sorted(set(medians.values()), reverse=True), None]
    leaders, runners_up = (
        sorted(tool for tool in medians if medians[tool] == value) for value in (best, following)
    )
    own = [row for row in pairs if leaders in ([row["tool_a"]], [row["tool_b"]])]
    wins = [
        is_significant(row) and (row["a12"] > 0.5) == (leaders == [row["tool_a"]]) for row in own
    ]
    runs = {row[f"tool_{side}"]: row[f"runs_{side}"] for row in pairs for side in "ab"}
    return Lead(
        api,
        metric,
        leaders,
        medians[leaders[0]],
        runners_up,
        following,
        p_adjusted=max((row["p_adjusted"] for row in own), default=None),
        significant=bool(wins) and all(wins),
        has_enough_runs=power.can_differ(list(runs.values())),
    )
