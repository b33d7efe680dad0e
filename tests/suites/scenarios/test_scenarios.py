import json

import pytest
from builders import Request, restmeter, rows, write_run

from restmeter.formats.messages import parse_body
from restmeter.study import Study
from restmeter.suites.calls import read_calls
from restmeter.suites.model import Binding, Step
from restmeter.suites.scenarios.drawing import graph_lines, mermaid_lines
from restmeter.suites.scenarios.finding import find_scenarios
from restmeter.suites.scenarios.sequences import longest_common_subsequence
from restmeter.suites.scenarios.titles import name_scenarios
from restmeter.suites.targets import Targets

OPERATIONS = ("/login", "/books", "/books/{id}", "/loans", "/loans/{id}/accept", "/cart", "/pay")
SPEC = {
    "openapi": "3.0.3",
    "servers": [{"url": "/v2"}],
    "paths": {path: {"get": {}, "post": {}} for path in OPERATIONS},
    "components": {"securitySchemes": {"k": {"type": "apiKey", "in": "header", "name": "X-Pass"}}},
}
JSON = "Content-Type: application/json\r\n"


def call(user, line, sent=None, answer=None, status=200, headers="", answer_headers=""):
    headers += f"Authorization: Bearer {user}\r\n" if user else ""
    body = "" if sent is None else json.dumps(sent)
    return Request(0, line, status, json.dumps(answer), JSON + answer_headers, body, JSON + headers)


def lending(number, lender, borrower):
    """Every id in it is the same small number."""
    return [
        call(lender, "POST /books", {"copies": 1}, {"id": number, "ownerId": number}, 201),
        call(borrower, "GET /books", None, [{"id": number}]),
        call(borrower, "POST /loans", {"bookId": number}, {"id": number, "bookId": number}, 201),
        call(lender, f"POST /loans/{number}/accept"),
    ]


def recorded(folder, calls, every_s=1):
    write_run(folder, [c._replace(at=n * every_s) for n, c in enumerate(calls)], spec=SPEC)
    return folder / "results"


def scenarios(source, **options):
    with Study(source) as study:
        return find_scenarios(study._session, **options)


def edges(source):
    return [tuple(edge.values()) for edge in rows("scenarios", source, "--graph", "text")]


def test_a_step_has_neither_credentials_nor_routine_headers(tmp_path):
    headers = "X-Tenant: a\r\nX-Pass: key\r\nUser-Agent: u\r\nCookie: theme=dark\r\n"
    calls = [
        call("", "POST /v2/books/a%20b?t=1&t=2&api_key=k", {"a": [1]}, headers=headers),
        call("", "GET /nowhere"),
        call("", "GET /books", headers="Cookie: theme=dark\r\n"),
    ]
    with Study(recorded(tmp_path, calls)) as study:
        first, second = (found.step for found in read_calls(study._session))
    sent = ({"id": "a b"}, {"t": ["1", "2"]}, {"x-tenant": "a"}, "application/json", {"a": [1]})
    assert first == Step("POST /books/{id}", "/v2", 1, *sent)
    assert second == Step("GET /books")


@pytest.mark.parametrize(
    ("template", "target", "expected"),
    [
        ("/f/{name}.{kind}", b"/api//f/a.tar.gz?x", ("/api", {"name": "a", "kind": "tar.gz"})),
        ("/f/{*rest}", b"/api/f/a/b", ("/api", {"rest": "a/b"})),
        ("/", b"http://host/api/", ("/api", {})),
    ],
)
def test_path_parameters(template, target, expected):
    assert Targets().path_fields(f"GET {template}", target) == expected


@pytest.mark.parametrize(
    ("kind", "body", "expected"),
    [
        (b"application/x-www-form-urlencoded", b"a=1&a=2&b=", {"a": ["1", "2"], "b": ""}),
        (
            b"multipart/form-data; boundary=x",
            b'--x\r\nContent-Disposition: form-data; name="a"\r\n\r\n\xc3\xa8\r\n--x--\r\n',
            {"a": "è"},
        ),
        (b"application/json", b"[NaN]", "[NaN]"),
        pytest.param(b"application/json", b"[" * 99 + b"]" * 99, "[" * 99 + "]" * 99, id="deep"),
    ],
)
def test_bodies(kind, body, expected):
    assert parse_body(b"Content-Type: " + kind, body, False) == expected


