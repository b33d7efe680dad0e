from concurrent.futures import ThreadPoolExecutor

import pytest
from secured_api import PASSWORD, TOKEN, USER, account, secured

from restmeter.proxy_addons.auth.accounts import FORM
from restmeter.proxy_addons.auth.login import BURST, SPACING_S, Login, LoginError

FIRST = b"s3cret/t0ken+1=="
SENT = ((b"authorization", b"old"), (b"Cookie", b"a=1; sid=old"))
PATH = b"/p?key=old&q=%zz"


@pytest.fixture
def api():
    with secured() as api:
        yield api


@pytest.mark.parametrize(
    ("changes", "headers", "path"),
    [
        ({}, (SENT[1], (b"Authorization", b"Bearer " + FIRST)), PATH),
        (
            {"token": {**TOKEN, "extractFrom": "header", "extractSelector": "x-token"}},
            (SENT[1], (b"Authorization", b"Bearer " + FIRST)),
            PATH,
        ),
        (
            {"token": {**TOKEN, "sendIn": "query", "sendName": "key", "sendTemplate": "{token}"}},
            SENT,
            b"/p?q=%zz&key=s3cret%2Ft0ken%2B1%3D%3D",
        ),
        (
            {"token": None, "expectCookies": True},
            (SENT[0], (b"Cookie", b"a=1; sid=" + FIRST)),
            PATH,
        ),
    ],
)
def test_credentials_replace_their_namesakes_only(api, changes, headers, path):
    credentials = Login(account(**changes), api.url).refresh()
    assert (credentials.in_headers(SENT), credentials.in_path(PATH)) == (headers, path)


def test_a_form_goes_straight_to_another_server(api, monkeypatch):
    with secured() as other:
        monkeypatch.setenv("http_proxy", api.url)
        monkeypatch.setenv("no_proxy", "")
        where = {"endpoint": None, "externalEndpointURL": f"{other.url}/login"}
        extra = [{"name": "X-Client", "value": "1"}]
        Login(account(**where, contentType=FORM, headers=extra), api.url).refresh()
    ((headers, _, body),) = other.seen
    assert (headers["Content-Type"], headers["X-Client"]) == (FORM, "1")
    assert (body, api.seen) == (f"u=ann&p={PASSWORD}".encode(), [])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"payloadUserPwd": {**USER, "password": "no"}}, "/login was answered with 401"),
        ({"token": {**TOKEN, "extractSelector": "/data"}}, 'no token in its body at "/data"'),
        ({"endpoint": "/moved"}, "302, but with no token"),
        ({"endpoint": "/moved", "token": None, "expectCookies": True}, "302, but with no cookie"),
    ],
)
def test_a_failed_login_says_why_and_is_not_tried_for_ever(api, changes, message):
    login = Login(account(**changes), api.url, clock=lambda: 0)
    for _ in range(BURST):
        with pytest.raises(LoginError, match=message):
            login.refresh()
    assert login.refresh().headers == ()
    assert len(api.seen) == BURST


def test_many_401s_cause_few_logins(api):
    now = 0
    login = Login(account(), api.url, clock=lambda: now)
    with ThreadPoolExecutor(8) as pool:
        (first,) = set(pool.map(lambda _: login.refresh(), range(8)))
    for _ in range(100):
        login.rejected(login.refresh())
    assert api.logins == BURST
    now = SPACING_S
    assert login.refresh().secrets == (api.token.encode(),)
    now = 100 * SPACING_S
    login.rejected(first)
    login.refresh()
    assert api.logins == BURST + 1
