"""Answers that bend HTTP's rules reach the client with one clear length, and are logged as sent."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mitmproxy.net.http import http1
from proxy_harness import Api, read_until, recording

from restmeter.proxy_addons.framing import mend

TE, TWO = "Transfer-Encoding: chunked", "Content-Length: 2"
CHUNKS = "2|ok|0||"


def wire(text):
    return text.replace("|", "\r\n").encode()


def post(path, body):
    return b"POST %s HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (path.encode(), len(body), body)


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    with Api() as api, recording(api.url, tmp_path_factory.mktemp("framing")) as proxy:
        yield proxy
        assert "crashed" not in proxy.stop()[1]


# What the API sends after `HTTP/1.1 `, and what the client gets. Each | is a line's end.
ANSWERS = {
    "204-chunked": (f"204 X|{TE}||", "204 X||"),
    "204-with-a-last-chunk": (f"204 X|{TE}||0||", "204 X||"),
    "204-with-a-body": (f"204 X|{TWO}||no", "204 X||"),
    "304-chunked": (f"304 X|ETag: a|{TE}||", "304 X|ETag: a||"),
    "304-with-its-length": (f"304 X|{TWO}||", f"304 X|{TWO}||"),
    "both-lengths": (f"200 X|Content-Length: 99|{TE}||{CHUNKS}", f"200 X|{TE}||{CHUNKS}"),
    "space-in-a-name": (f"200 X|A B: 1|{TWO}||ok", f"200 X|{TWO}|A B: 1||ok"),
    "space-before-the-colon": ("200 X|Content-Length : 2||ok", f"200 X|{TWO}||ok"),
    "no-name-or-colon": (f"200 X|: 1|stray|{TWO}||ok", f"200 X|{TWO}||ok"),
    "length-twice": (f"500 X|{TWO}|{TWO}||ok", f"500 X|{TWO}||ok"),
    "length-as-a-list": ("500 X|Content-Length: 2, 2||ok", f"500 X|{TWO}||ok"),
    "lengths-differ": (f"500 X|Content-Length: 1|{TWO}||ok", f"500 X|{TWO}||ok"),
    "padded-length": ("200 X|Content-Length: +002||ok", f"200 X|{TWO}||ok"),
    "chunked-twice": (f"200 X|{TE}|{TE}||{CHUNKS}", f"200 X|{TE}||{CHUNKS}"),
    "unknown-coding": (f"200 X|Transfer-Encoding: 8bit|{TWO}||ok", f"200 X|{TWO}||ok"),
    "bare-line-feeds": (f"200 X|{TE}||2;a=b\nok\n0\nodd trailer\n\n", f"200 X|{TE}||{CHUNKS}"),
    "longer-than-it-says": (f"200 X|{TWO}||ok|", f"200 X|{TWO}||ok"),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_the_answer_passes_and_the_connection_goes_on(proxy, name):
    sent, heard = (wire(f"HTTP/1.1 {text}") for text in ANSWERS[name])
    with proxy.send(post(f"/say/{name}", sent) + post("/echo", b"next")) as client:
        assert read_until(client, b"next") == heard + wire(
            "HTTP/1.1 200 OK|Content-Length: 4||next"
        )
    row = proxy.row(f"/say/{name}")
    assert (row["outcome"], row["status"]) == ("answered", int(sent[9:12]))
    assert row["response_headers"] == re.search(rb"(?s)\n(.*?\r\n)\r\n", sent)[1]
    assert row["response_body"] == (b"ok" if b"ok" in heard else b"")


@pytest.mark.parametrize(
    "sent",
    [
        f"|HTTP/1.1 500 X|{TWO}||ok",
        f"http/1.1 500|{TWO}||ok",
        f"HTTP/2 500 |{TWO}||ok",
        f"HTTP/1.0 500 X|{TE}||{CHUNKS}",
        f"HTTP/1.1 500 X|{TE}||2|ok|0|",
        "HTTP/1.1 500 X|Content-Length: -1||ok",
    ],
)
def test_a_fault_is_heard_whatever_its_form(proxy, sent):
    assert proxy.call("/say-and-close", wire(sent)) == (500, b"ok")


@pytest.mark.parametrize("rest", ["", "A: 1|B", "Content-Length: 0|"])
def test_a_status_counts_though_the_api_closes_among_its_headers(proxy, rest):
    assert proxy.call("/say-and-close", wire(f"HTTP/1.1 500 X|{rest}")) == (500, b"")


def test_a_malformed_chunk_cuts_the_body_but_keeps_the_fault(proxy):
    with proxy.send(post("/say/chunk", wire(f"HTTP/1.1 500 X|{TE}||2|ok|zz|"))) as client:
        assert read_until(client) == wire(f"HTTP/1.1 500 X|{TE}||2|ok|")
    row = proxy.row("/say/chunk")
    assert (row["outcome"], row["status"], row["response_body"]) == ("cut", 500, b"ok")


def test_no_request_follows_a_500_of_uvicorn_on_the_connection_that_it_closes(proxy):
    failure = wire(f"HTTP/1.1 500 X|server: uvicorn|{TWO}||ok")
    with proxy.send(post("/say-and-close", failure) * 20 + post("/echo", b"next")) as client:
        assert read_until(client, b"next").startswith(failure * 20 + b"HTTP/1.1 200")


NAMES = st.sampled_from(["Content-Length", "transfer-encoding ", "Transfer-Encoding", " a", "A B"])
VALUES = st.sampled_from(["2", "02", "2, 3", "x", "", "chunked", "gzip, chunked", "gzip", "2| 3"])


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(st.sampled_from([101, 200, 204, 304, 500]), st.lists(st.tuples(NAMES, VALUES), max_size=4))
def test_whatever_is_passed_on_has_at_most_one_length(status, fields):
    head = wire(f"HTTP/1.1 {status} X|" + "".join(f"{name}: {value}|" for name, value in fields))
    mended = mend(head)
    response = http1.read_response_head((mended.head if mended else head).splitlines())
    request = http1.read_request_head([b"GET / HTTP/1.1"])
    http1.expected_http_body_size(request, response)
    names = [name.strip().lower() for name, _ in response.headers.fields]
    assert names.count(b"content-length") + names.count(b"transfer-encoding") <= 1
