import os
import subprocess
import sys

import pytest
from builders import restmeter, write_run

from restmeter import RestmeterError, Study

# Workers find this on their PYTHONPATH. It kills the one that spools the third run, tool0/4.
KILLER = """
import os, sys

def die(event, args):
    if event == "open" and os.path.basename(str(args[0])) == "2" and "w" in str(args[1]):
        if os.environ["DIES"] == "always" or not os.path.exists(os.environ["DIES"]):
            if os.environ["DIES"] != "always":
                os.mkdir(os.environ["DIES"])
            os.kill(os.getpid(), 9)

sys.addaudithook(die)
"""


@pytest.fixture
def killer(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(KILLER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return lambda when: monkeypatch.setenv("DIES", str(when))


@pytest.mark.slow
def test_a_dead_worker_costs_a_retry(tree, tmp_path, killer, views_of, local_views, caplog):
    killer(tmp_path / "died")
    study = Study.ingest(tree / "results", db=tmp_path / "s.duckdb", jobs=2)
    assert "pets/tool0/4: a worker died" in caplog.text
    assert views_of(study, tree) == local_views


@pytest.mark.slow
def test_a_run_that_always_kills_its_worker_is_the_only_loss(tree, killer):
    killer("always")
    with Study(tree / "results", jobs=2) as study:
        (error,) = study.errors
        assert "tool0/4: its worker died 3 times" in error
        assert sorted(study.metrics()["run"]) == list("01235")


def test_an_unguarded_script_runs_once_and_hears_of_a_bad_run(tmp_path):
    for name in "123":
        folder = write_run(tmp_path, name=f"pets/fuzzer/{name}")
    (folder / "results.db").write_text("not a database")
    script = tmp_path / "script.py"
    script.write_text(
        "from restmeter import Study\nprint('start')\nstudy = Study('results', jobs=2)\n"
        "print(study.sql('select run from _store.runs order by run_id').rows(), len(study.errors))"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "start\n[('1',), ('2',)] 1\n", done.stderr
    assert "not a readable RESTgym log" in done.stderr


def test_small_runs_start_no_workers(tree, monkeypatch):
    monkeypatch.setitem(sys.modules, "loky", None)
    with Study(tree / "results") as study:
        assert len(study.metrics()) == 6


@pytest.mark.parametrize("jobs", [0, -1, "2", True])
def test_bad_jobs(tree, jobs):
    with pytest.raises(RestmeterError, match="whole number above 0"):
        Study(tree, jobs=jobs)


def test_a_scheduler_needs_the_extra(tree, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = restmeter("metrics", tree, "--scheduler", "tcp://127.0.0.1:8786")
    assert result.exit_code == 2
    assert ".[dask]" in result.stderr
