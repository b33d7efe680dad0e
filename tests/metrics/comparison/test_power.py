"""When there are too few runs, or too few APIs, for any difference to be significant."""

from itertools import combinations, combinations_with_replacement, product

import pytest
from builders import restmeter

from restmeter.metrics.comparison.power import too_few_apis, too_few_runs
from restmeter.metrics.comparison.statistics import holm, mann_whitney


def lowest_p_value(a, b):
    """Over all samples of these sizes with up to three distinct values, and those with no ties."""
    tied = product(*(combinations_with_replacement(range(3), size) for size in (a, b)))
    runs = set(range(a + b))
    untied = ((own, [*runs - {*own}]) for own in combinations(runs, a))
    return min(mann_whitney(*samples) for samples in (*tied, *untied))


@pytest.mark.parametrize(("a", "b"), [*combinations_with_replacement(range(1, 5), 2), (2, 5)])
def test_two_tools_against_every_outcome_of_the_real_test(a, b):
    assert (too_few_runs([a, b]) is None) == (lowest_p_value(a, b) < 0.05)


@pytest.mark.parametrize("tools", [2, 3, 4, 6])
def test_tools_that_are_wholly_apart_differ_as_soon_as_any_can(tools):
    sizes = [[n] * tools for n in range(1, 8)] + [[n, 2] + [4] * (tools - 2) for n in range(1, 20)]
    for runs in [*sizes, [1] * (tools - 1) + [49], [1] * (tools - 1) + [50]]:
        samples = [[tool] * size for tool, size in enumerate(runs)]
        lowest = min(holm([mann_whitney(a, b) for a, b in combinations(samples, 2)]))
        assert (too_few_runs(runs) is None) == (lowest < 0.05), runs


@pytest.mark.parametrize(("tools", "needed"), [(2, 4), (3, 5), (4, 5), (5, 6), (7, 6), (8, 7)])
def test_the_repetitions_that_it_takes(tools, needed):
    """With 4 tools there are 6 pairs, and 6 * 2/252 is 0.048."""
    assert too_few_runs([needed - 1] * tools).endswith(f"at least {needed} repetitions.")
    assert too_few_runs([needed] * tools) is None


def test_the_wording():
    assert too_few_runs([2, 3, 0, 3]) == (
        "With 2 to 3 runs of each of 3 tools, no difference can be significant at 0.05 (exact "
        "two-sided Mann-Whitney test, after Holm's correction over 3 pairs). That takes at least "
        "5 repetitions."
    )
    assert too_few_runs([1, 1]).startswith("With 1 run of each of 2 tools")
    assert [too_few_runs(runs) for runs in ([], [1], [1, 0])] == [None] * 3


@pytest.mark.parametrize(("tools", "needed"), [(2, 4), (3, 3), (8, 3), (9, 2)])
def test_the_apis_that_friedmans_test_takes(tools, needed):
    """Its statistic is at most APIs * (tools - 1). The bounds are 3.84, 5.99, 14.07 and 15.51."""
    assert too_few_apis(tools, needed - 1).endswith(f"at least {needed} APIs.")
    assert too_few_apis(tools, needed) is None


def test_compare_says_each_thing_once(tmp_path):
    sizes = {"p": 3, "q": 3, "r": 4}
    lines = [f"{api},{t},{n},{n}" for api in sizes for t in "ab" for n in range(sizes[api])]
    (path := tmp_path / "runs.csv").write_text("\n".join(["api,tool,run,requests", *lines]))
    said = restmeter("compare", path, "--table", "ranks").stderr
    assert "too few repetitions on p, q. With 3 runs of each of 2 tools, no difference" in said
    assert "2 of 2 other pairs of tool and API have under 10 runs (the fewest is 4)" in said
    assert said.count("With 2 tools on 3 APIs, Friedman's test cannot be significant") == 1
    assert restmeter("compare", path, "--api", "p").stderr.count("too few") == 1
