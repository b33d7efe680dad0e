"""What each end sees of the other, and what the row says, where a library would hide it."""

import pytest
from h2.errors import ErrorCodes
from http2_peers import BEGUN, MESSAGE, PASSED, client_of, head, scripted_api
from proxy_harness import quiet_recording, rows, wait_for

from restmeter.proxy_addons.http2.stream import WINDOW


@pytest.fixture(scope="module")
def api():
    with scripted_api() as api:
        yield api


@pytest.fixture(scope="module")
def proxy(api, tmp_path_factory):
    with quiet_recording(api.url, tmp_path_factory.mktemp("run"), "--max-body", "1kB") as proxy:
        yield proxy


@pytest.fixture
def client(proxy):
    with client_of(proxy) as client:
        yield client


@pytest.fixture
def path(request):
    return f"/{request.node.name}".replace(" ", "-")


@pytest.fixture
def server(api, client, path):
    """It has the first message of a call on stream 1, whose client has not finished."""
    client.call(path, ends=False)
    with api.accept() as server:
        server.next("DataReceived")
        yield server


def verdict(row):
    return row["outcome"], row["status"]


def test_an_answer_before_the_end_of_the_request_passes(proxy, client, server, path):
    server.send_headers(1, [*BEGUN, ("grpc-status", "8")], end_stream=True)
    server.reset_stream(1, ErrorCodes.NO_ERROR)
    answer = client.next("ResponseReceived")
    assert (dict(answer.headers)["grpc-status"], bool(answer.stream_ended)) == ("8", True)
    assert verdict(proxy.row(path)) == ("answered", 429)
    assert client.next("StreamReset").error_code == ErrorCodes.NO_ERROR


@pytest.mark.parametrize(
    ("code", "sends", "expected"),
    [
        (ErrorCodes.ENHANCE_YOUR_CALM, 0, ("dropped", None)),
        (ErrorCodes.REFUSED_STREAM, 0, ("refused", None)),
        (ErrorCodes.CANCEL, 1, ("dropped", None)),
        (ErrorCodes.INTERNAL_ERROR, 2, ("dropped", None)),
    ],
)
def test_the_apis_reset_reaches_the_client(proxy, client, server, path, code, sends, expected):
    if sends:
        server.h2.send_headers(1, BEGUN)
    if sends > 1:
        server.h2.send_data(1, MESSAGE)
    server.reset_stream(1, code)
    assert client.next("StreamReset").error_code == code
    row = proxy.row(path)
    assert (verdict(row), code.name in row["error"]) == (expected, True)
    assert b"grpc-status" not in (row["response_headers"] or b"")


def test_a_reset_at_the_deadline_is_a_timeout(proxy, client, server):
    client.call("/deadline", ("grpc-timeout", "1n"))
    server.next("StreamEnded")
    server.reset_stream(3, ErrorCodes.CANCEL)
    client.next("StreamReset")
    assert verdict(proxy.row("/deadline")) == ("timeout", None)


@pytest.mark.parametrize(
    ("timeout", "code", "sends", "expected"),
    [
        ("1n", "4", False, ("timeout", None)),
        ("1n", "1", False, ("timeout", None)),
        ("1n", "4", True, ("cut", 200)),
        ("1n", "13", False, ("answered", 500)),
        ("1H", "4", False, ("answered", 504)),
    ],
)
def test_giving_up_at_the_deadline_is_logged_as_if_the_client_had_been_first(
    proxy, client, server, path, timeout, code, sends, expected
):
    client.call(f"{path}/late", ("grpc-timeout", timeout))
    server.next("StreamEnded")
    server.send_headers(3, BEGUN)
    if sends:
        server.send_data(3, MESSAGE)
    server.send_headers(3, [("grpc-status", code)], end_stream=True)
    assert dict(client.next("TrailersReceived").headers) == {"grpc-status": code}
    row = proxy.row(f"{path}/late")
    assert verdict(row) == expected
    assert (b"grpc-status" in row["response_headers"]) == (row["outcome"] == "answered")
    assert ("deadline passed" in (row["error"] or "")) == (row["outcome"] != "answered")


