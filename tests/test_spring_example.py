import itertools
import json
from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest
import yaml
from spring_example import AUTH, bug_line, running

pytestmark = pytest.mark.slow

BOOK = {"title": "Emma", "format": "PAPERBACK"}
MEMBER = {"email": "lender@example.org", "password": "another"}
SINGLE_REQUESTS = [
    ("birth-date", "DateTimeParse", "POST /members", MEMBER | {"born": "23/04/1990"}),
    ("duplicate-email", "DuplicateKey", "POST /members", MEMBER),
    ("unknown-sort", "IllegalArgument", "GET /books?sort=year", None),
    ("isbn-number", "NumberFormat", "POST /books", BOOK | {"isbn": "0-00-000006-X"}),
    ("isbn-number", "NumberFormat", "PUT /books/2", BOOK | {"isbn": "unknown"}),
    ("long-title", "DataIntegrityViolation", "POST /books", BOOK | {"title": "a" * 21}),
    ("long-title", "DataIntegrityViolation", "PUT /books/2", BOOK | {"title": "b" * 99}),
    ("delete-reviewed", "DataIntegrityViolation", "DELETE /books/1", None),
    ("no-comment", "NullPointer", "POST /books/1/reviews", {"stars": 3}),
    ("no-reviews", "Arithmetic", "GET /books/2/rating", None),
    ("postcode-number", "NumberFormat", "GET /branches?near=N1", None),
    ("branch-index", "ArrayIndexOutOfBounds", "GET /branches/7", None),
]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    log = tmp_path_factory.mktemp("spring") / "server.log"
    with running(log=log, app_args=["--library.thrown-at=true"]) as url:
        yield SimpleNamespace(address=url.removeprefix("http://"), log=log)


def call(api, request, body=None, token=None):
    headers = {"Content-Type": "application/json"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    with closing(HTTPConnection(api.address, timeout=120)) as connection:
        connection.request(*request.split(), json.dumps(body) if body else None, headers)
        reply = connection.getresponse()
        return SimpleNamespace(
            status=reply.status, thrown_at=reply.getheader("X-Thrown-At"), body=json.load(reply)
        )


def assert_bug(api, reply, name, exception):
    place = "{}:{}".format(*bug_line(name))
    assert (reply.status, reply.thrown_at) == (500, place)
    assert reply.body["exception"].endswith(f".{exception}Exception")
    assert reply.body["message"]
    assert "trace" not in reply.body
    assert f"({place})" in api.log.read_text()


@pytest.mark.parametrize(("name", "exception", "line", "body"), SINGLE_REQUESTS)
def test_one_request_shows_the_bug_at_its_line(api, name, exception, line, body):
    assert_bug(api, call(api, line, body), name, exception)


def test_only_one_pair_of_values_breaks_a_quote(api):
    for pair in itertools.product(["SMALL", "MEDIUM", "LARGE"], ["HOME", "BRANCH", "LOCKER"]):
        reply = call(api, "POST /quotes", {"size": pair[0], "destination": pair[1]})
        if pair == ("LARGE", "LOCKER"):
            assert_bug(api, reply, "large-locker", "NullPointer")
        else:
            assert reply.status == 200


def test_only_one_combination_breaks_a_loan_between_two_accounts(api):
    lender, borrower = (
        call(api, "POST /login", json.loads(user["loginEndpointAuth"]["payloadRaw"])).body["token"]
        for user in yaml.safe_load(AUTH.read_text())["auth"]
    )
    for pair in itertools.product(["PAPERBACK", "HARDBACK", "EBOOK"], ["PICKUP", "POST"]):
        book = call(api, "POST /books", BOOK | {"format": pair[0]}, lender).body
        ask = {"bookId": book["id"], "handover": pair[1]}
        assert call(api, "POST /loans", ask, lender).status == 409
        accept = f"POST /loans/{call(api, 'POST /loans', ask, borrower).body['id']}/accept"
        assert call(api, accept, {"renewable": True}, borrower).status == 403
        reply = call(api, accept, {"renewable": True}, lender)
        if pair == ("EBOOK", "POST"):
            assert_bug(api, reply, "posted-ebook", "IllegalState")
        else:
            assert reply.status == 200


def test_a_malformed_form_is_not_an_unlisted_bug(api):
    with closing(HTTPConnection(api.address, timeout=120)) as connection:
        connection.request("POST", "/books", "x", {"Content-Type": "multipart/form-data"})
        assert connection.getresponse().status == 415
