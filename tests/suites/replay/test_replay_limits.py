"""What a replay sends, and what it takes for a failure."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from proxy_harness import rows, timed_lines, wait_for

from restmeter.errors import RestmeterError
from restmeter.suites import suite_file
from restmeter.suites.model import Case, Step, Suite
from restmeter.suites.replay import running
from restmeter.suites.replay.sending import Sender
from restmeter.suites.replay.server_log import ServerLog, find_error
from restmeter.suites.replay.target import check_target
from restmeter.suites.wire import Blocked, Request, checked, from_step


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        if self.path == "/slow":
            self.rfile.read()
        if self.path in ("/slow", "/drop"):
            return
        if self.path == "/quiet":
            self.server.file.write_text("12:00 ERROR the cache is gone\n")
        if self.path == "/late":
            stack = "java.lang.Error: late\n\tat shop.Cart.add(Cart.java:7)\n"
            threading.Timer(0.05, self.server.file.write_text, [stack]).start()
        if self.path.startswith("/echo"):
            self.server.file.write_text(
                'Traceback (most recent call last):\n  File "shop.py", line 3, in pay\n'
                f"ValueError: cannot use {self.path.rpartition('=')[2]}\n"
            )
        status = {"/moved": 302, "/late": 500}.get(self.path, 200)
        if self.path == "/private" and self.headers["X-Key"] == "token-number-1":
            status = 401
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Token", f"token-number-{self.server.seen.count('/login')}")
        self.end_headers()

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.file = [], tmp_path / "api.log"
        server.file.write_text("11:00 ERROR from before\n")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def replay(server, *paths, role=None, **options):
    suite = server.file.with_name("suite.yaml")
    cases = tuple(Case(path, (Step(f"GET {path}", role=role),)) for path in paths)
    suite_file.write(Suite("api", 1, None, cases), suite)
    url = f"http://127.0.0.1:{server.server_port}"
    return running.replay(suite, target=url, out=suite.with_name("run"), **options).to_pylist()


def test_silence_fails_and_a_redirect_is_not_followed(server):
    slow, drop, moved = replay(server, "/slow", "/drop", "/moved", timeout="2s", concurrency=3)
    assert (slow["result"], slow["error"]) == ("failed", "no answer: timeout after 2 s")
    assert (drop["result"], drop["status"]) == ("failed", None)
    assert (moved["result"], moved["status"]) == ("passed", 302)
    assert sorted(server.seen) == ["/drop", "/moved", "/slow"]


def test_the_results_mask_a_secret_that_was_sent(server):
    suite = server.file.with_name("suite.yaml")
    case = Case("a", (Step("GET /echo", query={"pwd": "Zq-4711"}),))
    suite_file.write(Suite("api", 1, None, (case,)), suite)
    url, out = f"http://127.0.0.1:{server.server_port}", suite.with_name("run")
    [row] = running.replay(suite, target=url, out=out, server_log=server.file).to_pylist()
    assert (row["request"], row["error"]) == ("GET /echo?pwd=***", "ValueError: cannot use ***")
    assert "Zq" not in str(row)


def append(path, text):
    """Add to a log. Writing it anew would empty it first, which its follower may see."""
    with path.open("a") as log:
        log.write(text)


def test_an_error_line_fails_only_its_own_test(server):
    found = replay(server, "/a", "/quiet", "/b", server_log=server.file, concurrency=3)
    assert [row["error"] for row in found] == [None, "12:00 ERROR the cache is gone", None]


def test_the_run_keeps_the_new_lines_with_their_times(server, tmp_path):
    replay(server, "/a", "/quiet", "/b", server_log=server.file)
    [(line, at)] = timed_lines(tmp_path / "run/logs/server.log")
    _, cause, following = (row["started_at"] for row in rows(tmp_path / "run"))
    assert line == b"12:00 ERROR the cache is gone"
    assert cause < at < following


def test_a_line_has_the_time_of_its_arrival_and_not_of_its_reading(server, tmp_path):
    log = ServerLog(server.file)
    log.keep_in(tmp_path / "run", bytes)
    server.file.write_text("early\n")
    wait_for(lambda: log._arrived)
    before_reading = time.time()
    assert log.read(0) == "early\n"
    log.close()
    assert timed_lines(tmp_path / "run/logs/server.log")[0][1] <= before_reading + 1e-6


def test_the_kept_log_has_no_secret_of_an_account(server, tmp_path):
    (tmp_path / "auth.yaml").write_text(
        "auth: [{name: a, fixedHeaders: [{name: Authorization, value: key-4711-0815}]}]"
    )
    suite = server.file.with_name("suite.yaml")
    case = Case("a", (Step("GET /echo", query={"q": "key-4711-0815"}, role=1),))
    suite_file.write(Suite("api", 1, None, (case,)), suite)
    url, out = f"http://127.0.0.1:{server.server_port}", tmp_path / "run"
    running.replay(suite, target=url, out=out, server_log=server.file, auth=tmp_path / "auth.yaml")
    assert timed_lines(out / "logs/server.log")[-1][0] == b"ValueError: cannot use *************"


def test_a_log_that_is_in_the_run_already_is_not_copied(server, tmp_path):
    (logs := tmp_path / "run/logs").mkdir(parents=True)
    (logs / "server.log").write_text("before\n")
    log = ServerLog(logs / "server.log")
    log.keep_in(tmp_path / "run", bytes)
    append(logs / "server.log", "after\n")
    assert log.read(0) == "after\n"
    log.close()
    assert [path.read_text() for path in logs.iterdir()] == ["before\nafter\n"]


def test_a_failure_waits_for_its_stack(server, monkeypatch):
    monkeypatch.setattr("restmeter.suites.replay.tester._PATIENCE_S", 60)
    (row,) = replay(server, "/late", server_log=server.file, log_wait="1ms")
    assert (row["error"], row["file"], row["line"]) == ("java.lang.Error: late", "Cart.java", 7)


def test_a_401_brings_a_new_login(server, tmp_path):
    (tmp_path / "auth.yaml").write_text(
        "auth: [{name: a, loginEndpointAuth: {verb: GET, endpoint: /login, token: "
        "{extractFrom: header, extractSelector: Token, sendIn: header, sendName: X-Key}}}]"
    )
    (row,) = replay(server, "/private", role=1, auth=tmp_path / "auth.yaml")
    assert row["status"] == 200
    assert server.seen == ["/login", "/private"] * 2


def test_tests_beyond_the_budget_are_skipped(server):
    found = replay(server, "/slow", "/a", timeout="1s", budget="900ms")
    assert found[1]["result"] == "skipped"


@pytest.mark.parametrize("host", ["api.test", "localhost.test", "127.0.0.1.test", "192.0.2.1"])
def test_the_check_wants_leave_for_a_remote_target(host):
    with pytest.raises(RestmeterError, match="--allow-remote"):
        check_target(f"http://{host}", False)
    assert check_target(f"http://{host}", True).host == host


@pytest.mark.parametrize("url", ["localhost:80", "http://a@localhost", "http://localhost/v1"])
def test_a_target_is_only_an_origin(url):
    with pytest.raises(RestmeterError, match="scheme, host and port"):
        check_target(url, True)


def test_a_login_elsewhere_is_refused():
    account = {"name": "a", "loginEndpointAuth": {"externalEndpointURL": "http://login.test/"}}
    with pytest.raises(RestmeterError, match="sends only to"):
        Sender(check_target("http://[::1]:8080", False), [account], 1, None)


def test_values_stay_values():
    step = Step("GET /a/{x}/{y}", "/v1", path={"x": "b/c?d", "y": ".."}, query={"q": ["&", True]})
    assert from_step(step).target == b"/v1/a/b%2Fc%3Fd/%2E%2E?q=%26&q=true"
    logged = Request(b"GET", b"http://api.test/a b\r\n", ((b"Host", b"api.test"),))
    assert checked(logged) == Request(b"GET", b"/a%20b%0D%0A")
    with pytest.raises(Blocked):
        checked(Request(b"GET", b"/", ((b"A", b"1\r\nB: 2"),)))


def test_the_log_is_followed_through_rotation_and_truncation(tmp_path):
    path = tmp_path / "api.log"
    path.write_text("old\n")
    log = ServerLog(path)
    append(path, "one\n")
    path.rename(tmp_path / "api.log.1")
    path.write_text("two\n")
    assert log.read(0) == "one\ntwo\n"
    path.write_text("three is longer\n")
    assert log.read(0) == "three is longer\n"
    log.close()


@pytest.mark.parametrize(
    ("line", "fails"),
    [
        ("12:00 \x1b[31mERROR\x1b[0m 7 --- [main] gone", True),
        ("ERROR:root:gone", True),
        ('{"level":"error","message":"gone"}', True),
        ("2026/01/01 [error] 7#7: gone", True),
        ("12:00 INFO searched for ERROR here", False),
        ("GET /jobs?state=ERROR 200", False),
        ('"GET /logs?level=error HTTP/1.1" 200', False),
    ],
)
def test_only_a_lines_own_level_counts(line, fails):
    assert bool(find_error(line)) == fails


def test_a_stack_in_a_json_log_is_read():
    found = find_error('{"stack":"java.lang.Error: no\\n\\tat shop.Cart.add(Cart.java:7)\\n"}')
    assert (found.frame.file, found.frame.line) == ("Cart.java", 7)
