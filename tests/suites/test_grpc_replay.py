"""Suites and logged calls against real gRPC servers, and the whole loop."""

import json
import subprocess
import sys

import needs
import pytest
import yaml
from builders import restmeter
from grpc_harness import (
    ETCD_PROTO,
    SERVER,
    SHOP_PROTO,
    TOKEN,
    etcd_server,
    etcdctl,
    shop_around,
    shop_client,
    shop_server,
    tls_files,
)
from grpc_runs import call, m, write_calls
from proxy_harness import rows as logged_rows
from tiny_jvm import free_port

from restmeter.demo.proxy import recording
from restmeter.proxy_addons.grpc_calls import frame

PASSWORD = "pw1"
AUTH = f"""
auth:
  - name: ada
    loginEndpointAuth:
      endpoint: /shop.v1.Shop/Login
      verb: POST
      contentType: application/json
      payloadRaw: '{{"username": "ada", "password": "{PASSWORD}"}}'
      token:
        extractFrom: body
        extractSelector: /access_token
        sendIn: header
        sendName: Authorization
        sendTemplate: Bearer {{token}}
"""


@pytest.fixture(scope="module")
def shop():
    with shop_server() as server:
        yield server.url


def replay(source, target, out, *options):
    """The rows by test."""
    result = restmeter(
        "replay", source, "--target", target, "--out", out, "--format", "json", *options
    )
    assert result.exit_code in (0, 1), result.stderr
    return {row["test"]: row for row in json.loads(result.stdout)}


def step(method, body=None, **keys):
    return {"operation": f"POST /shop.v1.{method}", "body": body, "expect": "2XX"} | keys


def run_suite(folder, target, cases, *options, answers=None):
    suite = {"restmeter_suite": 2, "api": "shop", "answers": answers or {}}
    suite["cases"] = [{"name": name, "steps": steps} for name, steps in cases.items()]
    (path := folder / "suite.yaml").write_text(yaml.safe_dump(suite))
    rows = replay(path, target, folder / "out", "--spec", SHOP_PROTO, *options)
    return {name: (row["result"], row["error"]) for name, row in rows.items()}


def test_results_name_the_code_or_what_does_not_fit(tmp_path, shop):
    create = step("Shop/CreateItem", {"item": {"name": "lamp", "size": "LARGE"}})
    listed = step("Shop/ListItems", {"newest_first": True})
    cases = {
        "stream": [create, listed, step("Shop/GetItem", {"item_id": "${step2/body/0/item_id}"})],
        "refusal": [step("Shop/GetItem", {"item_id": "7"})],
        "crash": [step("Probe/Many", {"code": 15, "details": "all gone", "count": 1})],
        "field": [step("Shop/GetItem", {"id": "7"})],
        "binding": [create, step("Probe/Once", {"count": "${step1/body/name}"})],
        "upload": [step("Shop/Import")],
        "unknown": [step("Shop/Gone", content_type="application/grpc")],
    }
    found = run_suite(tmp_path, shop, cases)
    wanted = {
        "stream": ("passed", ""),
        "refusal": ("failed", "should give 2XX, not NOT_FOUND (404): there is no item 7"),
        "crash": ("failed", "status DATA_LOSS (500): all gone"),
        "field": ("blocked", "its body cannot be sent: it does not fit shop.v1.ItemId"),
        "binding": ("blocked", "it does not fit shop.v1.Order"),
        "upload": ("blocked", "is client-streaming"),
        "unknown": ("blocked", "the specification has no method /shop.v1.Shop/Gone"),
    }
    for name, (result, text) in wanted.items():
        assert found[name][0] == result, found[name]
        assert text in (found[name][1] or "")


