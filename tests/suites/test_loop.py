"""The whole loop: record passing traffic, anonymise it, generate a suite, replay it and gate."""

import gzip
import json
import sqlite3
from collections.abc import Callable
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path
from typing import NamedTuple

import duckdb
import pytest
import spring_example
from builders import restmeter, rows

from restmeter.demo import SPECIFICATION, service
from restmeter.demo.api import running_api
from restmeter.demo.clients import Client
from restmeter.demo.proxy import recording

pytestmark = pytest.mark.slow
EMAIL, PASSWORD, CARD = "planted.person@example.net", "planted-Pa55word", "5555555555554444"
DEMO_AUTH = """
auth:
  - {name: alice, loginEndpointAuth: {payloadRaw: '{"name":"alice","password":"alice-password"}'}}
  - {name: bob, loginEndpointAuth: {payloadRaw: '{"name":"bob","password":"bob-password"}'}}
authTemplate:
  loginEndpointAuth:
    endpoint: /login
    verb: POST
    contentType: application/json
    token:
      extractFrom: body
      extractSelector: /token
      sendIn: header
      sendName: Authorization
      sendTemplate: Bearer {token}
"""


def demo_users(send):
    """Nobody sorts English rooms by name, and every call is between rooms of one medium."""
    send("POST", "/accounts", name="carol", password=PASSWORD, email=EMAIL)
    accounts = service.ACCOUNTS.items()
    tokens = [send("POST", "/login", name=name, password=word)["token"] for name, word in accounts]
    for media, (caller, callee) in product(("audio", "video", "text"), (tokens, tokens[::-1])):
        mine = send("POST", "/rooms", caller, name=f"card {CARD}", media=media)["id"]
        theirs = send("POST", "/rooms", callee, name="lobby", media=media)["id"]
        call = send("POST", "/calls", caller, from_room=mine, to_room=theirs)["id"]
        send("GET", "/calls", callee)
        send("POST", f"/calls/{call}/accept", callee)
    for language, sort in (("en", "id"), ("it", "name"), ("zh", "capacity")):
        send("GET", "/rooms", language=language, sort=sort)
    return [*tokens, *service.ACCOUNTS.values()]


def library_users(send):
    """Nobody sends a large parcel to a locker, or asks for an e-book by post."""
    send("POST", "/members", email=EMAIL, password=PASSWORD)
    accounts = {f"{name}@example.org": f"{name}-password" for name in ("lender", "borrower")}
    tokens = [send("POST", "/login", email=e, password=p)["token"] for e, p in accounts.items()]
    loans = (("PAPERBACK", "POST"), ("EBOOK", "PICKUP"), ("HARDBACK", "POST"))
    for (form, handover), (lender, borrower) in product(loans, (tokens, tokens[::-1])):
        book = send("POST", "/books", lender, title=CARD, format=form)["id"]
        loan = send("POST", "/loans", borrower, bookId=book, handover=handover)["id"]
        send("POST", f"/loans/{loan}/accept", lender, renewable=form == "EBOOK")
    for size, destination in (("SMALL", "LOCKER"), ("LARGE", "HOME"), ("MEDIUM", "BRANCH")):
        send("POST", "/quotes", size=size, destination=destination, express=size == "SMALL")
    return [*tokens, *accounts.values()]


def demo_bug(remark):
    lines = Path(service.__file__).read_text().splitlines()
    return "service.py", next(n for n, line in enumerate(lines, 1) if f"# Bug: {remark}" in line)


class Api(NamedTuple):
    running: Callable
    users: Callable
    spec: Path
    auth: str
    pair_operation: str
    pair_bug: tuple
    scenario_bug: tuple
    scenario_steps: int


APIS = {
    "calls": Api(
        running_api,
        demo_users,
        SPECIFICATION,
        DEMO_AUTH,
        "GET /rooms",
        demo_bug("English"),
        demo_bug("video and text"),
        4,
    ),
    "library": Api(
        lambda log: spring_example.running(log=log),
        library_users,
        spring_example.SPEC,
        spring_example.AUTH.read_text(),
        "POST /quotes",
        spring_example.bug_line("large-locker"),
        spring_example.bug_line("posted-ebook"),
        3,
    ),
}


class Loop(NamedTuple):
    api: Api
    raw: Path
    out: Path  # all that the loop wrote
    secrets: list
    generated: list
    plain: list


@contextmanager
def passing_requests(url):
    with closing(Client(url)) as client:

        def send(*request, **fields):
            status, body = client.send(*request, **fields)
            assert status < 300, body
            return body

        yield send


