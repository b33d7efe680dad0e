"""A pair in an experiment's `skip` is left out of comparisons, and never scores 0."""

import logging
import shutil
from contextlib import closing

import pytest
from builders import Request, restmeter, rows
from provenance_runs import write_made_run, write_record, write_runner_json

from restmeter import Study
from restmeter.metrics.session import Session
from restmeter.report.report_data import ReportData

BODIES = ("disk full", "no owner", "too old", "bad date")
# b leads on p. With q, a has a mean of 3: b's is 3 too if it is skipped there, and 1.5 if it is 0.
FAULTS = {"p/a/1": 2, "p/b/1": 3, "q/a/1": 4}
LEVEL, A_LEADS, B_LEADS = ({"a": a, "b": 100 - a} for a in (50, 60, 40))


def write_faults(root, faults):
    for name, count in faults.items():
        requests = [Request(n, "GET /pets", 500, body) for n, body in enumerate(BODIES[:count])]
        write_made_run(root, name, requests=requests)
    return root / "results"


def scores(*args):
    return {row["tool"]: row["fault_score"] for row in rows("league", *args)}


@pytest.fixture
def results(tmp_path):
    write_faults(tmp_path, FAULTS)
    write_record(tmp_path, ["q", "b"], ["q", "absent"], ["elsewhere", "a"])
    return tmp_path / "results"


@pytest.mark.parametrize(
    ("options", "wanted", "remark"),
    [
        ((), LEVEL, "Such a tool is averaged over its other APIs"),
        (("--missing", "zero"), LEVEL, "Such a tool is averaged over its other APIs"),
        (("--missing", "drop-api"), B_LEADS, "Those APIs are left out for every tool"),
    ],
)
def test_the_league(results, options, wanted, remark):
    assert scores(results, *options) == wanted
    said = restmeter("league", results, *options).stderr
    assert said.count(f"the experiment skips b on q. {remark}") == 1
    assert "no run counts" not in said
    assert "experiment.json" not in said


def test_a_pair_that_is_only_missing_still_counts_zero(results):
    write_faults(results.parent, {"r/b/1": 1})  # a has (2 + 4 + 0) / 3, and b (3 + 1) / 2
    assert scores(results) == LEVEL
    assert "no run counts for a on r. Each" in restmeter("league", results).stderr


def test_compare_has_no_row_for_it(results):
    options = (results, "--metric", "unique_faults")
    assert [(row["api"], row["a12"]) for row in rows("compare", *options)] == [("p", 0)]
    medians = rows("compare", *options, "--table", "medians")
    assert [row["median"] for row in medians] == [2, 3, 4]
    assert "no run counts" not in restmeter("compare", *options).stderr


def test_a_study_follows_a_change_without_reading_a_log(results, tmp_path, caplog):
    db, copy = results / "study.duckdb", tmp_path / "copy.duckdb"
    Study.ingest(results, db=db).close()
    caplog.set_level(logging.INFO, "restmeter")
    for skip, wanted in (([], A_LEADS), ([["q", "b"]], LEVEL)):
        write_record(tmp_path, *skip)
        caplog.clear()
        Study.ingest(*results.glob("*/*/*/"), db=db).close()
        assert "0 written, 3 up to date" in caplog.text
        Study.ingest(db, db=copy).close()
        assert scores(db) == scores(copy) == wanted


def test_a_study_keeps_what_it_knew_if_the_record_is_gone_or_damaged(results, tmp_path):
    db = tmp_path / "study.duckdb"
    Study.ingest(results, db=db).close()
    (results / "experiment.json").write_text("{")
    result = restmeter("ingest", results, "--db", db)
    assert (result.exit_code, "cannot tell which pairs" in result.stderr) == (0, True)
    (results / "experiment.json").unlink()
    write_runner_json(results / "q/a/1", {"seed": 1})
    Study.ingest(results, db=db).close()
    assert scores(db) == LEVEL


def test_its_runs_stay_in_the_study_but_are_not_compared(results):
    write_faults(results.parent, {"q/b/1": 1, "q/absent/1": 4})
    assert len(rows("metrics", results)) == 5
    assert scores(results) == scores(results, "--keep-failed") == LEVEL
    said = "left out 2 runs of pairs that the experiment skips: absent on q, b on q."
    assert said in restmeter("compare", results).stderr
    options = ("--max-requests", "smallest", "--metric", "requests", "--table", "medians")
    assert rows("compare", results, "--api", "q", *options)[0]["median"] == 5
    assert scores(results / "q/b") == {"b": 50}  # asked for, and nothing else


def test_another_experiments_runs_of_the_pair_count(results, tmp_path):
    later = write_faults(tmp_path / "later", {"q/b/2": 4})
    write_faults(tmp_path, {"q/b/1": 0})
    assert scores(results, later) == B_LEADS
    assert "averaged" not in restmeter("league", results, later).stderr


def test_the_report(results, tmp_path):
    write_faults(tmp_path, {"q/b/1": 1})
    with closing(Session.for_sources([results], {})) as session:
        data = ReportData(session)
        for counted in (data.results.rows, data.curves, [r for r in data.operations if r["runs"]]):
            assert {f"{row['api']}/{row['tool']}/1" for row in counted} == set(FAULTS)
    with Study(results) as study:
        study.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "skips b on q" in page
    assert "no run counts" not in page.lower()


def test_an_anonymous_copy_has_the_same_scores_and_no_provenance(results, tmp_path):
    write_runner_json(results / "p/b/1", {"machine/host": "laptop"})
    assert restmeter("anonymize", results, "-o", tmp_path / "copy").exit_code == 0
    shutil.rmtree(results)
    assert scores(tmp_path / "copy") == LEVEL
    assert [row["check"] for row in rows("check", tmp_path / "copy")] == ["mixed-machines"]
    assert rows("sql", tmp_path / "copy", "from provenance") == []
    written = b"".join(p.read_bytes() for p in (tmp_path / "copy").rglob("*") if p.is_file())
    assert [
        word for word in (b"bench-1", b"laptop", b"pets.jar", b".toml") if word in written
    ] == []
