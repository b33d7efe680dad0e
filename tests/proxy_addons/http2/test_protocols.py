"""Clients and APIs that do not speak the same HTTP."""

import http.client
import ssl

import pytest
from http2_peers import client_of, head, scripted_api
from proxy_harness import Api, read_until, recording


@pytest.fixture(scope="module")
def api():
    with Api() as api:
        yield api


@pytest.fixture(scope="module")
def proxy(api, tmp_path_factory):
    with recording(api.url, tmp_path_factory.mktemp("run")) as proxy:
        yield proxy


def trusting(proxy, *protocols):
    tls = ssl.create_default_context(cafile=proxy.out / "proxy.pem")
    tls.set_alpn_protocols(protocols)
    return tls


def body_of(client):
    client.next("StreamEnded")
    return b"".join(event.data for event in client.seen if hasattr(event, "flow_controlled_length"))


@pytest.mark.parametrize("has_tls", [True, False])
def test_an_http2_client_reaches_an_api_with_only_http1(api, proxy, has_tls):
    path, tls = f"/echo/{has_tls}", trusting(proxy, "h2", "http/1.1") if has_tls else None
    with client_of(proxy, tls) as client:
        assert not tls or client.socket.selected_alpn_protocol() == "h2"
        client.send_headers(1, head(path))
        client.send_data(1, b"hello", end_stream=True)
        assert (client.headers()[":status"], body_of(client)) == ("200", b"hello")
    row = proxy.row(path)
    assert (row["outcome"], row["request_body"], row["response_body"]) == (
        "answered",
        b"hello",
        b"hello",
    )


@pytest.mark.parametrize(
    ("path", "body", "outcome"),
    [
        ("/chunked", b"firstlast", "answered"),
        ("/eof", b"ok", "answered"),
        ("/hints", b"ok", "answered"),
        ("/trailers", b"ok", "answered"),
        ("/drop", b"the API closed the connection", "dropped"),
        ("/a b", b"HTTP/1 cannot carry the request", "rejected"),
    ],
)
def test_answers_of_http1_are_passed_on_in_http2(proxy, path, body, outcome):
    with client_of(proxy, trusting(proxy, "h2")) as client:
        client.send_headers(1, head(path, method="GET"), end_stream=True)
        assert "transfer-encoding" not in client.headers()
        assert body_of(client).startswith(body)
    assert proxy.row(path)["outcome"] == outcome


def test_http1_over_tls_keeps_its_links_at_the_proxy(api, proxy):
    client = http.client.HTTPSConnection(
        "127.0.0.1", proxy.port, context=trusting(proxy, "http/1.1")
    )
    moved = f"HTTP/1.1 302 X\r\nLocation: {api.url}/next\r\nContent-Length: 0\r\n\r\n"
    client.request("POST", "/say/tls", moved)
    assert client.getresponse().headers["Location"] == f"https://127.0.0.1:{proxy.port}/next"
    client.close()
    assert proxy.row("/say/tls")["status"] == 302


def test_a_request_that_begins_like_the_preface_is_http1(proxy):
    with proxy.send(b"P") as connection:
        proxy.call("/meanwhile")
        connection.sendall(b"UT /split HTTP/1.1\r\nHost: a\r\n\r\n")
        assert read_until(connection, b"\r\n").startswith(b"HTTP/1.1 200")


def test_an_api_with_only_http2(tmp_path):
    with scripted_api() as api, recording(api.url, tmp_path) as proxy:
        for header, status in (b"X-Restmeter-Probe", b"505"), (b"X-Other", b"502"):
            with proxy.send(b"GET /old HTTP/1.1\r\n%s: 1\r\n\r\n" % header) as connection:
                with api.accept() as server:
                    read_until(server.socket, b"\r\n\r\n")
                assert read_until(connection, b"\r\n").split()[1] == status
        assert proxy.row("/old")["error"] == "the API speaks only HTTP/2"

        with client_of(proxy, trusting(proxy, "h2")) as client:
            client.send_headers(1, head("/new", method="GET"), end_stream=True)
            with api.accept(), api.accept() as second:  # the first is asked in HTTP/1
                second.next("RequestReceived")
                second.send_headers(1, [(":status", "204")], end_stream=True)
                assert client.headers() == {":status": "204"}
        assert proxy.row("/new")["status"] == 204

        with pytest.raises(ssl.SSLCertVerificationError):
            client_of(proxy, ssl.create_default_context())
        assert "Have it trust proxy.pem" in proxy.process.stderr.readline()
