from contextlib import closing

import duckdb
import pytest
from builders import Request, restmeter, rows, write_run
from trace_samples import JAVA

from restmeter import Study

THROWN = JAVA.partition("\n")[0]
REQUESTS = [
    Request(0, "GET /pets", 200),
    Request(2, "GET /pets/1234", 500, JAVA),
    Request(3, "DELETE /pets/7", 500, THROWN),
    Request(4, "GET /pets", 503, "Cannot load the order with id 17"),
    Request(5, "GET /pets", 500, "Cannot load the order with id 18"),
]


@pytest.fixture
def results(tmp_path):
    write_run(tmp_path, REQUESTS)
    write_run(tmp_path, [REQUESTS[0], REQUESTS[2]._replace(at=1)], name="pets/walker/1")
    return tmp_path / "results"


def settings(results, text):
    (path := results.parent / "restmeter.toml").write_text(text)
    return "--config", path


def test_one_row_per_signature_over_all_runs(results):
    first, second = rows("faults", results)
    assert "-X 'DELETE' \"${BASE_URL:-http://localhost:8080}\"'/pets/7'" in first["curl"]
    assert first["curl"] in restmeter("faults", results, "--by", "signature").stdout
    assert {k: v for k, v in first.items() if k not in ("curl", "fault_signature")} == {
        "api": "pets",
        "description": "IllegalStateException: Order … has no lines",
        "responses": 3,
        "runs": 2,
        "tools": ["fuzzer", "walker"],
        "operations": ["DELETE /pets/{id}", "GET /pets/{id}"],
        "first_seen_s": 1,
        "first_tool": "walker",
        "first_run": "1",
        "first_seq": 2,
        "frame": "shop.Orders.total (Orders.java:41)",
    }
    assert (second["responses"], second["frame"]) == (2, None)
    assert rows("faults", results, "--definitions", "restgym") == [first, second]
    assert rows("faults", results, "--max-requests", 1) == []


def test_sensitivity(results):
    found = rows("faults", results, "--sensitivity", "--tool", "fuzzer")
    counts = {row["similarity_threshold"]: row["unique_faults"] for row in found}
    assert (counts[0.1], counts[0.7], counts[0.8]) == (2, 3, 4)
    assert [row["similarity_threshold"] for row in found if row["in_use"]] == [0.7]
    assert len(rows("faults", results, "--by", "bucket", "--tool", "fuzzer")) == 3


@pytest.mark.parametrize(
    ("rule", "responses"),
    [
        ('match = "[Oo]rder"\nmerge = "orders"', [5]),
        ('match = "no lines"\nsplit = "operation"', [2, 2, 1]),
        ('split = "frame"', [2, 2, 1]),
        ('split = "status"', [3, 1, 1]),
        ('operation = "GET /pets"\nignore = true', [3]),
        ('api = "other"\nmatch = "."\nignore = true', [3, 2]),
    ],
)
def test_rules(results, rule, responses):
    found = rows("faults", results, *settings(results, f"[[signatures]]\n{rule}"))
    assert [row["responses"] for row in found] == responses


def test_rules_stay_with_a_study_and_a_stale_version_is_signed_again(results, tmp_path):
    db = tmp_path / "study.duckdb"
    first, second = rows("faults", results)
    rule = f'[[signatures]]\nsignature = "{first["fault_signature"]}"\nignore = true'
    assert restmeter("ingest", results, "--db", db, *settings(results, rule)).exit_code == 0
    assert rows("faults", db) == [second]
    assert rows("faults", db, *settings(results, "signatures = []")) == [first, second]
    with closing(duckdb.connect(db)) as connection:
        connection.execute("update _store.runs set signature_version = 0")
        connection.execute("update _store.requests set fault_signature = 'old'")
    assert rows("faults", db) == [second]


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ("signatures = 3", "must be a list of tables"),
        ('signatures = [{mach = "a"}]', "rule 1: unknown setting 'mach'"),
        ('signatures = [{match = "a"}]', "exactly one of"),
        ('signatures = [{match = "(", ignore = true}]', "no regular expression"),
        ("signatures = [{ignore = true}]", "every fault"),
        ('signatures = [{split = "tool"}]', "split is 'tool'"),
        ('signatures = [{signature = "a", merge = "b"}]', "not a signature"),
    ],
)
def test_a_bad_rule_is_explained(results, rule, problem):
    result = restmeter("faults", results, *settings(results, rule))
    assert result.exit_code == 2
    assert "restmeter.toml" in result.stderr
    assert problem in result.stderr


def test_the_labelled_pairs_of_the_corpus(corpus_study):
    with Study(corpus_study, api="wiremock") as study:
        found = study.sql("select tool, seq, fault_signature from interactions where status = 500")
    signed = {(tool, seq): signature for tool, seq, signature in found.rows()}
    pairs = [(217, 430), (223, 364), (241, 427), (328, 391)]
    assert all(signed["apifuzzer", a] == signed["apifuzzer", b] for a, b in pairs)
    assert len({signed["apifuzzer", a] for a, _ in pairs}) == 4
    assert signed["schemathesis", 1408] != signed["schemathesis", 1412]
    assert signed["schemathesis", 1408] == signed["apifuzzer", 217]