def test_longest_common_subsequence():
    assert "".join(longest_common_subsequence("XMJYAUZ", "MZJAWXU")) == "MJAU"


def test_colliding_ids_of_interleaved_users_make_one_scenario_of_two_roles(tmp_path):
    flows = [lending(n, f"lender{n}", f"borrower{n}") for n in (1, 2, 3)]
    [found] = scenarios(recorded(tmp_path, [c for turn in zip(*flows, strict=True) for c in turn]))
    assert found.support == 3
    assert [(step.operation, step.role, step.bind) for step in found.steps] == [
        ("POST /books", 1, {}),
        ("POST /loans", 2, {"/body/bookId": Binding(1, "/body/id")}),
        ("POST /loans/{id}/accept", 1, {"/path/id": Binding(2, "/body/id")}),
    ]


@pytest.mark.parametrize(
    ("values", "linked"),
    [
        pytest.param([4], False, id="once is chance"),
        pytest.param([4, 4, 4], False, id="so is a constant"),
        pytest.param([4, 5, 6], True, id="three values agree"),
        pytest.param(["9f3c2a71d0"], True, id="a rare value"),
    ],
)
def test_a_link_without_a_telling_name(tmp_path, values, linked):
    calls = []
    for value in values:
        calls += [
            call("a", "POST /books", {}, {"id": value}),
            call("a", "POST /pay", {"of": value}),
        ]
    edge = ("POST /books", "/body/id", "POST /pay", "/body/of", len(values))
    assert edges(recorded(tmp_path, calls)) == [edge] * linked


def test_a_list_feeds_only_the_user_who_read_it(tmp_path):
    calls = [call("a", "GET /books", None, {"items": [{"id": 7}, {"id": 8}]})]
    calls += [call("a", "GET /books/8"), call("b", "GET /books/7")]
    edge = ("GET /books", "/body/items/*/id", "GET /books/{id}", "/path/id", 1)
    assert edges(recorded(tmp_path, calls)) == [edge]


def test_a_user_who_logs_in_again_keeps_their_role(tmp_path):
    login = {"name": "ann", "password": "p"}
    logins = [call("", "POST /login", login, {"token": token}) for token in ("t1", "t2")]
    calls = [logins[0], call("t1", "POST /books", {}, {"id": 1}), logins[1]]
    [found] = scenarios(recorded(tmp_path, [*calls, call("t2", "GET /books/1")]))
    assert [(s.operation, s.role) for s in found.steps] == [
        ("POST /books", 1),
        ("GET /books/{id}", 1),
    ]


@pytest.mark.parametrize("between", ["\r\nSet-Cookie: ", ", "])
def test_so_does_one_whose_login_sets_cookies(tmp_path, between):
    calls = []
    for session, line, answer in [("s1", "POST /books", {"id": 1}), ("s2", "GET /books/1", None)]:
        cookies = f"Set-Cookie: lang=en; Path=/{between}sessionid={session}; Path=/\r\n"
        calls += [
            call("", "POST /login", {"name": "ann", "password": "p"}, answer_headers=cookies),
            call("", line, None, answer, headers=f"Cookie: sessionid={session}\r\n"),
        ]
    [found] = scenarios(recorded(tmp_path, calls))
    assert [step.role for step in found.steps] == [1, 1]


def test_a_thing_that_many_use_gives_short_scenarios(tmp_path):
    calls = [call("owner", "POST /books", {}, {"id": 1})]
    calls += [call(f"user{n}", "POST /loans", {"bookId": 1}) for n in range(30)]
    [found] = scenarios(recorded(tmp_path, calls))
    assert ([step.role for step in found.steps], found.support) == ([1, 2], 1)  # one book


@pytest.mark.parametrize(
    "identity", ["header:X-Who", "cookie:who", "field:who", "field:/query/who"]
)
def test_what_users_have_in_common(tmp_path, identity):
    visits = {"a": ("cart", "books", "pay"), "b": ("loans", "cart", "pay")}
    calls = [
        call("", f"GET /{path}?who={who}", headers=f"X-Who: {who}\r\nCookie: x=1; who={who}\r\n")
        for turn in zip(*visits.values(), strict=True)
        for who, path in zip(visits, turn, strict=True)
    ]
    [found] = scenarios(recorded(tmp_path, calls), identity=[identity])
    assert ([step.operation for step in found.steps], found.support) == (
        ["GET /cart", "GET /pay"],
        2,
    )


