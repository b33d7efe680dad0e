"""Whether there are enough runs, and enough APIs, for any difference at all to be significant."""

import math
from collections.abc import Sequence
from itertools import combinations, count

from restmeter.metrics.comparison.statistics import ALPHA, MOST_EXACT, friedman, least_p_value
from restmeter.output.text import count_with_noun


def too_few_runs(runs_per_tool: Sequence[int]) -> str | None:
    """Two sentences on why no pair of one API's tools can differ significantly, and what it takes.

    It is None if some values would make a pair differ, or if under two tools have runs.
    """
    runs = [each for each in runs_per_tool if each]
    if len(runs) < 2 or can_differ(runs):
        return None
    needed = next(each for each in count(2) if can_differ([each] * len(runs)))
    span = f"{min(runs)} to " * (min(runs) < max(runs)) + count_with_noun(max(runs), "run")
    pairs = math.comb(len(runs), 2)
    correction = f", after Holm's correction over {pairs} pairs" * (pairs > 1)
    return (
        f"With {span} of each of {len(runs)} tools, no difference can be significant at {ALPHA} "
        f"(exact two-sided Mann-Whitney test{correction}). "
        f"That takes at least {needed} repetitions."
    )


def too_few_apis(tools: int, apis: int) -> str | None:
    """The same for Friedman's test, whose p-value is lowest when all APIs give one order."""
    needed = next(n for n in count(1) if friedman([[r + 1] * n for r in range(tools)]) < ALPHA)
    if apis >= needed:
        return None
    return (
        f"With {tools} tools on {count_with_noun(apis, 'API')}, Friedman's test cannot be "
        f"significant at {ALPHA}. That takes at least {needed} APIs."
    )


def can_differ(runs_per_tool: Sequence[int]) -> bool:
    """Whether any values could make a pair of samples of these sizes significant.

    Holm's correction multiplies the lowest p-value by the number of pairs. Beyond the exact test,
    even one run against many that tie is significant.
    """
    pairs = list(combinations(runs_per_tool, 2))
    return any(a + b > MOST_EXACT or least_p_value(a, b) * len(pairs) < ALPHA for a, b in pairs)
