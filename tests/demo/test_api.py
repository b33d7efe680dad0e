import re
import subprocess
import sys
from contextlib import closing

import pytest

from restmeter.demo.api import running_api
from restmeter.demo.clients import Client, drive
from restmeter.demo.operations import load_operations
from restmeter.demo.service import ACCOUNTS, CHOICES


@pytest.fixture
def client(tmp_path):
    with running_api(tmp_path / "api.log") as url, closing(Client(url)) as client:
        yield client


def test_only_the_callee_accepts_a_call(client):
    alice, bob = (client.log_in(*account) for account in ACCOUNTS.items())
    hers, his = (client.send("POST", "/rooms", t, name="room")[1]["id"] for t in (alice, bob))
    client.send("POST", "/calls", alice, from_room=hers, to_room=his)
    [call] = client.send("GET", "/calls", bob)[1]
    answers = [client.send("POST", f"/calls/{call['id']}/accept", t) for t in ("", alice, bob, bob)]
    assert [status for status, _ in answers] == [401, 403, 200, 409]
    busy = client.send("GET", "/rooms", state="busy", order="desc")[1]
    assert [room["id"] for room in busy] == [his, hers]


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/openapi.json", 200),
        ("GET", "/rooms?sort=colour", 400),
        ("POST", "/login", 400),
        ("GET", "/rooms/x", 404),
        ("GET", "/nowhere", 404),
        ("PUT", "/rooms", 405),
    ],
)
def test_statuses(client, method, path, status):
    assert client.send(method, path)[0] == status


def test_the_specification_lists_the_choices_that_the_service_takes():
    [search] = [o for o in load_operations() if o.name == "search_rooms"]
    assert {n: tuple(s["enum"]) for n, s in search.fields.items() if "enum" in s} == CHOICES


@pytest.mark.parametrize(
    ("tool", "exceptions"),
    [("fuzzer", {"IndexError", "ValueError", "ZeroDivisionError"}), ("walker", {"KeyError"})],
)
def test_each_client_finds_its_own_bugs_and_finds_them_again(tmp_path, tool, exceptions):
    found = []
    for log in (tmp_path / "first.log", tmp_path / "second.log"):
        with running_api(log) as url:
            drive(tool, url, seed=1)
        found.append(re.findall(r"^(\w+Error): (.*)", log.read_text(), re.MULTILINE))
    assert {name for name, _ in found[0]} == exceptions
    assert found[0] == found[1]


def test_it_runs_alone_and_logs_where_it_failed():
    command = [sys.executable, "-m", "restmeter.demo.api", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            with closing(Client(server.stderr.readline().split()[1])) as client:
                status, body = client.send("GET", "/rooms", limit="many")
        finally:
            server.terminate()
        assert re.search(r'service\.py", line \d+, in search_rooms', server.stderr.read())
    assert (status, body["exception"]) == (500, "ValueError")
    assert "'many'" in body["message"]
