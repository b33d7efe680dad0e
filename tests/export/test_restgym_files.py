import json

import polars as pl
import pytest
from builders import WORKED_COVERAGE, Request, write_run
from polars.testing import assert_frame_equal

from restmeter import RestmeterError, Study


def test_the_files_are_restgyms_whatever_the_session(corpus, corpus_study, tmp_path):
    with Study(corpus_study, until="10s") as study:
        study.export(to="restgym", out=tmp_path)
    expected = corpus / "expected/restgym"
    ours, theirs = (
        {p.relative_to(root): p.read_text() for p in root.rglob("summary.json")}
        for root in (tmp_path, expected)
    )
    assert ours == theirs != {}
    for name, tolerance in (("time_budget.csv", 1e-3), ("request_budget.csv", 2e-3)):
        got, wanted = (pl.read_csv(root / name).sort("run") for root in (tmp_path, expected))
        tied = "^area_.*_coverage$"  # RESTgym breaks ties between samples by directory order
        assert_frame_equal(got.drop(tied), wanted.drop(tied), rel_tol=1e-9, abs_tol=0)
        assert_frame_equal(got, wanted, rel_tol=tolerance)


def test_skipped_runs_are_named_and_the_session_is_restored(tmp_path, caplog):
    requests = [Request(n / 20, "GET /pets", 401 if n % 2 else 200) for n in range(200)]
    (write_run(tmp_path, requests, WORKED_COVERAGE) / "verified.txt").touch()
    (write_run(tmp_path, name="pets/fuzzer/2") / "verified.txt").touch()
    write_run(tmp_path, coverage=WORKED_COVERAGE, name="pets/fuzzer/3")
    with Study(tmp_path / "results", max_requests=3) as study:
        before = study.metrics()
        study.export(to="restgym", out=tmp_path / "out")
        assert_frame_equal(study.metrics(), before)
    (summary,) = (tmp_path / "out").rglob("summary.json")
    assert json.loads(summary.read_text())["interactions"]["401"] == 100
    assert pl.read_csv(tmp_path / "out/request_budget.csv")["interactions"].to_list() == [200]
    assert "2 is left out, as in RESTgym: it has no code coverage" in caplog.text
    assert "3 is left out, as in RESTgym: it has no verified.txt" in caplog.text


def test_nothing_to_export(tmp_path):
    with Study(write_run(tmp_path)) as study, pytest.raises(RestmeterError, match="none of these"):
        study.export(to="restgym", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
