"""The deadline that a replay gives each call, and how it reads the end of one."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from grpc_harness import shop_server
from grpc_runs import framed, m
from h2.errors import ErrorCodes
from http2_peers import scripted_api

from restmeter.proxy_addons import grpc_rows, http2_client
from restmeter.proxy_addons.http2_client import LEFT_OPEN, send_call, with_deadline


@pytest.fixture(scope="module")
def send():
    def call(order, headers=(), timeout_s=60, **keys):
        request = b"/shop.v1.Probe/Once", headers, framed(order)
        return send_call(server.url, *request, tls=None, timeout_s=timeout_s, max_body=999, **keys)

    with shop_server() as server:
        yield call


@pytest.mark.parametrize(("headers", "most_s"), [((), 60), ([(b"Grpc-Timeout", b"500S")], 500)])
def test_the_server_is_told_the_timeout_unless_the_call_has_its_own(send, headers, most_s):
    echo = m.Echo.FromString(send(m.Order(), headers).response_body[5:])
    assert most_s - 50 < echo.time_remaining_s < most_s + 5


@pytest.mark.parametrize(("timeout_s", "sent"), [(0.0001, b"1m"), (10**6, b"1000000S")])
def test_a_deadline_has_at_most_eight_digits(timeout_s, sent):
    assert with_deadline([], timeout_s) == [(b"grpc-timeout", sent)]


def test_a_server_that_gives_up_at_the_deadline_timed_out(send, monkeypatch):
    exceeded = m.Order(code=4)
    assert send(exceeded).status == 504  # long before the deadline, it is the API's own answer
    monkeypatch.setattr(http2_client, "_NEARLY", 0)
    row = send(exceeded)
    assert (row.status, row.outcome, row.error) == (None, "timeout", "timeout after 60 s")
    assert send(exceeded, quiet_s=10).error == LEFT_OPEN


def test_so_did_one_that_gives_up_at_a_logged_calls_own_deadline(send, monkeypatch):
    monkeypatch.setattr(grpc_rows, "_EARLY_S", 600)
    row = send(m.Order(code=4), [(b"grpc-timeout", b"500S")])
    assert (row.status, row.outcome) == (None, "timeout")
    assert row.error == "the call's deadline passed, and the API ended it with DEADLINE_EXCEEDED"


@pytest.mark.parametrize(("deadline", "outcome"), [(b"1n", "timeout"), (b"1H", "dropped")])
def test_so_did_one_that_resets_the_stream_then(deadline, outcome):
    with scripted_api() as api, ThreadPoolExecutor() as threads:
        request = api.url, b"/a.B/C", [(b"grpc-timeout", deadline)], b""
        sent = threads.submit(send_call, *request, tls=None, timeout_s=600, max_body=9)
        with api.accept() as server:
            server.next("StreamEnded")
            server.reset_stream(1, ErrorCodes.CANCEL)
            assert sent.result().outcome == outcome


def test_an_error_whose_text_ends_in_a_space_is_an_answer(send):
    row = send(m.Order(code=13, details="db error: "))
    assert (row.status, row.outcome) == (500, "answered")
    assert b"grpc-message: db error:" in row.response_headers
