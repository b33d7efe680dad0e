"""What the options of `record` do with calls."""

import gzip
import json
import subprocess
import sys

import pytest
from builders import restmeter
from builders import rows as printed_rows
from grpc_harness import SERVER, TOKEN, code_of, shop_client, shop_server
from http2_peers import BEGUN, client_of, scripted_api
from measured_runs import assert_exact_to_the_request, lines_by_request
from proxy_harness import PATIENCE, Api, command, recording, rows, verdicts
from secured_api import account, every_byte, secured
from tiny_jvm import free_port

import restmeter as library
from restmeter.proxy_addons.grpc_calls import frames

ADDON = """
from mitmproxy import http

def request(flow):
    flow.request.headers["X-Added"] = "by an addon"
    if flow.request.path.endswith("/DeleteItem"):
        denied = {"content-type": "application/grpc", "grpc-status": "7"}
        flow.response = http.Response.make(200, b"", denied)
    elif flow.request.path.endswith("/Quote"):
        flow.kill()

async def response(flow):
    if flow.response.trailers:
        flow.response.trailers["x-seen"] = "yes"
"""


@pytest.fixture(scope="module")
def server():
    with shop_server() as server:
        yield server


@pytest.fixture(scope="module")
def proxy(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    user = {
        "name": "ada",
        "fixedHeaders": [{"name": "Authorization", "value": f"Bearer {TOKEN}"}],
    }
    (folder / "auth.json").write_text(json.dumps({"auth": [user]}))
    (folder / "addon.py").write_text(ADDON)
    options = ["--auth", folder / "auth.json", "-s", folder / "addon.py", "--timeout", "1s"]
    with recording(server.url, folder / "run", *options) as proxy:
        yield proxy


@pytest.fixture
def client(proxy):
    with shop_client(proxy.url) as client:
        yield client


def test_addons_change_answer_and_kill_calls(proxy, client):
    _, call = client.probe.Once.with_call(client.m.Order())
    assert dict(call.trailing_metadata()) == {"x-added": "by an addon", "x-seen": "yes"}
    assert b"x-seen" not in rows(proxy.out)[-1]["response_headers"]
    assert code_of(client.shop.DeleteItem, client.m.ItemId()) == "PERMISSION_DENIED"
    assert code_of(client.shop.Quote, client.m.QuoteRequest()) == "INTERNAL"
    assert verdicts(proxy.out)[-2:] == [("addon", 403), ("rejected", None)]


def test_calls_are_signed_in_and_the_token_is_not_logged(proxy, client):
    who_am_i = client.channel.unary_unary("/shop.v1.Shop/WhoAmI")
    assert client.m.Session.FromString(who_am_i(b"")).username == "ada"
    assert client.shop.Login(client.m.LoginRequest()).access_token == TOKEN
    order = client.m.Order(payload=TOKEN.encode() * 20, compress=True)
    assert client.probe.Once(order).payload == order.payload
    (stored,) = frames(rows(proxy.out)[-1]["response_body"])
    plain = gzip.decompress(stored.data) if stored.is_compressed else stored.data
    assert client.m.Echo.FromString(plain).payload == b"*" * len(order.payload)
    assert TOKEN.encode() not in every_byte(proxy.out)


def test_the_timeout_spares_a_stream_that_has_begun(proxy, client):
    begun = client.probe.Many(client.m.Order(count=1, wait_s=1.5))
    assert code_of(client.probe.Once, client.m.Order(wait_s=PATIENCE)) == "DEADLINE_EXCEEDED"
    assert code_of(lambda: begun) == "OK"
    assert set(verdicts(proxy.out)[-2:]) == {("timeout", None), ("answered", 200)}


def test_an_unauthenticated_call_brings_a_new_login(tmp_path):
    with secured() as logins, scripted_api() as api:
        user = account(endpoint=None, externalEndpointURL=f"{logins.url}/login")
        (tmp_path / "auth.json").write_text(json.dumps({"auth": [user]}))
        with (
            recording(api.url, tmp_path / "run", "--auth", tmp_path / "auth.json") as proxy,
            client_of(proxy) as client,
        ):
            client.call("/a.B/C")
            tokens = []
            with api.accept() as server:
                for stream, code in (1, "0"), (3, "16"), (5, "0"):
                    tokens.append(server.headers("RequestReceived")["authorization"][-3])
                    server.send_headers(stream, BEGUN)
                    server.send_headers(stream, [("grpc-status", code)], end_stream=True)
                    client.next("StreamEnded")
                    client.call("/a.B/C")
    assert tokens == ["1", "1", "2"]


def test_reflection_is_kept_only_if_asked_for_and_makes_no_rows(server, proxy, tmp_path):
    assert not (proxy.out / "descriptors.binpb").exists()
    with library.record(server.url, out=tmp_path, spec="reflection") as recorded:
        assert b"ListItemsRequest" in (tmp_path / "descriptors.binpb").read_bytes()
        with shop_client(recorded.url) as client:
            client.probe.Once(client.m.Order())
    assert [row["path"] for row in rows(tmp_path)] == [b"/shop.v1.Probe/Once"]
    (run,) = printed_rows("metrics", tmp_path)
    assert (run["operations_covered"], run["operations_total"]) == (1, 11)


def test_a_server_without_reflection_leaves_no_run(tmp_path):
    with Api() as api:
        arguments = command(api.url, tmp_path / "run", "--spec", "reflection")
        result = subprocess.run(arguments, capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, "cannot ask" in result.stderr) == (2, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("start", [("record", "--target", "http://127.0.0.1:1"), ("attach", "a")])
def test_a_file_is_no_spec_for_a_recording(start):
    result = restmeter(*start, "--spec", "shop.proto")
    assert result.exit_code == 2
    assert "Give files to the commands that read the run" in result.stderr


@pytest.mark.slow
def test_each_call_has_its_own_lines(tmp_path):
    port = free_port()
    options = ["--code", SERVER.parent, "--per-request", "--spec", "reflection"]
    api = ["--", sys.executable, SERVER, port]
    with recording(f"http://127.0.0.1:{port}", tmp_path, *options, *api) as proxy:
        with shop_client(proxy.url) as client:
            calls = [client.shop.GetItem.future(client.m.ItemId()) for _ in range(5)]
            assert {call.code().name for call in calls} == {"NOT_FOUND"}
            client.shop.Login(client.m.LoginRequest())
        proxy.stop()
    lines = lines_by_request(tmp_path)
    assert [len(lines[seq]) for seq in range(1, 7)] == [2, 2, 2, 2, 2, 1]
    assert_exact_to_the_request(tmp_path)