def test_a_stream_has_a_row_before_its_first_message(proxy, client, server, path):
    server.send_headers(1, BEGUN)
    client.next("ResponseReceived")
    server.send_data(1, MESSAGE)
    assert client.next("DataReceived").data == MESSAGE
    assert verdict(proxy.row(path)) == ("cut", 200)
    client.reset_stream(1, ErrorCodes.CANCEL)
    assert server.next("StreamReset").error_code == ErrorCodes.CANCEL
    assert "the client reset" in proxy.row(path)["error"]


@pytest.mark.parametrize(
    ("status", "expected"), [("200", ("dropped", None)), ("404", ("answered", 404))]
)
def test_an_answer_without_a_grpc_status(proxy, client, server, path, status, expected):
    server.send_headers(1, [(":status", status)], end_stream=True)
    assert client.headers() == {":status": status}
    assert verdict(proxy.row(path)) == expected


@pytest.mark.parametrize("sent", [MESSAGE, MESSAGE[:3], MESSAGE[:6]], ids=len)
def test_an_api_that_dies_in_a_stream_is_unavailable(proxy, client, server, path, sent):
    server.send_headers(1, BEGUN)
    server.send_data(1, MESSAGE + sent)
    client.next("DataReceived")
    server.socket.close()
    trailers = client.next("TrailersReceived")
    assert (trailers and dict(trailers.headers)["grpc-status"]) == (
        "14" if sent == MESSAGE else None
    )
    row = proxy.row(path)
    assert (verdict(row), b"grpc-status" in row["response_headers"]) == (("dropped", None), False)


def test_goaway_ends_no_call(api, proxy, client, server, path):
    client.call("/unheard")
    server.next("StreamEnded")
    server.go_away(last_stream=1)
    with api.accept() as second:
        assert second.headers("RequestReceived")[":path"] == "/unheard"
        assert second.next("DataReceived").data == MESSAGE
        second.answer(1)
        server.answer(1)
        assert [client.headers("TrailersReceived") for _ in range(2)] == [dict(PASSED)] * 2
    assert [verdict(proxy.row(each)) for each in (path, "/unheard")] == [("answered", 200)] * 2


def test_a_connection_that_ends_before_its_first_call_is_tried_again(api, proxy, client):
    client.call("/second-try")
    with api.listener.accept()[0] as first:
        first.sendall(b"\0\0\0\x04\0\0\0\0\0" + b"\0\0\x08\x07" + bytes(13))  # SETTINGS, GOAWAY
        with api.accept() as second:
            second.answer(second.next("StreamEnded").stream_id)
            assert client.headers("TrailersReceived") == dict(PASSED)


def test_calls_wait_for_the_apis_limit_of_streams(api, proxy, client):
    streams = [client.call(f"/limited/{number}") for number in range(9)]
    with api.accept(most_streams=2) as server:  # h2 raises at a third
        server.next("StreamEnded")
        client.reset_stream(streams[5], ErrorCodes.CANCEL)
        proxy.await_row("/limited/5")
        heard = []
        for _ in range(8):
            request = server.next("RequestReceived")
            heard.append(dict(request.headers)[":path"][-1])
            server.answer(request.stream_id)
            client.next("TrailersReceived")
    assert "".join(heard) == "01234678"
    assert verdict(proxy.row("/limited/5")) == ("timeout", None)


def test_only_the_api_answers_a_ping_on_an_idle_stream(client, server):
    client.ping(b"is alive")
    client.settle()
    assert "PingAckReceived" not in [type(event).__name__ for event in client.seen]
    assert server.next("PingReceived").ping_data == b"is alive"
    assert client.next("PingAckReceived").ping_data == b"is alive"
    server.ping(b"and you?")
    assert server.next("PingAckReceived").ping_data == b"and you?"


