"""Links that name the API's own address lead back to the proxy, or else the audit says so."""

import gzip
import socket
import threading
from contextlib import contextmanager

import pytest
import requests
import uvicorn
from fastapi import FastAPI, Request
from mitmproxy.test import tflow
from proxy_harness import recording, rows, wait_for

from restmeter import Study
from restmeter.proxy_addons.headers import header_lines
from restmeter.proxy_addons.links import Links

LOCAL, PLAIN, SECURE = "http://localhost:8080", "http://api.test", "https://api.test"


def answered(target, name, value, host="target", client_host="proxy:9090"):
    links, flow = Links(target, host), tflow.tflow(resp=True)
    flow.client_conn.timestamp_tls_setup = None
    flow.request.headers["Host"] = client_host
    flow.response.headers[name] = value
    links.direct(flow)
    links.point_back(flow, flow.response)
    return links, flow


@pytest.mark.parametrize(
    ("target", "name", "value", "expected"),
    [
        (LOCAL, "Location", "http://localhost:8080/a?b", "http://proxy:9090/a?b"),
        (LOCAL, "location", "HTTP://127.0.0.1:8080", "http://proxy:9090"),
        (LOCAL, "Content-Location", "//[::1]:8080/a", "http://proxy:9090/a"),
        (
            LOCAL,
            "Link",
            "<http://localhost:8080/2>; rel=next, <http://x/>, <http://localhost:8080/9>",
            "<http://proxy:9090/2>; rel=next, <http://x/>, <http://proxy:9090/9>",
        ),
        (LOCAL, "Location", "http://u:p@localhost:8080/a", "http://u:p@proxy:9090/a"),
        (LOCAL, "Refresh", "0; URL=http://localhost:8080/a", "0; URL=http://proxy:9090/a"),
        (PLAIN, "Location", "http://api.test:80/a", "http://proxy:9090/a"),
        pytest.param(SECURE, "Location", "http://api.test/a", "http://proxy:9090/a", id="gateway"),
        pytest.param(SECURE, "Location", "https://proxy:9090/", "http://proxy:9090/", id="kept"),
        pytest.param(PLAIN, "Location", "https://api.test/a", None, id="a move to TLS"),
        (LOCAL, "Location", "http://localhost:8081/a", None),
        (LOCAL, "Location", "http://localhost/a", None),
        (LOCAL, "Location", "http://sso/?back=http://localhost:8080/a", None),
        (PLAIN, "Location", "http://api.test.example/a", None),
        (PLAIN, "Location", "http://api.test@example/a", None),
        (LOCAL, "Location", "/a", None),
    ],
)
def test_only_the_apis_own_address_is_replaced(target, name, value, expected):
    assert answered(target, name, value)[1].response.headers[name] == (expected or value)


@pytest.mark.parametrize(
    ("path", "expected"), [("/a?b", "/a?b"), ("", "/"), ("?b", "/?b"), ("//x/a", "/.//x/a")]
)
@pytest.mark.parametrize(("host", "client_host"), [("replaced", "a"), ("target", "a>, <b")])
def test_a_link_is_relative_where_the_proxys_name_is_unknown(host, client_host, path, expected):
    flow = answered(LOCAL, "Location", LOCAL + path, host, client_host)[1]
    assert flow.response.headers["Location"] == expected


@pytest.mark.parametrize(
    ("name", "value", "body", "leads_past"),
    [
        ("A", "b", b'{"next": "http://localhost:8080/2"}', True),
        ("A", "b", rb'{"next": "http:\/\/127.0.0.1:8080\/2"}', True),
        pytest.param("A", "b", b" " * 200_000 + LOCAL.encode(), True, id="at a long body's end"),
        pytest.param("Content-Encoding", "gzip", gzip.compress(LOCAL.encode()), True, id="gzip"),
        ("Operation-Location", LOCAL + "/1", b"", True),
        ("X-Pages", f"next={LOCAL}/1", b"", True),
        ("Location", LOCAL + "/1", b"", False),
        ("Access-Control-Allow-Origin", LOCAL, b"", False),
        ("A", "b", b'["localhost:8080", "http://localhost:80801", "http://proxy:9090"]', False),
    ],
)
def test_links_that_are_not_replaced_are_noticed(name, value, body, leads_past):
    links, flow = answered(LOCAL, name, value)
    headers = header_lines(flow.response.headers.fields)
    assert links.still_lead_past(flow, headers, body) == leads_past


@contextmanager
def fastapi_server():
    app = FastAPI()

    @app.get("/pets/")
    def pets(request: Request):
        return {"next": str(request.url.include_query_params(page=2))}

    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as port:
        thread = threading.Thread(target=server.run, args=[[port]])
        thread.start()
        try:
            wait_for(lambda: server.started)
            yield f"http://127.0.0.1:{port.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.mark.parametrize("options", [[], ["--keep-host"]])
def test_fastapis_redirect_and_links(tmp_path, options):
    with fastapi_server() as api, recording(api, tmp_path / "run", *options) as proxy:
        response = requests.get(proxy.url + "/pets")
        output = proxy.stop()[1]
    origin = proxy.url if options else api
    assert response.url == proxy.url + "/pets/"
    assert response.json() == {"next": origin + "/pets/?page=2"}
    redirect, followed = rows(proxy.out, notes=[])
    assert f"location: {origin}/pets/".encode() in redirect["response_headers"]
    assert (followed["path"], followed["status"]) == (b"/pets/", 200)
    assert output.count("Try --keep-host") == (0 if options else 1)
    with Study(proxy.out) as study:
        found = [(row["check"], row["severity"]) for row in study.check().to_dicts()]
    assert found == ([] if options else [("links-past-proxy", "warning")])
