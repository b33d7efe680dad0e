"""What each kind of exchange looks like to the client and in the log."""

import time

import pytest
from proxy_harness import LARGE, Api, read_until, recording, rows, wait_for

ADDON = """
from mitmproxy import http

class Recorder:
    def request(self, flow):
        if flow.request.path == "/blocked":
            flow.response = http.Response.make(471, b"no")
        if flow.request.path == "/killed":
            flow.kill()
        if flow.request.path == "/login":
            flow.request.headers["Token"] = "abc"
        if flow.request.path == "/addon-fails":
            raise ValueError("oops")

    def response(self, flow):
        if flow.request.path == "/chunked/changed":
            flow.response = http.Response.make(201, flow.response.content.upper())

addons = [Recorder()]
"""


@pytest.fixture(scope="module")
def api():
    with Api() as api:
        yield api


@pytest.fixture(scope="module")
def proxy(api, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exchanges")
    (folder / "addon.py").write_text(ADDON)
    with recording(
        api.url, folder / "run", "--max-body", "1kB", "-s", folder / "addon.py"
    ) as proxy:
        yield proxy
        status, output = proxy.stop()
    assert status == 0
    assert "crashed" not in output
    assert output.count("Addon error") == output.count("Addon error: oops")


def summary(row):
    return row["outcome"], row["status"], row["response_body"]


def test_bytes_are_kept_as_sent(proxy):
    before = time.time()
    sent = b"PoSt /\xff%zz?a=\xe9 HTTP/1.1\r\nX: \xfe\r\nX: 2\r\nContent-Length: 2\r\n\r\n\0\xff"
    with proxy.send(sent) as client:
        read_until(client, b"\0\xff")
    (row,) = [row for row in rows(proxy.out) if row["method"] == b"PoSt"]
    assert row["path"] == b"/\xff%zz?a=\xe9"
    assert row["request_headers"].startswith(b"X: \xfe\r\nX: 2\r\nContent-Length: 2\r\n")
    assert row["response_headers"] == b"Content-Length: 2\r\n"
    assert row["request_body"] == row["response_body"] == b"\0\xff"
    assert before <= row["started_at"] <= row["responded_at"] <= time.time()


@pytest.mark.parametrize(
    ("path", "heard", "logged"),
    [
        ("/gzip", (500, b"\xff\0\xfe"), ("answered", 500, b"\xff\0\xfe")),
        ("/chunked", (200, b"firstlast"), ("answered", 200, b"firstlast")),
        ("/eof", (200, b"ok"), ("answered", 200, b"ok")),
        ("/hints", (200, b"ok"), ("answered", 200, b"ok")),
        ("/trailers", (200, b"ok"), ("answered", 200, b"ok")),
        ("/blocked", (471, b"no"), ("addon", 471, b"no")),
        ("/addon-fails", (200, b""), ("answered", 200, b"")),
        ("/chunked/changed", (201, b"FIRSTLAST"), ("answered", 200, b"firstlast")),
    ],
)
def test_the_row_is_there_when_the_answer_is(proxy, path, heard, logged):
    assert proxy.call(path) == heard
    assert summary(proxy.row(path)) == logged


@pytest.mark.parametrize(
    ("path", "heard", "logged"),
    [
        ("/drop", b"HTTP/1.1 502", ("dropped", None, None)),
        ("/garbage", b"HTTP/1.1 502", ("dropped", None, None)),
        ("/cut", b"HTTP/1.1 500", ("cut", 500, b"half")),
        ("/status", b"HTTP/1.1 999", ("dropped", None, b"")),
        ("/killed", b"", ("rejected", None, None)),
    ],
)
def test_a_failure_gets_a_row_that_says_why(proxy, path, heard, logged):
    with proxy.send(b"GET %s HTTP/1.1\r\nConnection: close\r\n\r\n" % path.encode()) as client:
        assert read_until(client)[:12] == heard
    row = proxy.row(path)
    assert summary(row) == logged
    assert row["error"]


@pytest.mark.parametrize(
    ("method", "path", "header", "error"),
    [
        ("GET", "/a b", "A: 1", "request line"),
        ("GET", "/colon", "no colon", "header line"),
        ("POST", "/length", "Content-Length: x", "content-length"),
        ("GET", "/name", "A B: 1", "header name"),
        ("CONNECT", "127.0.0.1:1", "A: 1", "connect"),
    ],
)
def test_rejected_requests_get_a_row(proxy, method, path, header, error):
    with proxy.send(f"{method} {path} HTTP/1.1\r\n{header}\r\n\r\n".encode()) as client:
        assert read_until(client).startswith(b"HTTP/1.1 400")
    row = proxy.row(path)
    assert (row["outcome"], row["status"], row["method"]) == ("rejected", 400, method.encode())
    assert row["request_headers"] == f"{header}\r\n".encode()
    assert error in row["error"].lower()


@pytest.mark.parametrize(
    ("path", "rest", "outcome", "body"),
    [
        ("/half-head", b"A: ", "dropped", b""),
        ("/half-body", b"Content-Length: 9\r\n\r\nhalf", "dropped", b"half"),
        ("/bad-chunk", b"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\nzz\r\n", "rejected", b"a"),
    ],
)
def test_incomplete_requests_get_a_row(proxy, path, rest, outcome, body):
    proxy.send(b"POST %s HTTP/1.1\r\n%s" % (path.encode(), rest)).close()
    row = proxy.await_row(path)
    assert (row["outcome"], row["status"], row["request_body"]) == (outcome, None, body)


def test_a_client_that_gives_up_is_a_timeout(api, proxy):
    with proxy.send(b"GET /hang HTTP/1.1\r\n\r\n"):
        wait_for(lambda: api.has_seen("/hang"))
    assert summary(proxy.await_row("/hang")) == ("timeout", None, None)


@pytest.mark.parametrize("path", ["/sse", "/slow"])
def test_a_stream_passes_and_has_one_row_throughout(api, proxy, path):
    with proxy.send(b"GET %s HTTP/1.1\r\n\r\n" % path.encode()) as client:
        assert b"first" in read_until(client, b"first")
        assert summary(proxy.row(path))[:2] == ("cut", 200)
        api.gate(path).set()
        assert b"last" in read_until(client, b"0\r\n\r\n")
    assert summary(proxy.row(path)) == ("answered", 200, b"firstlast")


@pytest.mark.parametrize("size", [1024, 1025, LARGE])
def test_a_large_body_is_passed_whole_and_stored_cut(proxy, size):
    body, path = (bytes(range(251)) * (size // 251 + 1))[:size], f"/size/{size}"
    assert proxy.call(path, body) == (200, body)
    wait_for(lambda: proxy.row(path)["outcome"] == "answered")
    row = proxy.row(path)
    assert row["request_body"] == row["response_body"] == body[:1024]
    assert row["request_size"] == row["response_size"] == size


def test_pipelined_requests_keep_their_order(proxy):
    lines = [b"HEAD /head/p", b"\r\nGET /chunked/p", b"GET /p p"]
    with proxy.send(b"".join(line + b" HTTP/1.1\r\n\r\n" for line in lines)) as client:
        assert read_until(client).count(b"HTTP/1.1 200") == 2
    assert [(row["path"], row["status"], row["response_size"]) for row in rows(proxy.out)][-3:] == [
        (b"/head/p", 200, 0),
        (b"/chunked/p", 200, 9),
        (b"/p p", 400, None),
    ]


def test_100_continue_is_not_the_answer(proxy):
    head = b"POST /drop/100 HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
    with proxy.send(head) as client:
        assert read_until(client, b"\r\n\r\n").startswith(b"HTTP/1.1 100")
        client.sendall(b"hi")
        assert read_until(client).startswith(b"HTTP/1.1 502")
    assert proxy.row("/drop/100")["request_body"] == b"hi"


def test_an_upgrade_is_one_row(proxy):
    with proxy.send(b"GET /upgrade HTTP/1.1\r\nUpgrade: x\r\n\r\n") as client:
        assert read_until(client, b"hello").endswith(b"hello")
    assert summary(proxy.row("/upgrade")) == ("answered", 101, b"")


def test_a_request_is_logged_as_the_api_received_it(proxy):
    proxy.call("/login")
    assert b"Token: abc\r\n" in proxy.row("/login")["request_headers"]
