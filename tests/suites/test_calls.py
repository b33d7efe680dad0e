"""Equal messages are parsed once, and that changes nothing of what is read from them."""

import gzip

import pytest
from builders import Request, write_run

from restmeter.formats.messages import headers_by_name
from restmeter.formats.parse_cache import ParseCache
from restmeter.study import Study
from restmeter.suites.calls import read_calls
from restmeter.suites.calls.answers import AnswerParser
from restmeter.suites.calls.header_filter import HeaderFilter

SPEC = {"openapi": "3.0.3", "paths": {"/books": {"post": {}}}}
JSON = b"Content-Type: application/json\r\n"


def test_requests_share_a_step_unless_they_differ_in_what_it_holds(tmp_path):
    sent = [
        ("traceparent: 1\r\n", "[1]"),
        ("traceparent: 2\r\n", "[1]"),
        ("traceparent: 3\r\nCookie: session=ann\r\n", "[1]"),
        ("traceparent: 4\r\nX-Tenant: red\r\n", "[1]"),
        ("traceparent: 5\r\nContent-Type: text/plain\r\n", "[1]"),
        ("traceparent: 6\r\n", "[2]"),
    ]
    requests = [
        Request(at, "POST /books", 200, "", "", body, headers)
        for at, (headers, body) in enumerate(sent)
    ]
    with Study(write_run(tmp_path, requests, spec=SPEC)) as study:
        calls = list(read_calls(study._session))
    assert calls[0].step is calls[1].step
    assert [(call.credential, call.step.header, call.step.body) for call in calls[1:]] == [
        (None, {}, [1]),
        ("ann", {}, [1]),
        (None, {"x-tenant": "red"}, [1]),
        (None, {}, "[1]"),
        (None, {}, [2]),
    ]
    assert [headers_by_name(call.raw_headers)["traceparent"] for call in calls] == list("123456")


@pytest.mark.parametrize(
    ("raw", "kept"),
    [
        pytest.param(b"Date: 1\r\nA : x\r\na: y\r\n", {"a": "x, y"}, id="a name in any form"),
        pytest.param(b"Date: 1\nA: x", {"a": "x"}, id="bare line ends"),
        pytest.param(b"A: x\r\n y\r\n", {"a": "x y"}, id="a folded line stays with its header"),
        pytest.param(b"B: x\r\n A: y\r\n", {"b": "x A: y"}, id="and is no header itself"),
    ],
)
def test_the_wanted_headers_are_kept_whole(raw, kept):
    assert headers_by_name(HeaderFilter("a".__eq__).wanted_lines(raw)) == kept


def test_a_log_without_headers_stays_apart_from_a_message_without_wanted_ones():
    assert list(map(HeaderFilter("a".__eq__).wanted_lines, [None, b"B: x\r\n"])) == [None, b""]


def test_equal_answers_share_a_body_only_if_they_are_read_alike():
    body = AnswerParser(decompressed=False).body
    assert body(JSON + b"Date: 1\r\n", b"[1]") is body(JSON + b"Date: 2\r\n", b"[1]")
    assert body(b"Content-Type: text/plain\r\n", b"[1]").value == "[1]"
    assert body(JSON + b"Content-Encoding: gzip\r\n", gzip.compress(b"[1]")).value == [1]


def test_a_memo_starts_afresh_when_it_is_full():
    memo = ParseCache(10_000)
    for key in "abc":
        memo.put(key, key.upper(), 4000)
    assert list(map(memo.get, "abc")) == [None, None, "C"]
