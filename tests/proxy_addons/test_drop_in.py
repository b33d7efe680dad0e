"""Set RESTMETER_TEST_MITMDUMP to a mitmdump of another version to run these tests on it."""

import errno
import json
import os
import queue
import shutil
import signal
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from grpc_harness import code_of, shop_client, shop_server
from mitmdumps import INSTALLED, old_mitmdump, started
from proxy_harness import Api, manifest, read_until, rows, wait_for
from secured_api import account, every_byte, secured

from restmeter.cli import cli

pytestmark = pytest.mark.slow

# Like RESTgym's scripts for single APIs. It also rewrites, kills and streams.
OTHER_SCRIPT = """
class Other:
    def requestheaders(self, flow):
        flow.request.stream = flow.request.path == "/upload"

    def request(self, flow):
        flow.request.headers["Authorization"] = "Bearer theirs"
        if flow.request.path == "/kill":
            flow.kill()

    def response(self, flow):
        if flow.request.path == "/rewritten":
            flow.response.status_code = 201

addons = [Other()]
"""


@pytest.fixture(scope="module", params=["installed", "old"])
def program(request, tmp_path_factory):
    if request.param == "installed":
        return os.environ.get("RESTMETER_TEST_MITMDUMP", INSTALLED)
    cache = getattr(request.config, "cache", None)
    return old_mitmdump(cache.mkdir("mitmproxy") if cache else tmp_path_factory.mktemp("old"))


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    original = Path(CliRunner().invoke(cli, ["addon-path"]).stdout.strip())
    copy = shutil.copytree(original.parent, tmp_path_factory.mktemp("copy") / "any name.1")
    return copy / original.name


@pytest.fixture
def api():
    with Api() as api:
        yield api


def outcomes(folder):
    return {row["path"].decode(): (row["outcome"], row["status"]) for row in rows(folder)}


@pytest.mark.parametrize("first", [True, False], ids=["first, stopped", "last, killed"])
def test_a_restgym_run_is_recorded_beside_another_script(program, script, api, tmp_path, first):
    out = tmp_path / "results/api/tool/1"
    (out / "code-coverage").mkdir(parents=True)
    (out / "started.txt").write_text("kept")
    (tmp_path / "auth.py").write_text(OTHER_SCRIPT)
    one, two = [script, tmp_path / "auth.py"][:: 1 if first else -1]
    options = ["-s", one, "-s", two, "--set", "restmeter_max_body=1kB"]
    with started(program, tmp_path, api.url, *options) as proxy:
        proxy.ready()
        assert proxy.call("/probe", headers={"X-Restmeter-Probe": "1"})[0] == 200
        assert proxy.call("/rewritten", b"\xff" * 2000) == (201, b"\xff" * 2000)
        assert proxy.call("/upload", b"streamed") == (200, b"streamed")
        for path in "/gzip", "/cut", "/drop", "/kill":
            with proxy.send(b"GET %s HTTP/1.1\r\nConnection: close\r\n\r\n" % path.encode()) as c:
                read_until(c)
            proxy.await_row(path)
        with proxy.send(b"GET /sse/ends HTTP/1.1\r\n\r\n") as stream:
            read_until(stream, b"first")
            loads = proxy.output().count("Loading script")
            os.utime(script)
            wait_for(lambda: proxy.output().count("Loading script") > loads)
            api.gate("/sse/ends").set()
            wait_for(lambda: proxy.row("/sse/ends")["outcome"] == "answered")
        with proxy.send(b"GET /sse/open HTTP/1.1\r\n\r\n") as stream:
            read_until(stream, b"first")
            proxy.process.send_signal(signal.SIGTERM if first else signal.SIGKILL)
            assert proxy.ended()[0] == (0 if first else -signal.SIGKILL)
    assert len(rows(out)) == 8
    assert outcomes(out) == {
        "/rewritten": ("answered", 200),
        "/upload": ("answered", 200),
        "/gzip": ("answered", 500),
        "/cut": ("cut", 500),
        "/drop": ("dropped", None),
        "/kill": ("rejected", None),
        "/sse/ends": ("answered", 200),
        "/sse/open": ("cut", 200),
    }
    row = proxy.row("/rewritten")
    assert (row["request_body"], row["response_size"]) == (b"\xff" * 1024, 2000)
    assert b"Authorization: Bearer theirs" in row["request_headers"]
    assert proxy.row("/upload")["request_body"] == b"streamed"
    assert proxy.row("/sse/ends")["response_body"] == b"firstlast"
    assert manifest(out)["ending"] == ("stopped" if first else None)
    assert (out / "started.txt").read_text() == "kept"
    measured = CliRunner().invoke(cli, ["sql", str(out), "from runs", "--format", "json"])
    assert [(run["api"], run["tool"]) for run in json.loads(measured.stdout)] == [("api", "tool")]


def test_it_logs_in_once_the_api_is_up(program, script, tmp_path):
    (tmp_path / "auth.yaml").write_text(f"auth:\n- {json.dumps(account())}\n")
    options = ["-s", script, "--set", "restmeter_auth=auth.yaml"]
    with secured(listening=False) as api, started(program, tmp_path, api.url, *options) as proxy:
        assert proxy.ready().call("/early")[0] == 502
        api.start()
        paths = ["/a", "/forbidden", "/gzip"]
        assert [proxy.call(path, b"body")[0] for path in paths] == [200, 401, 500]
        assert "ann cannot log in" in proxy.stop()[1]
    assert api.logins == 2
    assert list(outcomes(proxy.out)) == ["/early", *paths]
    assert outcomes(proxy.out)["/early"] == ("refused", None)
    assert b"t0ken" not in every_byte(proxy.out)


