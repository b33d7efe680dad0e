import json
import re
from dataclasses import replace
from itertools import product

import pytest
from builders import Request, restmeter, write_run
from places import ROOT

from restmeter.formats.documents import load_document
from restmeter.suites import suite_file
from restmeter.suites.generation import pools
from restmeter.suites.model import Binding, Step
from restmeter.suites.placeholders import spell

SPEC = load_document(ROOT / "examples/spring-api/openapi.yaml")
JSON = "Content-Type: application/json\r\n"


def post(at, path, body, user=None, answer=None, status=201):
    headers = JSON + (f"Authorization: Bearer planted-token-{user}\r\n" if user else "")
    answer = json.dumps(answer or {})
    return Request(at, f"POST {path}", status, answer, JSON, json.dumps(body), headers)


def traffic():
    yield post(0, "/quotes", {"size": "LARGE", "destination": "HOME"})
    yield post(1, "/quotes", {"size": "LARGE", "destination": "HOME"})
    yield post(2, "/quotes", {"size": "SMALL", "destination": "LOCKER", "express": True})
    yield post(3, "/quotes", {"size": "HUGE", "destination": "HOME"}, status=400)
    yield post(4, "/members", {"email": "planted@mail.test", "password": "planted pw 1"})
    yield post(5, "/members", {"email": "***", "password": "***", "born": "1990-04-23"})
    yield Request(6, "GET /branches?near=planted-token-a0", 200, "[]")
    for n, (kind, handover) in enumerate([("EBOOK", "PICKUP"), ("HARDBACK", "POST")] * 2):
        at, book, loan = 10_000 * (n + 1), 4100 + n, 7300 + n
        yield post(at, "/books", {"title": "Emma", "format": kind}, f"a{n}", {"id": book})
        yield post(at + 1, "/loans", {"bookId": book, "handover": handover}, f"b{n}", {"id": loan})
        yield post(at + 2, f"/loans/{loan}/accept", {}, f"a{n}", status=200)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("generate")
    write_run(root, list(traffic()), spec=SPEC)
    return root


def generate(root, *args, name="other.yaml"):
    result = restmeter("generate", root / "results", "-o", root / name, *args)
    assert result.exit_code == 0, result.stderr
    return suite_file.read(root / name)


@pytest.fixture(scope="module")
def suite(root):
    return generate(root, name="suite.yaml")


def singles(suite, operation):
    return [c.steps[0] for c in suite.cases if [s.operation for s in c.steps] == [operation]]


def test_pairs_never_seen_together_are_sent_once_and_refused_values_never(suite):
    bodies = [step.body for step in singles(suite, "POST /quotes")]
    assert len(set(map(json.dumps, bodies))) == len(bodies) < 8
    pairs = {(body["size"], body["destination"]) for body in bodies}
    assert pairs == set(product(["LARGE", "SMALL"], ["HOME", "LOCKER"]))
    assert {body.get("express") for body in bodies} == {True, None}


def test_pairs_are_covered_across_a_scenario(suite):
    sent_twice = "first from those who may not"
    cases = (case for case in suite.cases if sent_twice not in case.name)
    found = [c.steps for c in cases if c.steps[-1].bind and len(c.steps) == 3]
    pairs = {(book.body["format"], loan.body["handover"]) for book, loan, _ in found}
    assert pairs == set(product(["EBOOK", "HARDBACK"], ["PICKUP", "POST"]))
    assert {tuple(step.role for step in steps) for steps in found} == {(1, 2, 1)}


def test_secrets_and_masks_give_way_to_fresh_values(root, suite):
    assert not re.search(r"planted|\*\*\*", (root / "suite.yaml").read_text())
    emails = {spell(step.bind["/body/email"]) for step in singles(suite, "POST /members")}
    assert emails == {"user-${unique}@example.com"}


def last_steps(suite, operation):
    return [case.steps[-1] for case in suite.cases if case.steps[-1].operation == operation]


def test_operations_without_traffic_get_valid_inputs(root, suite):
    assert len({step.operation for case in suite.cases for step in case.steps}) == 15
    assert [step.role for step in singles(suite, "GET /members/me")] == [1]
    reviews = "POST /books/{bookId}/reviews"
    (review,) = last_steps(suite, reviews)
    assert (review.bind["/path/bookId"], review.may_be_refused) == (Binding(1, "/body/id"), True)
    larger = generate(root, "--max-tests", "500")
    assert {1, 5} <= {step.body["stars"] for step in last_steps(larger, reviews)} <= {*range(1, 6)}


def test_a_small_budget_goes_to_the_traffic(root):
    names = {case.name for case in generate(root, "--max-tests", "6").cases}
    assert names == {
        *("POST /quotes", "POST /members", "GET /branches", "POST /books", "POST /loans"),
        "POST /loans/{loanId}/accept",
    }


def test_no_test_calls_an_excluded_operation(root):
    (config := root / "exclude.toml").write_text('[generate]\nexclude = ["delete *"]\n')
    suite = generate(root, "--exclude", "POST /loans", "--exclude", "/members*", "--config", config)
    called = {step.operation for case in suite.cases for step in case.steps}
    assert "POST /books" in called
    assert not [op for op in called if re.match("DELETE|POST /loans$|.* /members", op)]


def test_the_same_seed_gives_the_same_bytes(root, suite):
    generate(root)
    assert (root / "other.yaml").read_bytes() == (root / "suite.yaml").read_bytes()


def test_users_give_lists_and_patterns(root):
    config = root / "settings.toml"
    config.write_text("[generate.patterns]\nemail = 'qa[0-9]{4}@shop\\.test'\n")
    only = ["--operation", "post /quotes", "--operation", "POST /members", "--config", config]
    suite = generate(root, *only, "--values", "size=MEDIUM", "--values", "/body/insured=true")
    bodies = [step.body for step in singles(suite, "POST /quotes")]
    assert {(b["size"], b.get("insured")) for b in bodies} == {("MEDIUM", True), ("MEDIUM", None)}
    emails = {spell(step.bind["/body/email"]) for step in singles(suite, "POST /members")}
    assert emails == {"qa${unique:9999}@shop.test"}


def test_a_change_is_followed_through_references_and_prose_is_none(root):
    old = json.dumps(SPEC).replace('"MEDIUM", ', "").replace("Show a book", "Get a book")
    (root / "old.json").write_text(old)
    suite = generate(root, "--changed-since", root / "old.json")
    assert {step.operation for case in suite.cases for step in case.steps} == {"POST /quotes"}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--operation", "POST /quote"], "Try: --operation 'POST /quotes'"),
        (["--pattern", "email=("], "no regular expression"),
        (["--values", "email=***"], "never sent"),
        (["--max-values", "0"], "above 1"),
        (["--max-tests", "0"], "above 0"),
        (["--exclude", "POST /quote"], "Try: --exclude 'POST /quotes'"),
    ],
)
def test_bad_options_are_explained(root, args, message):
    result = restmeter("generate", root / "results", "-o", root / "bad.yaml", *args)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_the_cap_keeps_absence_and_a_null_object_is_paired_too():
    blank = Step("POST /pets", content_type="application/json")
    steps = [replace(blank, body={"age": n, "owner": {"id": 1}}) for n in range(9)]
    steps.append(replace(blank, body={"owner": None}))
    pooled = pools.pool_values(steps, blank.content_type, 3, 0)
    bodies = [step.body for (step,) in pools.combine(steps[:1], [pooled], 0)]
    for owner in (None, {"id": 1}):
        ages = {body.get("age") for body in bodies if body.get("owner", 0) == owner}
        assert (len(ages), None in ages) == (3, True)
