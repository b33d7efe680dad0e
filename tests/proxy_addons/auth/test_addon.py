import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from proxy_harness import read_until, recording, rows, wait_for
from secured_api import PASSWORD, TOKEN, account, every_byte, secured

IN_QUERY = {**TOKEN, "sendIn": "query", "sendName": "key"}
# Too short to be masked by a search, and too long to turn up among the random bytes of a folder.
PIN = "p1n-472"
FIXED = [{"name": "X-Pin", "value": PIN}, {"name": "Accept", "value": "application/json"}]


@pytest.mark.parametrize(
    ("changes", "killed"),
    [({}, False), ({"token": IN_QUERY, "expectCookies": True}, True)],
    ids=["header, sealed", "query and cookie, journal"],
)
def test_requests_are_signed_and_no_secret_is_logged(tmp_path, changes, killed):
    path, out = tmp_path / "auth.json", tmp_path / "run"
    path.write_text(json.dumps({"auth": [{**account(**changes), "fixedHeaders": FIXED}]}))
    with secured() as api, recording(api.url, out, "--auth", path) as proxy:
        assert proxy.call("/probe", headers={"X-Restmeter-Probe": "1"})[0] == 401
        api.open.clear()
        with ThreadPoolExecutor(4) as pool:
            answers = pool.map(proxy.call, ["/a"] * 4)
            wait_for(lambda: api.has_seen("/login"))
            with proxy.send(b"GET /a b c\r\n\r\n") as client:  # served while the login hangs
                assert b" 400 " in read_until(client)
            api.open.set()
            assert {(code, api.token.encode() in body) for code, body in answers} == {(200, True)}
        assert api.logins == 1
        learnt, api.token = api.token, "expired"
        assert [proxy.call(path, learnt)[0] for path in ("/b", "/gzip")] == [401, 500]
        assert (api.logins, api.seen[-1][0]["X-Pin"]) == (2, PIN)
        with proxy.send(f"GET /{learnt} b c\r\n\r\n".encode()) as client:
            read_until(client)
        proxy.kill() if killed else proxy.stop()
    logged = rows(out)
    assert [row["status"] for row in logged] == [400, 200, 200, 200, 200, 401, 500, 400]
    assert b"X-Pin: *******\r\n" in logged[1]["request_headers"]
    assert b"Accept: application/json" in logged[1]["request_headers"]
    data = every_byte(out)
    assert b"* /gzip" in data
    assert [word for word in ("s3cret", "t0ken", PASSWORD, PIN) if word.encode() in data] == []