def test_a_zero_is_no_missing_field_but_an_unset_message_and_a_removed_field_are(tmp_path, shop):
    outline = {"cents": "string", "tags": ["string"], "labels": {"a": "string"}, "size": "string"}
    outline |= {"owner": {"email": "string"}, "colour": "string", "name": "number"}
    cases = {"create": [step("Shop/CreateItem", {"item": {"name": "lamp"}})]}
    found = run_suite(tmp_path, shop, cases, answers={"POST /shop.v1.Shop/CreateItem": outline})
    assert found["create"][1].partition(", ")[2] == (
        "colour is missing, name is of type string, not number, owner is missing"
    )


def test_only_a_stream_that_may_stay_open_may_do_so(tmp_path, shop):
    cases = {
        "watch": [step("Probe/Many", {"count": 2, "wait_s": 60}, stays_open=True)],
        "silent": [step("Probe/Many", {"wait_s": 60}, stays_open=True)],
        "stuck": [step("Probe/Many", {"count": 2, "wait_s": 60})],
    }
    assert run_suite(tmp_path, shop, cases, "--timeout", "1500ms", "--concurrency", "3") == {
        "watch": ("passed", None),
        "silent": ("passed", None),
        "stuck": ("failed", "timeout after 1.5 s"),
    }


def test_a_watch_in_the_traffic_passes_as_a_test_and_as_a_logged_call(tmp_path, shop):
    watch = call("Probe/Many", m.Order(count=1, wait_s=60), [m.Echo(number=1)], code=None)
    run, suite = write_calls(tmp_path / "run", [watch]), tmp_path / "suite.yaml"
    only = "--operation", "POST /shop.v1.Probe/Many"
    restmeter("generate", run, "--spec", SHOP_PROTO, "-o", suite, *only)
    for number, source in enumerate((suite, run)):
        results = replay(source, shop, tmp_path / f"out{number}")
        assert {row["result"] for row in results.values()} == {"passed"}


def test_an_account_logs_in_by_a_call_and_its_secrets_stay_out_of_the_run(tmp_path, shop):
    (auth := tmp_path / "auth.yaml").write_text(AUTH)
    login = {"username": "${role1/login}", "password": "${role1/password}"}
    cases = {
        "me": [step("Shop/WhoAmI", expect="4XX"), step("Shop/WhoAmI", role=1)],
        "login": [step("Shop/Login", login)],
    }
    assert set(run_suite(tmp_path, shop, cases, "--auth", auth).values()) == {("passed", None)}
    rows = logged_rows(tmp_path / "out")
    assert m.LoginRequest.FromString(rows[-1]["request_body"][5:]).password == "***"
    assert TOKEN not in repr(rows)


@pytest.mark.parametrize("spec", [(), ("--spec", SHOP_PROTO)], ids=["bare", "decoded"])
def test_logged_calls_and_faults_are_sent_with_their_own_frames(tmp_path, shop, spec):
    crash = frame(m.Order(code=13).SerializeToString() + b"\xf8\x07\x01")  # with an unknown field
    calls = [call("Probe/Chat", [m.Order(payload=b"a")] * 2), call("Probe/Once", crash, code=13)]
    run = write_calls(tmp_path / "run", calls)
    results = replay(run, shop, tmp_path / "all", *spec)
    assert [row["result"] for row in results.values()] == ["passed", "failed"]
    (fault,) = replay(run, shop, tmp_path / "faults", "--faults", *spec).values()
    assert (fault["result"], fault["error"]) == ("remains", "status INTERNAL (500)")
    sent = [row["request_body"] for out in ("all", "faults") for row in logged_rows(tmp_path / out)]
    assert sent == [calls[0].request_body, crash, crash]


def test_a_target_with_tls(tmp_path, monkeypatch):
    files = tls_files(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(files[0]))
    with shop_server(*files) as server:
        found = run_suite(tmp_path, server.url, {"once": [step("Probe/Once")]})
    assert found == {"once": ("passed", None)}


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """A suite from only passing traffic, which went through the real proxy."""
    folder = tmp_path_factory.mktemp("loop")
    with (
        shop_server() as server,
        recording(server.url, folder / "run", "shop/client/1", folder / "proxy.log") as url,
        shop_client(url) as client,
    ):
        shop_around(client)
    result = restmeter(
        "generate", folder / "run", "--spec", SHOP_PROTO, "-o", folder / "suite.yaml"
    )
    assert result.exit_code == 0, result.stderr
    return folder / "suite.yaml"