@pytest.mark.parametrize("is_upload", [False, True])
def test_a_slow_reader_holds_the_sender_back(proxy, client, server, path, is_upload):
    server.send_headers(1, BEGUN)
    sender, reader = (client, server) if is_upload else (server, client)
    sent = 0
    sender.settle()
    while window := min(sender.h2.local_flow_control_window(1), 16000):
        sender.send_data(1, bytes(window))
        sender.settle()
        sent += window
        assert sent < 2 * WINDOW
    client.call(f"{path}/other")  # its headers do not wait for the first
    server.next("RequestReceived")
    assert server.headers("RequestReceived")[":path"] == f"{path}/other"
    reader.increment_flow_control_window(4 * WINDOW)
    reader.increment_flow_control_window(4 * WINDOW, 1)
    while sent:
        event = reader.next("DataReceived")
        sent -= len(event.data) * (event.stream_id == 1)
    sender.settle()
    assert sender.h2.local_flow_control_window(1) > WINDOW // 2


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        (("Upper", "a"), "does not allow"),
        (("connection", "close"), "does not allow"),
        ((":path", "/twice"), "repeated"),
        (("x", "a\r\ngrpc-status: 0"), "line break"),
    ],
    ids=["capitals", "connection", "two paths", "line break"],
)
def test_a_malformed_request_has_a_row_and_harms_no_other(
    proxy, client, server, path, extra, words
):
    client.send_headers(3, head(f"{path}/bad", extra), end_stream=True)
    assert client.headers() == {":status": "400"}
    row = proxy.row(f"{path}/bad")
    assert (verdict(row), words in row["error"]) == (("rejected", 400), True)
    assert b"\ngrpc-status" not in row["request_headers"]
    server.answer(1)
    assert client.headers("TrailersReceived") == dict(PASSED)


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (b"\0\0\x02\x01\x05\0\0\0\x01\xff\xff", "header block"),
        (b"GET / HTTP/1.1\r\n\r\n", "a frame of 4670804 bytes"),
        (b"\0\0\x09\x01\x05\0\0\0\x01half", "before the end of its headers"),
    ],
)
def test_bytes_that_are_no_request_have_a_row(proxy, client, sent, words):
    client.socket.sendall(sent)
    client.socket.shutdown(1)
    wait_for(lambda: any(words in (row["error"] or "") for row in rows(proxy.out)))


def test_a_request_that_is_no_call_is_an_ordinary_row(api, proxy, client):
    client.send_headers(1, head("/plain", ("expect", "100-continue"), method="PUT"))
    client.next("InformationalResponseReceived")
    client.send_data(1, b"x" * 2000, end_stream=True)
    with api.accept() as server:
        assert server.headers("RequestReceived")[":authority"] == api.url[7:]
        server.h2.send_headers(1, [(":status", "201"), ("location", f"{api.url}/new")])
        server.h2.send_data(1, b"made")
        server.send_headers(1, [("sum", "1")], end_stream=True)
        assert client.headers()["location"] == "http://proxy.test/new"
        assert client.headers("TrailersReceived") == {"sum": "1"}
    row = proxy.row("/plain")
    assert (verdict(row), row["method"], row["response_body"]) == (
        ("answered", 201),
        b"PUT",
        b"made",
    )
    assert (len(row["request_body"]), row["request_size"]) == (1024, 2000)
    assert row["request_headers"] == f"host: {api.url[7:]}\r\n".encode()
    assert row["response_headers"] == f"location: {api.url}/new\r\nsum: 1\r\n".encode()


def test_a_slow_body_that_is_no_call_is_streamed_both_ways(api, proxy, client):
    client.send_headers(1, head("/duplex"))
    client.send_data(1, b"ping")
    with api.accept() as server:
        assert server.next("DataReceived").data == b"ping"
        server.send_headers(1, [(":status", "500"), ("content-type", "text/event-stream")])
        server.send_data(1, b"pong")
        assert client.next("DataReceived").data == b"pong"
    assert client.next("StreamReset").error_code == ErrorCodes.INTERNAL_ERROR
    row = proxy.row("/duplex")
    assert (verdict(row), row["request_body"], row["response_body"]) == (
        ("cut", 500),
        b"ping",
        b"pong",
    )
