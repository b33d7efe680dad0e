"""What the commands give without a specification, and from a log without bodies."""

import json

import duckdb
import pytest
from builders import PETS, Request, restmeter, rows, write_run
from traffic_logs import access_log, har

from restmeter import Study
from restmeter.faults.signatures import Signer

NAMES = ["alice", "bob", "carol", "dave", "erin"]
USER = "GET /users/{user_id}"
TRAFFIC = [
    *(Request(0, f"GET /users/{name}", 200, json.dumps({"login": name})) for name in NAMES),
    *(Request(1, f"GET /users/{name}", 500) for name in NAMES),
    Request(2, "POST /users", 201, "{}"),
    Request(3, "GET /wp-login.php", 404),
]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=[har, access_log])
def log(request, tmp_path):
    (path := tmp_path / "traffic").write_text(request.param(TRAFFIC))
    return path


def operations(*args):
    return {(row["run"], row["operation"]): row["requests"] for row in rows("operations", *args)}


def test_operations_are_inferred_and_marked(log):
    found = [(r["operation"], r["requests"], r["inferred"]) for r in rows("operations", log)]
    assert found == [("POST /users", 1, True), (USER, 10, True)]
    assert [row["path"] for row in rows("operations", log, "--unmatched")] == ["/wp-login.php"]
    assert restmeter("operations", log).stdout.splitlines()[1].startswith("inferred operation")
    assert rows("operations", log, "--definitions", "restgym") == []


def test_the_figures_that_need_a_specification_stay_unknown(log):
    [row] = rows("metrics", log)
    unknown = ["operations_total", "operations_covered", "operations_with_5xx", "operations_auc"]
    assert [row[name] for name in unknown] == [None] * 4
    assert {point["operations_covered"] for point in rows("curves", log)} == {None}
    for view in ("spec_items", "undocumented_items"):
        assert rows("sql", log, f"from {view}") == []
    assert rows("sql", log, "select specification from runs") == [{"specification": None}]


def test_bare_faults_of_one_operation_are_one(log):
    [cause], [signature] = rows("faults", log, "--by", "cause"), rows("faults", log)
    assert (cause["operations"], cause["evidence"], cause["responses"]) == ([USER], "status", 5)
    assert signature["description"] == f"500 from {USER}"
    assert [(r["fault_causes"], r["estimated_causes"]) for r in rows("metrics", log)] == [(1, 1)]


def test_a_question_signs_each_fault_once_and_as_a_study_does(tmp_path, monkeypatch):
    trace = "a.NoSuchUser: no user {}\n\tat shop.Users.find(Users.java:7)"
    traced = [Request(4, f"GET /users/{name}", 500, trace.format(name)) for name in NAMES]
    (tmp_path / "traffic.har").write_text(har(TRAFFIC + traced))
    Study.ingest("traffic.har", db="study.duckdb").close()
    signed, symptom = [], Signer.symptom
    monkeypatch.setattr(Signer, "symptom", lambda *args: signed.append(args) or symptom(*args))
    [row] = rows("metrics", "traffic.har")
    assert (len(signed), row["fault_causes"], row["unique_faults"]) == (6, 2, 2)
    assert [row] == rows("metrics", "study.duckdb")
    for by in ("cause", "signature", "bucket"):
        assert rows("faults", "traffic.har", "--by", by) == rows(
            "faults", "study.duckdb", "--by", by
        )


def test_the_report_says_that_they_are_inferred(log, tmp_path):
    Study(log).report("report.html")
    page = (tmp_path / "report.html").read_text()
    assert ("Inferred operations" in page, USER in page, "2 of 2" in page) == (True, True, True)


def test_all_runs_of_an_api_share_their_operations(tmp_path):
    write_run(tmp_path, [Request(0, "GET /users/zoe", 200)], name="shop/a/1", spec=None)
    Study.ingest("results", db="study.duckdb", bodies=False).close()
    write_run(tmp_path, TRAFFIC, name="shop/a/2", spec=None)
    Study.ingest("results", db="study.duckdb", bodies=False).close()
    Study.ingest(db="study.duckdb", similarity_threshold=0.5).close()
    expected = {("1", "POST /users"): 0, ("1", USER): 1, ("2", "POST /users"): 1, ("2", USER): 10}
    assert operations("results") == operations("study.duckdb") == expected
    assert operations("study.duckdb", "results") == expected
    with duckdb.connect("study.duckdb", read_only=True) as client:
        assert client.sql("select count(*) from operations where inferred").fetchall() == [(4,)]
        assert client.sql("select count(*) from _store.specs").fetchall() == [(1,)]


def test_a_specification_takes_the_place_of_what_was_inferred(tmp_path):
    (tmp_path / "api.json").write_text(json.dumps(PETS))
    Study.ingest(write_run(tmp_path, spec=None), db="study.duckdb").close()
    with Study.ingest(db="study.duckdb", spec="api.json") as study:
        assert study.operations()["inferred"].to_list() == [False] * 4
        assert study.metrics()["operations_covered"].to_list() == [3]


@pytest.mark.parametrize("definitions", ["default", "restgym"])
def test_without_bodies_there_are_no_buckets(tmp_path, definitions):
    (log := tmp_path / "access.log").write_text(access_log(TRAFFIC * 10))
    args = log, "--definitions", definitions
    assert [(r["unique_faults"], r["faults_auc"]) for r in rows("metrics", *args)] == [(None, None)]
    assert {point["unique_faults"] for point in rows("curves", *args)} == {None}
    assert rows("faults", *args, "--by", "bucket") == rows("faults", *args, "--sensitivity") == []


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("metrics", "has no bodies, so unique_faults is unknown"),
        ("faults", "told only by its status and operation"),
        ("faults --by bucket", "there are no buckets"),
        ("spec-coverage --spec api.json", "has no bodies, so coverage of request content types"),
        ("conformance --spec api.json", "format has no bodies"),
        ("gate --save-baseline baseline.json", "no response bodies"),
    ],
)
def test_each_command_says_what_it_cannot_do_without_bodies(tmp_path, command, said):
    body = {"requestBody": {"content": {"application/json": {}}}}
    (tmp_path / "api.json").write_text(
        json.dumps({"openapi": "3.0.3", "paths": {"/users": {"post": body}}})
    )
    (tmp_path / "access.log").write_text(access_log(TRAFFIC))
    result = restmeter(*command.split(), "access.log")
    assert (result.exit_code, said in result.stderr) == (0, True), result.stderr


@pytest.mark.parametrize(
    ("request_", "is_noted"),
    [
        (Request(0, "POST /api/graphql", 200), True),
        (Request(0, "GET /v1/graphql/?query=%7Bme%7D", 200), True),
        (Request(0, "POST /query", 200, request_body='{"query": "query Me {\\n me }"}'), True),
        (Request(0, "POST /", 200, request_body='[{"variables":{},"query":"{me{id}}"}]'), True),
        (Request(0, "POST /graphql", 404), False),
        (Request(0, "GET /topics/graphql/posts?to=/graphql", 200), False),
        (Request(0, "POST /search", 200, request_body='{"query": "query planning"}'), False),
        (Request(0, "POST /search", 200, request_body='{"query": "{\\"a\\": 1}"}'), False),
    ],
)
def test_the_audit_says_that_graphql_is_not_measured(tmp_path, request_, is_noted):
    (tmp_path / "traffic.har").write_text(har([request_]))
    found = [(row["severity"], row["check"]) for row in rows("check", "traffic.har")]
    assert found == [("warning", "graphql")] * is_noted
