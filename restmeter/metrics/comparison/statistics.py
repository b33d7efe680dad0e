"""The statistics, on plain numbers."""

import math
from collections.abc import Sequence

import numpy as np

from restmeter.metrics.comparison.distributions import (
    chi_squared_tail,
    normal_range_quantile,
    normal_tail,
)

ALPHA = 0.05
MOST_EXACT = 50  # runs in both samples together
RESAMPLES = 9999

Sample = Sequence[float]


def a12(a: Sample, b: Sample) -> float:
    """The effect size: the chance that a run of `a` is above one of `b`, with ties counting half.

    See Vargha and Delaney (2000), "A critique and improvement of the CL common language effect size
    statistics of McGraw and Wong", Journal of Educational and Behavioral Statistics 25(2).
    """
    return float((np.sign(np.subtract.outer(a, b)).mean() + 1) / 2)


def mann_whitney(a: Sample, b: Sample) -> float:
    """The two-sided p-value of the U test, for whether one sample tends to lie above the other.

    It is exact up to MOST_EXACT runs. scipy's exact method ignores ties, and counts tie all the
    time. See Mann and Whitney (1947), "On a test of whether one of two random variables is
    stochastically larger than the other", Annals of Mathematical Statistics 18.
    """
    if len({*a, *b}) == 1:
        return 1.0
    size = len(a) + len(b)
    _, places, ties = np.unique([*a, *b], return_inverse=True, return_counts=True)
    ranks = (2 * ties.cumsum() - ties + 1)[places]  # doubled, so that mid-ranks are whole
    if size > MOST_EXACT:  # by the normal distribution, corrected for ties and for continuity
        excess = abs(ranks[: len(a)].sum() - len(a) * (size + 1)) / 2
        tied = (ties.astype(float) ** 3 - ties).sum() / (size * (size - 1))
        deviation = math.sqrt(len(a) * len(b) / 12 * (size + 1 - tied))
        return min(1.0, 2 * normal_tail((excess - 0.5) / deviation))
    # ways[k, s] is how many choices of k runs have the rank sum s.
    ways = np.zeros((len(a) + 1, ranks.sum() + 1), dtype=np.int64)
    ways[0, 0] = 1
    for rank in ranks:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    distance = abs(np.arange(ways.shape[1]) - len(a) * (size + 1))
    return float(ways[-1, distance >= distance[ranks[: len(a)].sum()]].sum() / ways[-1].sum())


def least_p_value(runs_a: int, runs_b: int) -> float:
    """The lowest p-value that the exact `mann_whitney` can give for samples of these sizes.

    Where the sizes differ, ties can leave an outcome without its equal at the other end.
    """
    return (2 if runs_a == runs_b else 1) / math.comb(runs_a + runs_b, runs_a)


def holm(p_values: Sample) -> list[float]:
    """Adjust a family of p-values for multiple testing.

    The order is kept. See Holm (1979), "A simple sequentially rejective multiple test
    procedure", Scandinavian Journal of Statistics 6.
    """
    adjusted, highest = [1.0] * len(p_values), 0.0
    for place, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = min(
            1.0, max(highest, (len(p_values) - place) * p_values[index])
        )
    return adjusted


def median_interval(sample: Sample, seed: int) -> tuple[float, float]:
    """A 95% confidence interval for the median, by the percentile bootstrap.

    It starts afresh from the seed, so that no other row can change it. See Efron and Tibshirani
    (1993), "An Introduction to the Bootstrap".
    """
    draws = np.random.default_rng(seed).choice(sorted(sample), (RESAMPLES, len(sample)))
    low, high = np.quantile(np.median(draws, axis=1), [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def friedman(ranks: Sequence[Sample]) -> float:
    """The p-value of Friedman's test for whether tools differ, from each one's rank on each API.

    Unlike scipy's, it takes two tools. See Demšar (2006), "Statistical comparisons of classifiers
    over multiple data sets", Journal of Machine Learning Research 7.
    """
    centred = np.array(ranks) - (len(ranks) + 1) / 2
    if not centred.any():
        return 1.0
    statistic = (len(ranks) - 1) * (centred.sum(axis=1) ** 2).sum() / (centred**2).sum()
    return chi_squared_tail(float(statistic), len(ranks) - 1)


def critical_difference(tools: int, apis: int) -> float:
    """How far apart two average ranks must be for Nemenyi's test.

    See Demšar (2006), as for `friedman`.
    """
    q = normal_range_quantile(1 - ALPHA, tools) / math.sqrt(2)
    return float(q * math.sqrt(tools * (tools + 1) / (6 * apis)))
