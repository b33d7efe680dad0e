"""Many clients at once: under a low limit of open files, and with large bodies."""

import re
import resource
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from proxy_harness import Api, manifest, recording, rows, wait_for
from tiny_jvm import free_port

from restmeter import Study

HARD = resource.getrlimit(resource.RLIMIT_NOFILE)[1]


@pytest.fixture(scope="module")
def api():
    with Api() as api:
        yield api


def ask(client, body=b"ok"):
    client.request("POST", "/echo", body)
    response = client.getresponse()
    return response.status, response.read()


def findings(folder):
    with Study(folder) as study:
        return [(r["check"], r["severity"], r["message"]) for r in study.check().to_dicts()]


def test_a_low_soft_limit_is_raised(api, tmp_path):
    with recording(api.url, tmp_path, file_limits=(128, HARD)) as proxy, ExitStack() as stack:
        clients = [stack.enter_context(closing(proxy.client())) for _ in range(150)]
        assert [ask(client) for client in clients * 2] == [(200, b"ok")] * 300
        assert proxy.stop()[0] == 0
    assert len(rows(tmp_path)) == 300
    assert findings(tmp_path) == []


def test_the_api_keeps_its_own_limit(tmp_path):
    port = free_port()
    script = (
        "import resource, socket, time; print(resource.getrlimit(resource.RLIMIT_NOFILE)[0]); "
        f"server = socket.create_server(('127.0.0.1', {port})); time.sleep(120)"
    )
    command = ["--", sys.executable, "-c", script]
    with recording(f"http://127.0.0.1:{port}", tmp_path, *command, file_limits=(128, HARD)) as p:
        p.stop()
    assert (tmp_path / "logs/api.log").read_text() == "128\n"


def test_at_the_hard_limit_every_request_has_a_row_and_the_audit_tells(api, tmp_path):
    with recording(api.url, tmp_path, file_limits=(128, 128)) as proxy:
        with ExitStack() as stack:
            clients = [stack.enter_context(closing(proxy.client())) for _ in range(80)]
            heard = Counter(ask(client)[0] for client in clients)
            wait_for(lambda: manifest(tmp_path)["connections_turned_away"] * 2 >= heard[503])
            assert ask(clients[0], b"more")[0] == 200
        wait_for(lambda: heard.update([status := proxy.call("/again")[0]]) or status == 200)
        status, output = proxy.stop()
    assert (status, "Traceback" in output, output.count("limit of open files")) == (0, False, 1)
    assert heard[200] > 20
    assert Counter((row["outcome"], row["status"]) for row in rows(tmp_path, notes=[])) == {
        ("answered", 200): heard[200] + 1,
        ("rejected", 503): heard[503],
    }
    ((check, severity, message),) = findings(tmp_path)
    assert (check, severity) == ("turned-away", "error")
    assert re.search(rf"open files: {heard[503]}\.", message)


def test_a_burst_beyond_the_limit_waits_for_room(api, tmp_path):
    with recording(api.url, tmp_path, file_limits=(128, 128)) as proxy:
        request = b"GET /echo HTTP/1.1\r\nConnection: close\r\n\r\n"
        with ExitStack() as stack:
            clients = [stack.enter_context(proxy.send(request)) for _ in range(150)]
            assert {client.recv(12) for client in clients} == {b"HTTP/1.1 200"}
        proxy.stop()
    assert len(rows(tmp_path)) == 150


def test_large_bodies_at_once_arrive_whole(api, tmp_path):
    bodies = [bytes([number]) * (1_500_000 + number) for number in range(40)]
    with recording(api.url, tmp_path, "--max-body", "1kB") as proxy:
        with ThreadPoolExecutor(len(bodies)) as pool:
            heard = pool.map(lambda body: proxy.call("/echo", body) == (200, body), bodies)
            assert all(heard)
        assert "crashed" not in proxy.stop()[1]
    assert {
        (row["outcome"], row["request_size"], row["response_size"], row["response_body"])
        for row in rows(tmp_path)
    } == {("answered", len(body), len(body), body[:1024]) for body in bodies}