def run(out, *args, status=0):
    """Keeps what a command prints, which is an output too."""
    result = restmeter(*args)
    with (out / "printed.txt").open("a") as printed:
        printed.write(result.output)
    assert result.exit_code == status, result.output
    return result.stdout


@pytest.fixture(scope="module", params=APIS)
def loop(request, tmp_path_factory):
    name, folder = request.param, tmp_path_factory.mktemp(request.param)
    api, raw, out = APIS[name], folder / "raw", folder / "out"
    log, auth = folder / "api.log", folder / "auth.yaml"
    out.mkdir()
    auth.write_text(api.auth)

    def replay(source, into, url, *more, status):
        options = ("--target", url, "--out", into, "--auth", auth, "--server-log", log)
        options += ("--log-wait", "5ms", "--format", "json", *more)
        return json.loads(run(out, "replay", source, *options, status=status))

    with (
        api.running(log) as url,
        recording(url, raw, f"{name}/users/1", folder / "proxy.log") as proxy,
        passing_requests(proxy) as send,
    ):
        secrets = [EMAIL, PASSWORD, CARD, *api.users(send)]
    run(out, "anonymize", raw, "--spec", api.spec, "-o", out / "clean")
    run(out, "scenarios", out / "clean", "--graph", "mermaid", "-o", out / "graph.mmd")
    run(out, "generate", out / "clean", "-o", out / "suite.yaml")
    with api.running(log) as url:  # a test server, which does not hold the users' data
        generated = replay(out / "suite.yaml", out / "run", url, status=1)
    with api.running(log) as url:  # afresh, so that the recorded ids come up again
        plain = replay(raw, folder / "plain", url, "--spec", api.spec, status=0)
    return Loop(api, raw, out, secrets, generated, plain)


def failures_at(outcomes, bug):
    failed = [o for o in outcomes if o["result"] == "failed" and o["file"]]
    return [o for o in failed if (Path(o["file"]).name, o["line"]) == bug]


def test_the_suite_finds_the_bug_that_needs_a_pair_of_values(loop):
    found = failures_at(loop.generated, loop.api.pair_bug)
    assert {o["test"].partition(" with ")[0] for o in found} == {loop.api.pair_operation}


def test_the_suite_fails_only_on_crashes(loop):
    assert {o["status"] for o in loop.generated if o["result"] == "failed"} == {500}


def test_the_suite_finds_the_bug_that_needs_two_accounts(loop):
    found = failures_at(loop.generated, loop.api.scenario_bug)
    assert {o["step"] for o in found} == {loop.api.scenario_steps}
    assert all("_ROLE_2" in o["curl"] for o in found)


def test_plain_replay_finds_neither(loop):
    assert {o["result"] for o in loop.plain} == {"passed"}
    assert sum(o["request"].endswith("/accept") for o in loop.plain) == 6


def test_the_gate_blocks_the_new_faults(loop):
    baseline = loop.out / "baseline.json"
    run(loop.out, "gate", loop.out / "clean", "--save-baseline", baseline)
    reports = ("--junit", loop.out / "gate.xml", "--summary", loop.out / "gate.md")
    said = run(loop.out, "gate", loop.out / "run", "--baseline", baseline, *reports, status=1)
    assert sum(line.startswith("FAIL") and "new fault" in line for line in said.splitlines()) >= 2


def contents(path):
    """A file's bytes and, where a format packs its values, those values too."""
    yield (data := path.read_bytes())
    if data.startswith(b"PAR1"):
        with duckdb.connect() as db:
            yield repr(db.execute("from read_parquet(?)", [str(path)]).fetchall()).encode()
    elif data.startswith(b"SQLite format"):
        with closing(sqlite3.connect(path)) as db:
            yield repr(db.execute("select * from interactions").fetchall()).encode()
    elif data.startswith(b"\x1f\x8b"):
        yield gzip.decompress(data)


def secrets_in(folder, secrets):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {
        (s, p.name) for p in files for data in contents(p) for s in secrets if s.encode() in data
    }


def test_no_planted_secret_survives(loop):
    assert {secret for secret, _ in secrets_in(loop.raw, loop.secrets)} == set(loop.secrets)
    assert secrets_in(loop.out, loop.secrets) == set()


def test_no_pseudonym_is_sent(loop):
    query = (
        "select count(*) n from interactions where contains(concat(path, request_text), 'anon_')"
    )
    assert rows("sql", loop.out / "clean", query)[0]["n"] > 0
    assert rows("sql", loop.out / "run", query) == [{"n": 0}]
