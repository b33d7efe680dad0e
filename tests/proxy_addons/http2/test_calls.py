"""grpcio on both sides of the real proxy."""

import queue
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_harness import code_of, shop_client, shop_server, tls_files
from proxy_harness import PATIENCE, Api, quiet_recording, recording, rows, verdicts, wait_for
from secured_api import every_byte

from restmeter.proxy_addons.grpc_calls import CODES, frame, frames, grpc_status


@pytest.fixture(scope="module")
def server():
    with shop_server() as server:
        yield server


@pytest.fixture(scope="module")
def proxy(server, tmp_path_factory):
    with quiet_recording(server.url, tmp_path_factory.mktemp("run"), "--max-body", "4kB") as proxy:
        yield proxy


@pytest.fixture(scope="module")
def client(proxy):
    with shop_client(proxy.url) as client:
        yield client


def all_that_is_seen(client):
    """What a client learns from each kind of call and each status."""
    m, seen, sent = client.m, [], (("x-text", "a b"), ("x-raw-bin", b"\0\xff\n"), ("x-text", "c"))
    for code in range(len(CODES)):
        order = m.Order(code=code, details="é %\n", count=code % 3, compress=code > 8, payload=b"p")
        call, numbers = client.probe.Many(order, metadata=sent), []
        code_of(lambda: numbers.extend(echo.number for echo in call))  # noqa: B023
        seen.append((numbers, call.code(), call.details(), call.trailing_metadata()))
    items = [m.CreateItemRequest(item=m.Item(name=str(number))) for number in range(50)]
    return seen, client.shop.Import(iter(items)).items


def test_a_client_gets_what_it_gets_without_the_proxy(server, proxy, client):
    with shop_client(server.url) as direct:
        assert all_that_is_seen(client) == all_that_is_seen(direct)
    *logged, imported = rows(proxy.out)[-len(CODES) - 1 :]
    assert [(row["outcome"], row["status"]) for row in logged] == [
        ("answered", status) for _, status in CODES
    ]
    assert [grpc_status(row["response_headers"]) for row in logged] == [*range(len(CODES))]
    assert (imported["method"], imported["path"]) == (b"POST", b"/shop.v1.Shop/Import")
    assert imported["request_headers"].startswith(f"host: {server.url[7:]}\r\n".encode())
    assert len(list(frames(imported["request_body"]))) == 50
    assert imported["response_body"] == frame(client.m.Count(items=50).SerializeToString())


def test_a_missing_method_is_501_unless_clients_try_it_by_themselves(proxy, client):
    for path in ("/shop.v1.Shop/Nope", "/grpc.health.v1.Health/Check", "/grpc.reflection.v9.R/Do"):
        assert code_of(client.channel.unary_unary(path), b"") == "UNIMPLEMENTED"
    assert verdicts(proxy.out)[-3:] == [("answered", 501), ("answered", 404), ("answered", 404)]


def test_large_messages_pass_whole_and_are_stored_cut(proxy, client):
    order = client.m.Order(payload=bytes(range(256)) * 12_000)
    assert client.probe.Once(order).payload == order.payload
    row = rows(proxy.out)[-1]
    assert (len(row["request_body"]), len(row["response_body"])) == (4096, 4096)
    assert row["response_size"] > row["request_size"] == 5 + order.ByteSize()


def test_each_message_of_a_conversation_passes_at_once(proxy, client):
    orders = queue.SimpleQueue()
    chat = client.probe.Chat(iter(orders.get, None))
    for number in range(3):
        orders.put(client.m.Order())
        assert next(chat).number == number
    assert verdicts(proxy.out)[-1] == ("cut", 200)
    orders.put(None)
    assert list(chat) == []
    assert verdicts(proxy.out)[-1] == ("answered", 200)


def test_deadlines_and_cancellation_reach_the_server(server, proxy, client):
    assert 500 < client.probe.Once(client.m.Order(), timeout=1000).time_remaining_s < 1100
    call = client.probe.Many(client.m.Order(count=1, wait_s=PATIENCE))
    next(call)
    call.cancel()
    assert server.process.stdout.readline() == "the client left\n"
    assert verdicts(proxy.out)[-1] == ("cut", 200)
    count, order = len(rows(proxy.out)), client.m.Order(wait_s=PATIENCE)
    assert code_of(client.probe.Once, order, timeout=0.3) == "DEADLINE_EXCEEDED"
    wait_for(lambda: len(rows(proxy.out)) > count)
    assert verdicts(proxy.out)[-1] in [("timeout", None), ("answered", 504)]  # whoever was first


