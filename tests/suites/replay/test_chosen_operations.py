"""`replay --operation`, and the gate on such a run."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from builders import PETS, restmeter, rows

from restmeter import RestmeterError, replay

MAKE = {"operation": "POST /pets", "expect": "2XX"}
CASES = {
    "list": [{"operation": "GET /pets"}],
    "make": [MAKE],
    "read": [MAKE, {"operation": "GET /pets/{id}", "path": {"id": 7}}],
    "drop": [MAKE, {"operation": "DELETE /pets/{id}", "path": {"id": 7}}],
}


class Pets(BaseHTTPRequestHandler):
    def answer(self):
        self.send_response(self.server.statuses.get(f"{self.command} {self.path}", 200))
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def api(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), Pets) as server:
        server.statuses = {"DELETE /pets/7": 404}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def write_suite(write, specification=PETS):
    cases = [{"name": name, "steps": steps} for name, steps in CASES.items()]
    suite = {"restmeter_suite": 2, "api": "pets", "seed": 0, "cases": cases}
    suite |= {"specification": json.dumps(specification)} if specification else {}
    return write(json.dumps(suite), "suite.json")


def test_only_the_tests_about_an_operation_run(api, write):
    given = write_suite(write), "--target", api.url, "--out", "run"
    found = rows("replay", *given, "--operation", "post /pets", "--operation", "GET /pets/{id}")
    assert [row["test"] for row in found] == ["make", "read"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"operations": "GET /pet/{id}"}, r"no test of .* Try: --operation 'GET /pets/\{id\}'"),
        ({"operations": "GET /pets", "minimize": "small.yaml"}, "each choose tests"),
    ],
)
def test_a_wrong_choice_makes_no_run(api, write, tmp_path, options, message):
    with pytest.raises(RestmeterError, match=message):
        replay(write_suite(write), target=api.url, out="run", **options)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("specification", [PETS, None], ids=["specified", "inferred"])
def test_logged_requests_and_faults_are_chosen_too(api, write, specification):
    api.statuses = {"GET /pets": 500, "GET /pets/7": 503}
    replay(write_suite(write, specification), target=api.url, out="log")
    assert replay("log", target=api.url, operations="POST /pets").height == 3
    found = replay("log", target=api.url, faults=True, operations=["GET /pets"])
    assert found.select("request", "result").rows() == [("GET /pets", "remains")]


@pytest.mark.parametrize("known_to", ["suite", "nobody", "gate"])
def test_the_gate_judges_only_what_was_chosen(api, write, known_to):
    suite = write_suite(write, PETS if known_to == "suite" else None)
    renamed = write(json.dumps(PETS).replace("{id}", "{pet}"), "renamed.json")
    options = ["--spec", renamed] if known_to == "gate" else []
    replay(suite, target=api.url, out="whole")
    assert restmeter("gate", "whole", "--save-baseline", "old.json", *options).exit_code == 0

    def failures(out, *operations):
        replay(suite, target=api.url, out=out, operations=operations)
        result = restmeter("gate", out, "--baseline", "old.json", *options, "--format", "json")
        return [row["message"] for row in json.loads(result.stdout) if not row["passed"]]

    assert failures("same", "GET /pets/{id}", "DELETE /pets/{id}") == []
    api.statuses["GET /pets/7"] = 404
    (lost,) = failures("lost", "GET /pets/{id}")
    assert "Lost: GET /pets/{" in lost
    if known_to != "gate":
        api.statuses["POST /pets"] = 400
        (lost,) = failures("never reached", "GET /pets/{id}")
        assert "was not called" in lost


def test_a_choice_of_all_operations_is_a_whole_run(api, write, tmp_path):
    everything = [steps[-1]["operation"] for steps in CASES.values()]
    replay(write_suite(write), target=api.url, out="run", operations=everything)
    assert "expected_operations" not in json.loads((tmp_path / "run/run.json").read_text())
