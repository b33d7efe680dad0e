"""Building a study, extending it, and labelling it again."""

import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from builders import PETS, WORKED, WORKED_COVERAGE, Request, restmeter, rows, write_log, write_run

from restmeter import RestmeterError, Study

ALIKE = [Request(0, "GET /pets", 500, "a b c d"), Request(1, "GET /pets", 500, "a b c e")]


@pytest.fixture
def db(tmp_path):
    return tmp_path / "study.duckdb"


def ingest(*args):
    result = restmeter("ingest", *args)
    assert result.exit_code == 0, result.stderr
    return result.stderr


def test_only_what_is_new_is_read(tmp_path, db):
    tree = tmp_path / "results"
    first = write_run(tmp_path, WORKED[:3], WORKED_COVERAGE)
    assert "1 written, 0 up to date" in ingest(tree, "--db", db)
    write_run(tmp_path, name="pets/fuzzer/2")
    assert "1 written, 1 up to date" in ingest(tree, "--db", db)
    write_log(first / "results.db", WORKED[3:])
    assert "1 written, 1 up to date" in ingest(tree, "--db", db)
    assert "0 written, 2 up to date" in ingest(tree, "--db", db)
    assert rows("metrics", db) == rows("metrics", tree)
    assert rows("sql", db, "select count(*) as n from interactions") == [{"n": 10}]


def test_coverage_and_budget_outlive_their_sources(tmp_path, db):
    folder = write_run(tmp_path, WORKED, WORKED_COVERAGE)
    ingest(folder, "--db", db, "--budget", "10s")
    shutil.rmtree(folder / "code-coverage")
    assert "1 written" in ingest(folder, "--db", db)
    assert rows("metrics", db)[0]["line_auc"] == pytest.approx(3.8)


def test_two_logs_under_one_name(tmp_path, db):
    one, other = write_run(tmp_path / "a"), write_run(tmp_path / "b", ALIKE)
    result = restmeter("ingest", one, other, "--db", db)
    assert result.exit_code == 2
    assert all(text in result.stderr for text in (str(one), str(other), "--name"))
    ingest(other, "--db", db, "--name", "pets/fuzzer/2")
    assert [row["requests"] for row in rows("metrics", db)] == [5, 2]


def test_a_loose_log_is_stored_once_whatever_it_is_called(tmp_path, db):
    write_run(tmp_path)
    log, spec = tmp_path / "log.db", next(tmp_path.rglob("*.json"))
    for options, name in [
        ([], "unknown/unknown/log.db"),
        (["--spec", spec], "Pets/unknown/log.db"),
        ([], "Pets/unknown/log.db"),
        (["--name", "a/b/c"], "a/b/c"),
        ([], "a/b/c"),
    ]:
        write_log(log, WORKED)
        ingest(log, "--db", db, *options)
        assert ["{api}/{tool}/{run}".format(**row) for row in rows("metrics", db)] == [name]


def test_no_bodies_keeps_5xx_exchanges_whole(tmp_path, db):
    query = "select list(response_text order by seq) as t, count(request_headers) as n from interactions"  # noqa: E501
    folder = write_run(tmp_path)
    ingest(folder, "--db", db, "--no-bodies")
    assert rows("sql", db, query) == [{"t": [None, "no such table", None, None, None], "n": 5}]
    ingest(folder, "--db", db)
    ingest(folder, "--db", db, "--no-bodies")
    assert rows("sql", db, query)[0]["t"][0] == "[]"


def test_a_study_is_labelled_again_without_its_logs(tmp_path, db):
    ingest(write_run(tmp_path, [*ALIKE, WORKED[0]], spec=None), "--db", db)
    shutil.rmtree(tmp_path / "results")
    write_run(tmp_path / "other")
    options = ("--apis", tmp_path / "other/apis", "--similarity-threshold", "0.5")

    def labels(*args):
        (row,) = rows("metrics", db, *args)
        return row["operations_covered"], row["unique_faults"]

    assert labels(*options) == (1, 1)
    assert labels() == (None, 2)  # reading changed nothing
    ingest("--db", db, *options)
    assert labels() == (1, 1)
    assert labels("--definitions", "restgym") == (1, 2)


def test_new_runs_are_labelled_like_the_others(tmp_path, db):
    ingest(write_run(tmp_path / "a", ALIKE), "--db", db, "--similarity-threshold", "0.5")
    ingest(write_run(tmp_path / "b", ALIKE, name="pets/fuzzer/2", spec=None), "--db", db)
    total = sum(map(len, PETS["paths"].values()))
    assert [(r["unique_faults"], r["operations_total"]) for r in rows("metrics", db)] == [
        (1, total)
    ] * 2


def test_studies_are_sources(tmp_path, db):
    first = write_run(tmp_path, WORKED, WORKED_COVERAGE)
    second = write_run(tmp_path, ALIKE, name="pets/other/1")
    ingest(first, "--db", db)
    expected = rows("metrics", first, second)
    assert rows("metrics", db, second) == expected
    ingest(db, second, "--db", tmp_path / "both.duckdb")
    assert rows("metrics", tmp_path / "both.duckdb") == expected


def test_killed_halfway_it_leaves_whole_runs_and_resumes(tmp_path, db):
    for run in range(8):
        write_run(tmp_path, WORKED * 1000, name=f"pets/fuzzer/{run}")
    command = [sys.executable, "-m", "restmeter", "ingest", tmp_path / "results", "--db", db]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "5,000 requests" in line)
        process.kill()
    counts = rows("sql", db, "select count(*) as n from interactions group by run")
    assert {row["n"] for row in counts} == {5000}
    assert f"{len(counts)} up to date" in ingest(tmp_path / "results", "--db", db)
    assert [row["requests"] for row in rows("metrics", db)] == [5000] * 8


def test_a_locked_study(tmp_path, db):
    ingest(write_run(tmp_path), "--db", db)
    client = [Path(sys.executable).with_name("duckdb"), db]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(client, **pipes) as holder:
        print("select 1;", file=holder.stdin, flush=True)
        holder.stdout.readline()
        for args in (["metrics", db], ["ingest", tmp_path / "results", "--db", db]):
            result = restmeter(*args)
            assert (result.exit_code, "is locked by process" in result.stderr) == (2, True)
        holder.communicate()


def test_a_newer_study_and_a_foreign_file_are_refused(tmp_path, db):
    folder = write_run(tmp_path)
    ingest(folder, "--db", db)
    with duckdb.connect(db) as connection:
        connection.execute("update _store.meta set format_version = 99")
    with pytest.raises(RestmeterError, match=r"format 99.*Upgrade restmeter"):
        Study(db).metrics()
    with duckdb.connect(tmp_path / "own.duckdb") as connection:
        connection.execute("create table notes (a int)")
    with pytest.raises(RestmeterError, match="not a restmeter study"):
        Study.ingest(folder, db=tmp_path / "own.duckdb")
    with pytest.raises(RestmeterError, match="not a study"):
        Study.ingest(folder, db=folder / "results.db")
