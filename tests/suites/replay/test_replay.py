"""`restmeter replay` against the demo API."""

import json
from pathlib import Path

import pytest
import tiny_jvm
from builders import Request, restmeter, rows, write_run

from restmeter.demo import SPECIFICATION
from restmeter.demo.api import running_api
from restmeter.demo.service import ACCOUNTS
from restmeter.suites import suite_file
from restmeter.suites.model import Binding, Case, Step, Suite

JSON = "application/json"


def post(path, role, body=None, **bind):
    bound = {f"/{name.replace('__', '/')}": Binding(n, "/body/id") for name, n in bind.items()}
    return Step(f"POST {path}", role=role, content_type=JSON, body=body or {}, bind=bound)


CALL = (
    post("/rooms", 1, {"name": "a"}),
    post("/rooms", 2, {"name": "b"}),
    post("/calls", 1, body__from_room=1, body__to_room=2),
)
CLOSE = Step("DELETE /rooms/{id}", role=1, bind={"/path/id": Binding(1, "/body/id")})
ACCEPT = post("/calls/{id}/accept", 2, path__id=3)
CASES = (
    Case("accept", (*CALL, ACCEPT)),
    Case("accept late", (*CALL, CLOSE, ACCEPT)),
    Case("no room", (post("/rooms", 1), CLOSE)),
    Case("masked", (post("/rooms", 1, {"name": "*****"}),)),
)


@pytest.fixture
def replay(tmp_path):
    login = {
        "verb": "POST",
        "endpoint": "/login",
        "contentType": JSON,
        "token": {
            "extractFrom": "body",
            "extractSelector": "/token",
            "sendIn": "header",
            "sendName": "Authorization",
            "sendTemplate": "Bearer {token}",
        },
    }
    accounts = [
        {"name": n, "loginEndpointAuth": {"payloadRaw": json.dumps({"name": n, "password": p})}}
        for n, p in ACCOUNTS.items()
    ]
    auth, log = tmp_path / "auth.json", tmp_path / "api.log"
    auth.write_text(json.dumps({"auth": accounts, "authTemplate": {"loginEndpointAuth": login}}))
    with running_api(log) as url:
        given = ["--target", url, "--out", tmp_path / "run", "--auth", auth, "--server-log", log]
        yield lambda *args: restmeter("replay", *given, "--log-wait", "1ms", *args)


@pytest.fixture
def suite(tmp_path):
    suite_file.write(Suite("demo", 1, SPECIFICATION.read_text(), CASES), tmp_path / "suite.yaml")
    return tmp_path / "suite.yaml"


def test_a_scenario_of_two_accounts_is_traced_to_its_line_and_measured(replay, suite, tmp_path):
    result = replay(suite, "--format", "json")
    assert result.exit_code == 1, result.stderr
    found = json.loads(result.stdout)
    assert [row["result"] for row in found] == ["passed", "failed", "blocked", "blocked"]
    bug = found[1]
    assert (bug["step"], bug["status"], bug["error"][:8]) == (5, 500, "KeyError")
    assert "may have closed" in Path(bug["file"]).read_text().splitlines()[bug["line"] - 1]
    assert ["ROLE_2" in line for line in bug["curl"].split("\n")] == [0, 1, 0, 0, 1]
    run = tmp_path / "run"
    (metrics,) = rows("metrics", run)
    assert (metrics["requests"], metrics["responses_5xx"]) == (10, 1)
    assert (metrics["api"], metrics["tool"], metrics["operations_covered"]) == ("demo", "replay", 4)
    sent = rows("sql", run, "select request_headers from interactions")
    assert all("Authorization: ****" in row["request_headers"] for row in sent)
    assert "already holds a run" in replay(suite).stderr


def test_the_table_leaves_out_what_passed(replay, suite):
    shown = replay(suite).stdout
    assert "\n    accept_call (" in shown
    assert shown.count('}" && curl ') == shown.count("\n    : ") == 5
    assert "passed" not in shown


LOGGED = [
    Request(0, "GET /health", 200),
    Request(1, "GET /rooms?limit=many", 500, "no number", request_headers="Cookie: a=b\r\n"),
    Request(2, "GET /rooms?limit=x", 500, "no number", request_headers="Cookie: a=b\r\n"),
    Request(3, "GET /health?deep=1", 500, "disk is gone"),
]


def test_a_source_is_sent_again_in_order(replay, tmp_path):
    result = replay(write_run(tmp_path, LOGGED), "--format", "json")
    found = [(row["request"], row["status"]) for row in json.loads(result.stdout)]
    assert found == list(zip([r.line for r in LOGGED], [200, 500, 500, 200], strict=True))


def test_known_faults_are_fixed_or_remain(replay, tmp_path):
    result = replay(write_run(tmp_path, LOGGED), "--faults", "--format", "json")
    assert result.exit_code == 1
    assert {row["request"]: row["result"] for row in json.loads(result.stdout)} == {
        "GET /rooms?limit=x": "remains",
        "GET /health?deep=1": "fixed",
    }


def test_a_fault_whose_thing_is_missing_may_only_look_fixed(replay, tmp_path):
    run = write_run(tmp_path, [LOGGED[0]._replace(line="GET /nowhere/7", status=500)])
    (row,) = json.loads(replay(run, "--faults", "--format", "json").stdout)
    assert (row["result"], row["status"]) == ("fixed", 404)
    assert row["error"] == "the target may just lack the data that the fault needs"


@pytest.mark.slow
def test_the_run_has_code_coverage(replay, suite, tmp_path):
    classes, port = tiny_jvm.build(tmp_path), tiny_jvm.free_port()
    with tiny_jvm.running(classes, port) as order:
        order("look")
        replay(suite, "--jacoco", f"127.0.0.1:{port}", "--classes", classes)
    (metrics,) = rows("metrics", tmp_path / "run")
    assert metrics["method_coverage"] == pytest.approx(2 / 6)  # main and look