def test_an_idle_gap_ends_a_sequence(tmp_path):
    source = recorded(tmp_path, lending(1, "a", "b"), every_s=3600)
    assert scenarios(source) == []
    (config := tmp_path / "restmeter.toml").write_text('[scenarios]\ngap = "4h"')
    printed = restmeter("scenarios", source, "--config", config).stdout
    assert "create book; role 2: create loan; role 1: accept loan, seen once\n" in printed
    assert "/path/id from step 2 /body/id" in printed


def test_mermaid(tmp_path):
    source = recorded(tmp_path, lending(1, "a", "b")[:3])
    assert restmeter("scenarios", source, "--graph", "mermaid").stdout.splitlines() == [
        "flowchart LR",
        '  n1["POST /books"]',
        '  n2["POST /loans"]',
        '  n1 -->|"/body/id to /body/bookId"| n2',
    ]


def test_logged_names_stay_text():
    hostile = '"]\nclick n1 <b>`\x1b'
    edge = dict.fromkeys(("producer", "source", "consumer", "field"), hostile) | {"uses": 1}
    node = list(mermaid_lines([edge]))[1]
    assert node == '  n1["#34;#93;#92;nclick n1 #60;b#62;#96;#92;x1b"]'
    assert all(line.isprintable() for line in graph_lines([edge]))


@pytest.mark.parametrize(
    ("options", "advice"),
    [((), "--api cats"), (("--identity", "who"), "header:NAME"), (("--gap", "5"), "--gap is '5'")],
)
def test_bad_input(tmp_path, options, advice):
    for api in ("cats", "dogs"):
        write_run(tmp_path, name=f"{api}/tool/1")
    result = restmeter("scenarios", tmp_path / "results", *options)
    assert result.exit_code == 2
    assert advice in result.stderr


def test_the_kinto_log_holds_each_scenario_twice(shared):
    case = shared / "cases/replay/kinto"
    steps = rows("scenarios", case / "traffic.har", "--spec", case / "openapi.json")
    assert {(s["scenario"].partition(";")[0], s["support"]) for s in steps} == {
        ("put bucket", 2),
        ("create bucket", 2),
    }
    assert "/body/permissions/read/0 from the login of role 2" in steps[1]["takes"]


def test_a_call_that_two_episodes_share_counts_once(tmp_path):
    calls = []
    for book in (1, 2):
        calls.append(call(f"owner{book}", "POST /books", {}, {"id": book}))
        calls += [call(f"user{n}", "POST /loans", {"bookId": book}) for n in range(9)]
    assert [found.support for found in scenarios(recorded(tmp_path, calls))] == [2]


def test_scenarios_that_read_alike_get_different_names():
    read, other = Step("GET /a/{id}/books"), Step("GET /b/{id}/books")
    assert name_scenarios([(read, read), (read, other), (read, read, read)]) == [
        "list books (2 steps)",
        "list books (with GET /b/{id}/books)",
        "list books (3 steps)",
    ]


def test_a_piece_of_a_long_episode_keeps_the_write_that_filled_its_list(tmp_path):
    """Only the list tells the new loan's id, so no value leads from the write to its use."""
    book, loan = "b7f3a9c1e5d2", "c4e8d2a6f0b3"
    calls = [
        call("ann", "POST /books", {"copies": 1}, {"id": book}, 201),
        call("ann", f"POST /books/{book}", {"lend": True}, {}),
        call("ann", f"GET /loans?book={book}", None, [{"id": loan}]),
        call("ann", f"POST /loans/{loan}/accept"),
        *(call("ann", f"GET /books/{book}?page={page}", None, {}) for page in range(30)),
    ]
    found = [
        [step.operation for step in each.steps] for each in scenarios(recorded(tmp_path, calls))
    ]
    assert [steps for steps in found if "POST /loans/{id}/accept" in steps] == [
        ["POST /books", "POST /books/{id}", "GET /loans", "POST /loans/{id}/accept"]
    ]