def test_it_ends_mitmdump_if_it_cannot_start(program, script, api, tmp_path):
    (tmp_path / "alone").mkdir()
    for options, names, message in [
        (["-s", script], {"RUN": ""}, "Set API, TOOL and RUN"),
        (["-s", script, "--set", "restmeter_ot=x"], {}, "no option restmeter_ot"),
        (["-s", shutil.copy(script, tmp_path / "alone")], {}, "the rest of its folder"),
    ]:
        with started(program, tmp_path, api.url, *options, **names) as proxy:
            status, output = proxy.ended()
        assert (status, message in output, "Traceback" in output) == (2, True, False), output
    assert not (tmp_path / "results").exists()


FULL_DISK = f"""
import sys

def request(flow):
    if flow.request.path == "/full":
        sys.modules["restmeter_proxy_addons.log"].Log.append = fail

def fail(*arguments):
    raise OSError({errno.ENOSPC}, "No space left")
"""


def test_it_ends_mitmdump_if_it_cannot_write(program, script, api, tmp_path):
    (tmp_path / "full.py").write_text(FULL_DISK)
    options = ["-s", script, "-s", "full.py"]
    with Api(listening=False) as agent:
        options += ["--set", f"restmeter_jacoco={agent.server_port}"]
        with started(program, tmp_path, api.url, *options) as proxy:
            proxy.ready().call("/kept")
            with proxy.send(b"GET /full HTTP/1.1\r\n\r\n") as client:
                assert b"200 OK" not in read_until(client)
            status, output = proxy.ended()
    assert (status, "No space left" in output) == (2, True), output
    assert "No code coverage was recorded" in output
    assert outcomes(proxy.out) == {"/kept": ("answered", 200)}
    assert manifest(proxy.out)["ending"] == "disk-full"


def test_redaction_and_redirects(program, script, api, tmp_path):
    (tmp_path / "rules.json").write_text('{"names": ["shoe_size"]}')
    options = ["-s", script, "--set", "restmeter_redact=rules.json"]
    moved = f"HTTP/1.1 302 X\r\nLocation: {api.url}/a\r\nContent-Length: 0\r\n\r\n"
    with started(program, tmp_path, api.url, *options) as proxy:
        body = b'{"password": "hunter2-hunter2", "shoe_size": "forty-four", "pet": "cat"}'
        assert proxy.ready().call("/echo", body) == (200, body)
        with closing(proxy.client()) as client:
            client.request("POST", "/say", moved)
            assert client.getresponse().headers["Location"] == "/a"
        proxy.stop()
    logged = proxy.row("/echo")
    for text in logged["request_body"], logged["response_body"]:
        assert [word in text for word in (b"hunter2", b"forty", b"cat")] == [False, False, True]


def test_it_goes_on_at_the_limit_of_open_files(program, script, api, tmp_path):
    limited = tmp_path / "limited"
    limited.write_text(f'#!/bin/sh\nulimit -n 96\nexec "{program}" "$@"\n')
    limited.chmod(0o755)
    with started(limited, tmp_path, api.url, "-s", script) as proxy:
        with ExitStack() as stack:
            clients = [stack.enter_context(proxy.ready().send(b"")) for _ in range(100)]
            heard = []
            for client in clients[:40]:
                client.sendall(b"GET /echo HTTP/1.1\r\n\r\n")
                heard.append(int(client.recv(12)[-3:]))
        wait_for(lambda: heard.append(proxy.call("/after")[0]) or heard[-1] == 200)
        proxy.stop()
    assert "Traceback" not in proxy.output()
    assert len(rows(proxy.out, notes=(notes := []))) == len(heard)
    assert [note.code for note in notes] == ["turned-away"]


def test_calls_are_recorded_by_the_installed_mitmdump(script, tmp_path):
    program = os.environ.get("RESTMETER_TEST_MITMDUMP", INSTALLED)
    with shop_server() as server, started(program, tmp_path, server.url, "-s", script) as proxy:
        with shop_client(f"http://127.0.0.1:{proxy.ready().port}") as client:
            order, orders = client.m.Order, queue.SimpleQueue()
            assert code_of(client.shop.GetItem, client.m.ItemId()) == "NOT_FOUND"
            assert code_of(client.probe.Many, order(count=2, code=13)) == "INTERNAL"
            chat = client.probe.Chat(iter(orders.get, None))
            orders.put(order(payload=b"hello"))
            assert next(chat).payload == b"hello"
            assert outcomes(proxy.out)["/shop.v1.Probe/Chat"] == ("cut", 200)
            orders.put(None)
            assert list(chat) == []
            waiting = client.probe.Once.future(order(wait_s=60))
            client.shop.Login(client.m.LoginRequest())
            waiting.cancel()
            proxy.await_row("/shop.v1.Probe/Once")
        assert proxy.row("/shop.v1.Probe/Chat")["request_body"].endswith(b"hello")
    assert {path.rpartition("/")[2]: found for path, found in outcomes(proxy.out).items()} == {
        "GetItem": ("answered", 404),
        "Many": ("answered", 500),
        "Chat": ("answered", 200),
        "Login": ("answered", 200),
        "Once": ("timeout", None),
    }
