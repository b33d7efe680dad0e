"""Worked examples from SciPy's manual, and answers found by listing every case."""

import math
import random
from itertools import combinations

import pytest
from scipy import stats

from restmeter.metrics.comparison import distributions, statistics

MALES, FEMALES = [19, 22, 16, 29, 24], [20, 11, 17, 12]


def test_the_example_in_scipys_page_on_mannwhitneyu(monkeypatch):
    assert statistics.a12(MALES, FEMALES) == pytest.approx(17 / 20)
    assert statistics.mann_whitney(MALES, FEMALES) == pytest.approx(0.1111111111111111)
    monkeypatch.setattr(statistics, "MOST_EXACT", 8)
    assert statistics.mann_whitney(MALES, FEMALES) == pytest.approx(0.11134688653314041)


@pytest.mark.parametrize("seed", range(20))
def test_tied_samples_against_every_split(seed):
    rng = random.Random(seed)
    a, b = ([rng.randrange(4) for _ in range(rng.randint(1, 5))] for _ in "ab")

    def lead(chosen):
        rest = [y for i, y in enumerate(a + b) if i not in chosen]
        return sum(((a + b)[i] > y) - ((a + b)[i] < y) for i in chosen for y in rest)

    leads = [lead(chosen) for chosen in combinations(range(len(a + b)), len(a))]
    extreme = sum(abs(other) >= abs(leads[0]) for other in leads)
    assert statistics.mann_whitney(a, b) == pytest.approx(extreme / len(leads))
    assert statistics.a12(a, b) == pytest.approx(0.5 + leads[0] / (2 * len(a) * len(b)))


def test_constant_samples():
    assert statistics.mann_whitney([3] * 40, [3] * 40) == 1
    assert statistics.mann_whitney([3] * 25, [4] * 25) * math.comb(50, 25) == pytest.approx(2)
    assert statistics.median_interval([3, 3], 0) == (3, 3)
    assert statistics.friedman([[1.5, 1.5], [1.5, 1.5]]) == 1


def test_holm_never_falls_and_stops_at_one():
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert statistics.holm([0.6, 0.7]) == [1, 1]


def test_the_bootstrap_against_the_binomial():
    # A resampled median of 1..9 is at most 1 with chance 0.001, and at most 2 with chance 0.030.
    assert statistics.median_interval(range(1, 10), 0) == (2, 8)


def test_the_pulse_rates_in_scipys_friedman_tutorial():
    pulses = [
        [72, 96, 88, 92, 74, 76, 82],
        [120, 120, 132, 120, 101, 96, 112],
        [76, 95, 104, 96, 84, 72, 76],
    ]
    # The rank sums are 10, 21 and 11, so the statistic is 74/7.
    assert statistics.friedman(stats.rankdata(pulses, axis=0)) == pytest.approx(math.exp(-37 / 7))
    pulses[2][:2] = pulses[0][:2]
    with_ties = stats.friedmanchisquare(*pulses).pvalue
    assert statistics.friedman(stats.rankdata(pulses, axis=0)) == pytest.approx(with_ties)


def test_critical_differences():
    assert statistics.critical_difference(2, 1) == pytest.approx(1.960, abs=1e-3)
    assert statistics.critical_difference(4, 14) == pytest.approx(1.25, abs=5e-3)


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 9, 30, 201])
def test_the_chi_squared_tail_is_scipys(degrees):
    for x in (0, 1e-9, 0.3, 1, 3.84, 17, 200, 900):
        expected = stats.chi2.sf(x, degrees)
        assert distributions.chi_squared_tail(x, degrees) == pytest.approx(expected, 1e-12, 0)


@pytest.mark.parametrize("tools", [2, 3, 6, 20, 100])
def test_the_quantile_of_the_range_is_scipys(tools):
    expected = stats.studentized_range.ppf(0.95, tools, float("inf"))
    assert distributions.normal_range_quantile(0.95, tools) == pytest.approx(expected, 1e-10)


@pytest.mark.parametrize("seed", range(8))
def test_the_u_test_of_many_runs_is_scipys(seed):
    rng = random.Random(seed)
    values = rng.choice([2, 5, 1000])
    a = [rng.randrange(values) for _ in range(rng.randrange(1, 60))]
    b = [rng.randrange(values) + seed % 3 for _ in range(50)]
    for one, other in ((a, b), (b, a), (b, b)):
        expected = stats.mannwhitneyu(one, other, method="asymptotic").pvalue
        assert statistics.mann_whitney(one, other) == pytest.approx(expected, 1e-12, 0)
