from dataclasses import replace

import pytest
from attempts import API, attempt_of, tool

from restmeter.experiment.definition import INTERRUPTED
from restmeter.experiment.markers import Markers
from restmeter.experiment.seeds import next_seed


def first_seeds(experiment, api="shop", tool="fuzz"):
    seeds = []
    for _ in range(5):
        seeds.append(next_seed(experiment, api, tool, seeds))
    return seeds


def test_seeds_follow_from_the_experiments_and_no_two_runs_share_one(tmp_path):
    experiment = attempt_of(tmp_path, API, tool("")).experiment
    seeds = first_seeds(experiment)
    assert seeds == first_seeds(replace(experiment, results=tmp_path / "elsewhere"))
    seeds += first_seeds(replace(experiment, seed=1))
    seeds += first_seeds(experiment, api="other") + first_seeds(experiment, tool="other")
    assert len(set(seeds)) == 20
    assert all(0 <= seed < 2**31 for seed in seeds)


@pytest.mark.parametrize(
    ("endings", "is_spent"),
    [
        pytest.param([None], True, id="completed"),
        pytest.param(["the API ended"], True, id="failed"),
        pytest.param([INTERRUPTED], False, id="stopped"),
        pytest.param([], False, id="killed"),
    ],
)
def test_a_run_that_was_stopped_gives_its_seed_back(tmp_path, endings, is_spent):
    attempt = attempt_of(tmp_path, API, tool(""))
    seeds = first_seeds(attempt.experiment)
    markers = Markers(replace(attempt, seed=seeds[0]))
    markers.start()
    for cause in endings:
        markers.finish(cause)
    assert next_seed(attempt.experiment, "shop", "fuzz", []) == seeds[is_spent]
