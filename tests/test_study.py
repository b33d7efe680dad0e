"""A `Study` over time: what it keeps, what its SQL sees, its warnings and its threads."""

import gzip
import logging
import shutil
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest
from builders import WORKED, WORKED_COVERAGE, dump_path, restmeter, snapshot, write_run
from coverage_reports import jacoco
from places import FIXTURES

from restmeter import RestmeterError, Study

BODY = '{"name": "Rex"}'


@pytest.fixture(params=["loose logs", "study", "released study"])
def source(request, tmp_path):
    """The worked run, in each form that a session opens in its own way."""
    db = tmp_path / "study.duckdb"
    if request.param == "released study":
        db.write_bytes(gzip.decompress((FIXTURES / "study-v1.duckdb.gz").read_bytes()))
        return db
    write_run(tmp_path, WORKED, WORKED_COVERAGE)
    if request.param == "loose logs":
        return tmp_path / "results"
    Study.ingest(tmp_path / "results", db=db).close()
    return db


def test_what_sql_sets_and_creates_outlasts_every_question(source, tmp_path):
    with Study(source) as study:
        assert study.metrics()["requests"].to_list() == [5]
        study.sql("set variable max_requests = 1; set variable spec_paths = ['/pets']")
        study.sql("create temp table mine as select 7 as n")
        assert study.operations()["requests"].sum() == 1
        study.spec_coverage(path="/pets/{id}")
        study.code_coverage()
        study.report(tmp_path / "report.html")
        assert study.metrics()["requests"].to_list() == [1]
        assert study.compare(metric="requests", table="medians")["median"].to_list() == [1]
        assert study.sql("select n, getvariable('spec_paths') from mine").row(0) == (7, ["/pets"])
        study.close()
        assert study.metrics()["requests"].to_list() == [5]


def test_sql_sees_whole_data_however_it_names_it(source, tmp_path):
    with Study(source) as study:
        study.metrics()
        hidden = "select max(request_text) from query_table('inter' || 'actions')"
        assert study.sql(hidden).item() == BODY


def test_export_database_writes_the_bodies(source, tmp_path):
    out = tmp_path / "dump"
    assert restmeter("sql", source, f"export database '{out}' (format parquet)").exit_code == 0
    (requests,) = out.glob("*requests.parquet")
    query = f"select decode(request_body) from '{requests}' where seq = 5"
    assert duckdb.connect().sql(query).fetchall() == [(BODY,)]


def test_the_logs_are_read_twice_at_most_and_that_is_said(tmp_path, caplog):
    caplog.set_level(logging.INFO, "restmeter")
    dump_path(write_run(tmp_path, spec=None), 4, "xml").write_text(jacoco({2: 1}))
    with Study(tmp_path / "results") as study:
        study.metrics()
        study.operations()
        shutil.rmtree(tmp_path / "results")
        assert study.code_coverage()["lines_covered"].to_list() == [1]
        assert len(study.sql("from interactions")) == 5
    assert caplog.text.count("Reading the sources again") == 1
    assert caplog.text.count("no specification") == 1


def test_a_failed_second_reading_leaves_the_first(tmp_path):
    with Study(write_run(tmp_path)) as study:
        study.metrics()
        shutil.rmtree(tmp_path / "results")
        with pytest.raises(RestmeterError, match="does not exist"):
            study.operations()
        assert study.metrics()["requests"].to_list() == [5]


def test_a_study_with_older_views_is_measured_in_place(source, tmp_path):
    before = snapshot(tmp_path)
    with Study(source, budget="10s") as study:
        assert study.metrics()["operations_auc"].to_list() == [14]
        assert study.compare(metric="requests", table="medians")["median"].to_list() == [4]
        assert study.metrics()["requests"].to_list() == [5]
    assert snapshot(tmp_path) == before


def test_a_variable_that_breaks_the_views_gives_a_clear_error(tmp_path):
    with Study(write_run(tmp_path)) as study:
        study.sql("set variable max_requests = 'many'")
        with pytest.raises(RestmeterError, match="your own SQL changed a variable"):
            study.metrics()


def test_threads_share_a_study(source):
    questions = [
        lambda study: study.metrics(),
        lambda study: study.spec_coverage(path="/pets/{id}"),
        lambda study: study.spec_coverage(),
        lambda study: study.sql("select seq, request_text from interactions order by seq"),
        lambda study: study.compare(metric="requests", table="medians"),
    ]
    with Study(source, budget="10s") as alone:
        expected = [ask(alone).rows() for ask in questions]
    with Study(source, budget="10s") as shared, ThreadPoolExecutor(5) as pool:
        assert list(pool.map(lambda ask: ask(shared).rows(), questions * 2)) == expected * 2


def test_warnings_are_data_whatever_is_logged_and_belong_to_their_study(tmp_path, caplog):
    caplog.set_level(logging.ERROR, "restmeter")
    bare = Study(write_run(tmp_path / "bare", spec=None))
    sound = Study(write_run(tmp_path / "sound"))
    with bare, sound, ThreadPoolExecutor(2) as pool:
        (missing,), nothing = pool.map(lambda study: study.warnings, (bare, sound))
        assert missing.startswith("no specification for pets")
        assert nothing == []
        sound.code_coverage()
        sound.code_coverage()
        assert [text[:22] for text in sound.warnings] == ["no line-level coverage"]
    assert caplog.text == ""


def test_ingest_keeps_the_warnings_of_reading(tmp_path):
    run = write_run(tmp_path, spec={"openapi": "3.0.3", "paths": {"/pets": {"$ref": "gone.yaml"}}})
    with Study.ingest(run, db=tmp_path / "study.duckdb") as study:
        assert "gone.yaml" in study.warnings[0]


def test_gate_takes_min_as_the_command_does(tmp_path):
    with Study(write_run(tmp_path)) as study:
        assert study.gate(min={"operations_covered": 3})["passed"].all()
        assert not study.gate(min={"operations_covered": 4})["passed"].all()
        with pytest.raises(RestmeterError, match="Write it as"):
            study.gate(min="operations_covered=3")
        with pytest.raises(RestmeterError, match="only min"):
            study.gate(min={"operations_covered": 3}, minimum={"operations_covered": 4})


def test_a_temporary_table_cannot_stand_in_for_a_view(source):
    with Study(source) as study:
        study.sql("create temp table Run_Metrics as select 42 as requests")
        study.sql("create temp view faults as select 7")
        assert study.metrics()["requests"].to_list() == [5]
        assert study.faults(by="bucket")["first_seq"].to_list() == [2]
        with pytest.raises(RestmeterError):
            study.code_coverage(by="nothing")
        assert study.sql("from run_metrics, faults").rows() == [(42, 7)]


def test_a_mended_log_is_no_longer_an_error(tmp_path):
    write_run(tmp_path)
    log = write_run(tmp_path, name="pets/fuzzer/2") / "results.db"
    whole = log.read_bytes()
    log.write_bytes(b"damaged")
    assert Study(log).warnings == []
    with Study(tmp_path / "results") as study:
        assert len(study.errors) == 1
        log.write_bytes(whole)
        study.close()
        assert (len(study.metrics()), study.errors) == (2, [])
