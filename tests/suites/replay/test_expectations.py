"""How a replay judges steps that expect something, against a server that answers as it is told."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from builders import restmeter, rows

from restmeter.suites.replay.cast import Cast


class Told(BaseHTTPRequestHandler):
    """Answers /STATUS with that status and the request's own body."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append((self.path, self.headers["Authorization"], body.decode()))
        if self.path == "/login":
            self.path, body = "/200", b'{"token": "tok-0123456789"}'
        self.send_response(int(self.path[1:4]))
        self.send_header("Content-Length", len(body))
        self.send_header("Location", "/things/41")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


def account(name, value):
    return {"name": name, "fixedHeaders": [{"name": "Authorization", "value": value}]}


@pytest.fixture
def replay(tmp_path):
    def replay(*steps, answers=None, accounts=("ann",), after=()):
        cases = [{"name": f"t{n or ''}", "steps": each} for n, each in enumerate((steps, *after))]
        suite = {"restmeter_suite": 2, "api": "a", "cases": cases}
        (tmp_path / "s.json").write_text(json.dumps(suite | {"answers": answers or {}}))
        auth = [account(name, basic(f"{name}:short")) for name in accounts]
        (tmp_path / "auth.json").write_text(json.dumps({"auth": auth}))
        target = ("--target", f"http://127.0.0.1:{server.server_port}")
        options = ("--out", tmp_path / "run", "--format", "json")
        options += ("--auth", tmp_path / "auth.json") * bool(accounts)
        result = restmeter("replay", tmp_path / "s.json", *target, *options)
        row = json.loads(result.stdout)[len(after)]
        assert result.exit_code == (row["result"] == "failed")
        return row | {"said": result.stderr, "seen": server.seen}

    with ThreadingHTTPServer(("127.0.0.1", 0), Told) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield replay
        server.shutdown()


def step(status, expect="2XX", **more):
    return {"operation": "POST /{s}", "path": {"s": status}, "expect": expect} | more


@pytest.mark.parametrize(
    ("expect", "status", "result", "summary"),
    [
        ("2XX", 201, "passed", "1 of 1 reached a 2XX (100%).\n"),
        ("2XX", 422, "failed", "0 of 1 reached a 2XX (0%). The others: 1 refused with 422."),
        ("2XX", 404, "failed", "1 never got past 404"),
        ("2XX", 302, "failed", "1 ended with 302"),
        ("2XX", 429, "blocked", "1 refused with 429"),
        ("2XX or refused", 422, "refused", "1 refused with 422"),
        ("2XX or refused", 401, "blocked", "1 never got past 401"),
        ("2XX or refused", 403, "blocked", "1 never got past 403"),
        ("2XX or refused", 404, "blocked", "1 never got past 404"),
        ("2XX or refused", 500, "failed", "1 ended with 500"),
        ("4XX", 200, "failed", "1 of 1"),
        ("4XX", 403, "passed", "0 of 1"),
        (None, 404, "passed", "0 of 1"),
    ],
)
def test_statuses(replay, expect, status, result, summary):
    row = replay(step(status, expect))
    assert (row["result"], summary in row["said"]) == (result, True)


def test_a_test_goes_on_after_a_check_let_someone_through(replay):
    row = replay(step(200, "4XX"), step(404, role=1))
    assert (row["result"], row["step"], len(row["seen"])) == ("failed", 1, 2)
    assert row["error"].endswith("should refuse a request without credentials, but gave 200")