def test_many_calls_at_once_have_a_row_each(proxy, client):
    count, numbers = len(rows(proxy.out)), [b"%d" % number for number in range(400)]
    calls = [client.probe.Once.future(client.m.Order(payload=number)) for number in numbers]
    assert [call.result().payload for call in calls] == numbers
    assert verdicts(proxy.out)[count:] == [("answered", 200)] * 400


def test_an_api_that_dies_or_is_down_is_unavailable(tmp_path):
    with (
        shop_server() as server,
        recording(server.url, tmp_path) as proxy,
        shop_client(proxy.url) as client,
    ):
        silent = client.probe.Once.future(client.m.Order(wait_s=PATIENCE))
        begun = client.probe.Many(client.m.Order(count=1, wait_s=PATIENCE))
        next(begun)
        server.process.kill()
        server.process.wait()
        assert {silent.code().name, code_of(lambda: begun)} == {"UNAVAILABLE"}
        assert code_of(client.probe.Once, client.m.Order()) == "UNAVAILABLE"
    assert Counter(verdicts(tmp_path)) == {
        ("dropped", None): 2,
        ("refused", None): 1,
    }


def test_calls_that_outlast_the_recording_have_rows(server, tmp_path):
    with recording(server.url, tmp_path) as proxy, shop_client(proxy.url) as client:
        silent = client.probe.Once.future(client.m.Order(wait_s=PATIENCE))
        begun = client.probe.Many(client.m.Order(count=1, wait_s=PATIENCE))
        next(begun)
        status, output = proxy.stop()
        assert (status, output.count("\n"), silent.code().name) == (0, 1, "UNAVAILABLE")
    assert Counter(verdicts(tmp_path)) == {("unfinished", None): 1, ("cut", 200): 1}


def test_an_api_without_http2_is_named_as_such(tmp_path):
    with Api() as api, recording(api.url, tmp_path) as proxy, shop_client(proxy.url) as client:
        assert code_of(client.probe.Once, client.m.Order()) == "UNAVAILABLE"
    (row,) = rows(tmp_path)
    assert (row["outcome"], "HTTP/2" in row["error"]) == ("refused", True)


def test_every_answered_call_survives_a_kill(server, tmp_path):
    answered, enough = [], threading.Event()

    def keep_calling(worker):
        for number in range(1_000_000):
            order = client.m.Order(payload=b"%d/%d" % (worker, number), count=3)
            try:
                next(client.probe.Many(order)) if worker % 2 else client.probe.Once(order)
            except grpc.RpcError:
                return
            answered.append(frame(order.SerializeToString()))
            if len(answered) > 300:
                enough.set()

    with (
        recording(server.url, tmp_path) as proxy,
        shop_client(proxy.url) as client,
        ThreadPoolExecutor(8) as pool,
    ):
        pool.map(keep_calling, range(8))
        enough.wait(PATIENCE)
        proxy.kill()
    logged = Counter(row["request_body"] for row in rows(tmp_path) if row["status"] == 200)
    assert len(answered) > 300
    assert {logged[sent] for sent in answered} == {1}


def test_tls_on_both_sides(tmp_path):
    certificate, key = tls_files(tmp_path)
    out, codes = tmp_path / "run", []
    with shop_server(certificate, key) as server:
        for options in [], ["--insecure"], ["--ca-file", certificate, "--spec", "reflection"]:
            with recording(server.url, out, *options) as proxy:
                for trusted in None, (out / "proxy.pem").read_bytes():
                    with shop_client(proxy.url, trusted) as client:
                        codes.append(code_of(client.probe.Once, client.m.Order()))
    assert codes == ["UNAVAILABLE"] * 2 + ["OK"] * 4
    assert verdicts(out) == [("refused", None)] * 2 + [("answered", 200)] * 4
    assert "verify failed" in rows(out)[0]["error"]
    assert b"PRIVATE KEY" not in every_byte(out)
    assert b"ListItemsRequest" in (out / "descriptors.binpb").read_bytes()