@pytest.mark.slow
def test_the_planted_crash_is_found_traced_and_reproduced(tmp_path, generated):
    needs.program("grpcurl")
    lines = SERVER.read_text().splitlines()
    planted = next(n for n, line in enumerate(lines, 1) if "# planted" in line)
    with (log := tmp_path / "api.log").open("w") as file, shop_server(log=file) as server:
        rows = replay(
            generated, server.url, tmp_path / "out", "--server-log", log, "--log-wait", "5ms"
        )
        failed = [row for row in rows.values() if row["result"] == "failed"]
        assert {(row["file"], row["line"], row["request"]) for row in failed} == {
            (str(SERVER), planted, "POST /shop.v1.Shop/Quote")
        }
        assert failed[0]["error"].startswith("status UNKNOWN (500): ZeroDivisionError")
        line = failed[0]["curl"].splitlines()[-1]
        again = subprocess.run(["sh", "-c", line], capture_output=True, text=True)
    assert "Code: Unknown" in again.stderr
    assert "by zero" in again.stderr


@pytest.mark.slow
def test_lines_by_request_shrink_a_suite_and_choose_the_tests_of_a_change(tmp_path, generated):
    port, small = free_port(), tmp_path / "small.yaml"
    url, api = f"http://127.0.0.1:{port}", ("--", sys.executable, SERVER, port)
    options = "--code", SERVER.parent, "--per-request", "--minimize", small
    everything = replay(generated, url, tmp_path / "all", *options, *api)
    assert 5 <= len(yaml.safe_load(small.read_text())["cases"]) < len(everything) / 2
    lines = SERVER.read_text().splitlines()
    at = next(n for n, line in enumerate(lines) if "del self.items" in line)
    hunk = [f" {lines[at - 1]}", f"-{lines[at]}", f"+{lines[at]} or None", f" {lines[at + 1]}"]
    head = f"--- a/server.py\n+++ b/server.py\n@@ -{at},3 +{at},3 @@\n"
    (diff := tmp_path / "change.diff").write_text(head + "\n".join(hunk) + "\n")
    chosen = replay(
        generated, url, tmp_path / "some", "--diff", diff, "--earlier", tmp_path / "all", *api
    )
    assert "POST /shop.v1.Shop/DeleteItem" in chosen
    assert "POST /shop.v1.Shop/GetItem" not in chosen


@pytest.mark.slow
def test_the_loop_on_etcd(tmp_path):
    run, suite, baseline = tmp_path / "run", tmp_path / "suite.yaml", tmp_path / "baseline.json"
    with (
        etcd_server(tmp_path / "recorded") as etcd,
        recording(etcd, run, "etcd/etcdctl/1", tmp_path / "proxy.log") as url,
    ):
        for name in ("web", "db"):
            lease = etcdctl(url, "lease", "grant", "600").stdout.split()[1]
            for words in (
                f"put /live/{name} up --lease {lease}",
                f"get /live/{name}",
                "get /live/ --prefix --keys-only",
                f"del /live/{name}",
                f"lease revoke {lease}",
            ):
                assert etcdctl(url, *words.split()).returncode == 0
    assert restmeter("generate", run, "--spec", ETCD_PROTO, "-o", suite).exit_code == 0
    assert 'lease: "${step1/body/ID}"' in suite.read_text()
    with etcd_server(tmp_path / "fresh") as etcd:
        for out in ("first", "second"):
            rows = replay(suite, etcd, tmp_path / out).values()
            assert len(rows) > 10
            assert {row["result"] for row in rows} == {"passed"}
    assert restmeter("gate", tmp_path / "first", "--save-baseline", baseline).exit_code == 0
    verdict = restmeter("gate", tmp_path / "second", "--baseline", baseline)
    assert verdict.exit_code == 0, verdict.output
