import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from builders import Request, restmeter, rows, snapshot, write_run
from experiments import WALKER, write_experiment

from restmeter import Study
from restmeter.experiment import loading, plan
from restmeter.experiment.definition import Api, Experiment, Tool
from restmeter.experiment.ledger import Ledger
from restmeter.experiment.locks import sole_runner

GRID = Experiment(
    Path(), tuple(map(Api, "abc")), tuple(map(Tool, "xyz")), Path(), 60, repetitions=3
)
TRAFFIC = [Request(n / 10, "GET /pets", 200) for n in range(10)]


def order(experiment, done=()):
    return [run.pair for run in plan.still_to_do(experiment, dict(done))]


def restgym_run(root, name, requests=TRAFFIC, markers=("started", "completed")):
    folder = write_run(root, requests, name=name, spec=None)
    for marker in markers:
        (folder / f"{marker}.txt").write_text("")
    return folder


def test_the_seed_alone_decides_the_order():
    assert order(GRID) == order(replace(GRID, apis=GRID.apis[::-1]))
    assert order(GRID) != order(replace(GRID, seed=1))


def test_each_repetition_holds_every_pair_in_an_order_of_its_own():
    first, second = order(GRID)[:9], order(GRID)[9:18]
    assert first != second
    assert sorted(first) == sorted(second) == [(a, t) for a in "abc" for t in "xyz"]


def test_a_resumed_plan_is_the_rest_of_the_first():
    whole = order(GRID)
    assert order(GRID, {pair: whole[:13].count(pair) for pair in whole}) == whole[13:]


def test_skipped_pairs_and_surplus_runs_leave_nothing_to_do():
    left = order(replace(GRID, skip=frozenset({("a", "x")})), {("b", "y"): 7})
    assert len(left) == 21
    assert not {("a", "x"), ("b", "y")} & set(left)


@pytest.mark.parametrize(
    ("size", "parallel", "minutes"),
    [
        pytest.param(plan.MachineSize(1, 1), None, 27, id="too small for one run"),
        pytest.param(plan.MachineSize(10, 100), None, 7, id="8 CPUs hold 4 runs"),
        pytest.param(plan.MachineSize(100, 5), None, 14, id="4 GB hold 2 runs"),
        pytest.param(plan.MachineSize(100, 100), 3, 9, id="at most 3"),
    ],
)
def test_duration(size, parallel, minutes):
    experiment = replace(GRID, parallel=parallel)
    runs = plan.still_to_do(experiment, {})
    assert plan.duration_s(experiment, runs, [(size, [])], 60) == minutes * 60


def test_a_dry_run_counts_only_sound_runs_and_writes_nothing(tmp_path):
    path = write_experiment(tmp_path, {"a": WALKER, "b": WALKER}, top="repetitions = 2")
    restgym_run(tmp_path, "pets/a/sound")
    restgym_run(tmp_path, "pets/a/surplus")
    restgym_run(tmp_path, "pets/b/killed", markers=["started"])
    restgym_run(tmp_path, "pets/b/empty", [], ["started", "completed", "verified"])
    (restgym_run(tmp_path, "pets/b/damaged") / "results.db").write_text("not a database" * 99)
    before = snapshot(tmp_path)
    assert rows("run", path, "--dry-run") == [{"api": "pets", "tool": "b"}] * 2
    result = restmeter("run", path, "--dry-run", "--tool=a", "--repetitions=3", "--budget=90m")
    assert "1 of 3" in result.stderr
    assert "they take 1h 30m" in result.stderr
    assert "had another budget" in result.stderr
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("write", [True, False])
def test_a_log_is_read_once(tmp_path, write):
    experiment = loading.load(write_experiment(tmp_path))
    log = restgym_run(tmp_path, "pets/walker/1") / "results.db"
    assert Ledger(experiment, write=True).done() == {("pets", "walker"): 1}
    was = log.stat()
    log.write_bytes(b"x" * was.st_size)
    os.utime(log, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert Ledger(experiment, write=write).done() == {("pets", "walker"): 1}
    log.touch()
    assert not Ledger(experiment, write=write).done()


def test_a_deleted_run_leaves_the_report(tmp_path):
    path = write_experiment(tmp_path)
    restgym_run(tmp_path, "pets/walker/kept")
    deleted = restgym_run(tmp_path, "pets/walker/deleted")
    assert restmeter("run", path).exit_code == 0
    shutil.rmtree(deleted)
    assert "made anew" in restmeter("run", path).stderr
    with Study(tmp_path / "results/study.duckdb") as study:
        assert study.metrics().select("run", "operations_total").rows() == [("kept", 4)]


def test_a_second_runner_touches_nothing(tmp_path):
    path = write_experiment(tmp_path)
    with sole_runner(tmp_path / "results"):
        before = snapshot(tmp_path)
        result = restmeter("run", path)
        assert snapshot(tmp_path) == before
    assert result.exit_code == 2
    assert "another `restmeter run` (process " in result.stderr


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--repetitions=0", "above 0"),
        ("--budget=60", "with a unit"),
        ("--api=cats", "The experiment has: pets"),
        ("--format=json", "--dry-run"),
        ("--scheduler=nowhere", "tcp://HOST:8786"),
    ],
)
def test_bad_options(tmp_path, option, message):
    result = restmeter("run", write_experiment(tmp_path), option)
    assert result.exit_code == 2
    assert message in result.stderr


def test_only_real_runs_need_an_engine(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    path = tmp_path / "experiment.toml"
    path.write_text('budget = "1m"\napis.pets.image = "pets"\ntools.fuzzer.image = "fuzzer"')
    assert rows("run", path, "--dry-run") == [{"api": "pets", "tool": "fuzzer"}]
    result = restmeter("run", path)
    assert result.exit_code == 2
    assert "DOCKER_HOST" in result.stderr
    assert not list(tmp_path.glob("results/pets"))