def test_what_another_account_has_used_up_blocks_nothing(replay):
    assert replay(step(200, None), step(404, "2XX or refused", role=1))["result"] == "passed"


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ({"id": 2.5, "tags": [], "more": 1}, None),
        ({"id": None, "tags": [{"x": 1}, {"name": "a"}]}, None),
        ({"tags": []}, "id is missing"),
        ({"id": "1", "tags": [{}]}, "id is of type string, not number, tags[].name is missing"),
        ("<html>", "no longer answers with JSON"),
    ],
)
def test_shapes(replay, body, error):
    answers = {"POST /{s}": {"id": "number", "tags": [{"name": "string"}]}}
    row = replay(step(200, body=body), {"operation": "POST /204"}, answers=answers)
    assert len(row["seen"]) == 2  # the step after a wrong shape is sent too
    assert (row["result"], row["step"]) == (("failed", 1) if error else ("passed", 2))
    assert (row["error"] or "").endswith(error or "")


def test_values_are_filled_in(replay):
    first = {"a": "n-${unique}", "b": "${unique}", "c": "${unique:AA9}", "d": "$${unique}"}
    second = {"a": "${step1/sent/body/a}", "b": "${unique}", "n": "${step1/location/id}"}
    row = replay(step(201, body=first), step(200, body=second | {"to": "user:${role1/login}"}))
    one, two = (json.loads(body) for *_, body in row["seen"])
    assert one["a"] == f"n-{one['b']}" == two["a"] != f"n-{two['b']}"
    assert (one["c"][:2].isupper(), one["c"][2:].isdigit(), one["d"]) == (True, True, "${unique}")
    assert (two["n"], two["to"]) == (41, "user:ann")


def test_the_administrator_takes_no_number_and_a_new_account_logs_in_as_the_others_do(replay):
    sign_up = step(201, signs_up=True, body={"username": "nel", "password": "pw"})
    roles = [step(200, role=role) for role in (1, "admin", "new")]
    row = replay(sign_up, *roles, accounts=("Site Admin", "ann"))
    logins = ("ann:short", "Site Admin:short", "nel:pw")
    assert [sent for _, sent, _ in row["seen"]] == [None, *map(basic, logins)]


@pytest.mark.parametrize(("role", "advice"), [("admin", "named admin"), (2, "for role 2")])
def test_a_test_without_its_account_is_blocked(replay, role, advice):
    row = replay(step(200, role=role))
    assert (row["result"], advice in row["error"], row["seen"]) == ("blocked", True, [])


def test_a_login_leaves_neither_password_nor_token_in_the_run(replay, tmp_path):
    row = replay({"operation": "POST /login", "body": {"password": "${role1/password}"}})
    assert row["seen"][0][2] == '{"password": "short"}'
    (logged,) = rows(
        "sql", tmp_path / "run", "select request_text, response_text from interactions"
    )
    assert list(logged.values()) == ['{"password": "*****"}', '{"token": "**************"}']


def test_an_id_is_read_from_a_token():
    claims = base64.urlsafe_b64encode(b'{"sub": "7", "email": "a@b.test"}').decode().rstrip("=")
    player = Cast([account("a", f"Bearer eyJh.{claims}.x")], "http://127.0.0.1:1", [1]).player(1)
    assert [player.fact(name) for name in ("id", "login", "password")] == [7, "a@b.test", None]


@pytest.mark.parametrize(("expect", "result"), [("2XX", "failed"), ("2XX or refused", "blocked")])
def test_a_suite_does_not_pass_for_want_of_an_auth_file(replay, expect, result):
    row = replay(step(401, expect, role=1), accounts=())
    assert (row["result"], "Add --auth FILE" in row["error"]) == (result, True)


@pytest.mark.parametrize(
    ("statuses", "culprit"),
    [
        pytest.param([200, *[401] * 5], "t1", id="the last that got in"),
        pytest.param([401, 401, 200, *[401] * 5], "t", id="an open route in between"),
        pytest.param([*[401] * 5, 200, 200], None, id="they got in again"),
    ],
)
def test_the_test_that_locked_the_accounts_out_is_named(replay, statuses, culprit):
    after = [[step(status, "2XX or refused", role=1)] for status in statuses]
    said = replay(step(200, role=1), after=after)["said"]
    assert re.findall(r"mostly got 401 after the test '(\w+)'", said) == [culprit] * bool(culprit)
