import pytest
from gated_logs import UNKEPT, call

NOTE = {"id": 1, "title": "a", "owner": {"id": 2, "name": "b"}}


def gets(*answers, line="GET /notes"):
    return [call(line, 200, answer) for answer in answers]


def case(name, before, after, *problems):
    return pytest.param(before, after, list(problems), id=name)


@pytest.mark.parametrize(
    ("before", "after", "problems"),
    [
        case("lost", [NOTE], [{"id": 1, "title": "a"}], "owner is missing"),
        case("lost inside", [NOTE], [NOTE | {"owner": {"id": 2}}], "owner.name is missing"),
        case("lost in a list", [[NOTE]], [[{"id": 1, "owner": None}]], "[].title is missing"),
        case("type", [NOTE], [NOTE | {"id": "1"}], "id is now string, and was number"),
        case("once for all", [NOTE], [NOTE | {"owner": 2}], "owner is now number, and was object"),
        case("a null is lost", [{"a": None, "b": 1}], [{"b": 1}], "a is missing"),
        case("odd names", [{"a.b[": {"\\": 1}}], [{"a.b[": {"c": 1}}], r"a\.b\[.\\ is missing"),
        case("no JSON", [NOTE], [b"<p>"], "the body is now other than JSON, and was object"),
        case("no body", [NOTE], [b""], "the body is now empty, and was object"),
        case("text becomes JSON", [b"OK"], [NOTE]),
        case("a new field", [NOTE], [NOTE | {"more": 1}]),
        case("2 and 2.5", [{"n": 2}], [{"n": 2.5}]),
        case("now null", [NOTE], [NOTE | {"owner": None}]),
        case("was null", [NOTE | {"owner": None}], [NOTE]),
        case("now an empty list", [[NOTE]], [[]]),
        case("was an empty list", [[]], [[NOTE]]),
        case("optional", [NOTE | {"x": 1}, NOTE | {"x": 2}, NOTE], [NOTE]),
        case(
            "an optional one has a type too",
            [NOTE | {"x": 1}, NOTE | {"x": 2}, NOTE],
            [NOTE | {"x": "1"}],
            "x is now string, and was number",
        ),
        case("only some lack it", [NOTE], [NOTE, {"id": 1}]),
        case("either type", [{"n": 1}, {"n": "a"}], [{"n": "b"}]),
        case("keyed by ids", [{"17": NOTE}], [{"18": NOTE}]),
        case("lost in a map", [{"17": {"a": 1}}], [{"18": {"b": 1}}], "*.a is missing"),
        case("keyed by names", [{"top": "ada", "by": {"ada": 1}}], [{"top": "b", "by": {"b": 1}}]),
        case("by unseen names", [{"by": {"ada": 1, "bo": 2}}], [{"by": {"cy": 1}}]),
        case("named as a map", [{"by_tag": {"red": 1}}], [{"by_tag": {"blue": 1}}]),
        case("an empty map", [{"seen": {"red": 1, "blue": 2}}], [{"seen": {}}]),
        case(
            "all renamed",
            [{"by": {"first_name": "a", "town": "b"}}],
            [{"by": {"firstName": "a", "city": "b"}}],
            *("by.first_name is missing", "by.town is missing"),
        ),
        case(
            "emptied",
            [{"home": {"city": "Graz", "zip": "8010"}}],
            [{"home": {}}],
            *("home.city is missing", "home.zip is missing"),
        ),
        case(
            "one key is a value too",
            [{"email": "a@b.org", "via": "email"}],
            [{"via": "email"}],
            "email is missing",
        ),
        case("the last page", [{"items": [1], "nextPageToken": "a"}], [{"items": [1]}]),
        case("the only page", [{"self": "a", "next": "b", "last": "c"}], [{"self": "a"}]),
        case("a link that may be null", [{"n": 1, "next": None}], [{"n": 1}], "next is missing"),
        case("masked by another tool", [{"pin": 1234}], [{"pin": "[REDACTED]"}]),
        case("digits in a name", [{"id": 1, "sha256": "a"}], [{"id": 1}], "sha256 is missing"),
        case("its own name", [{"id": "a", "body": "body"}], [{"id": "a"}], "body is missing"),
        case("renamed", [{"token": "a"}], [{"jwt": "a"}], "token is missing"),
        case("masked before", [{"pin": "***"}], [{"pin": 1234}]),
        case("masked now", [{"home": {"a": 1}}], [{"home": "anon_5f1c0e9a7b3d2c48"}]),
    ],
)
def test_fields(compare, before, after, problems):
    messages = [check["message"] for check in compare(gets(*before), gets(*after))]
    assert messages == [f"GET /notes answers 200, but {problem}." for problem in problems]


@pytest.mark.parametrize(
    ("before", "after", "fails"),
    [
        pytest.param(
            [*gets(NOTE), call("GET /notes", 400, {"why": "a"})],
            [*gets(NOTE), call("GET /notes", 400, {"id": "a"})],
            False,
            id="errors are not compared",
        ),
        pytest.param(
            gets(NOTE),
            [*gets({"id": 1, "owner": None}), call("GET /notes", 400, NOTE)],
            True,
            id="nor do they hide a loss",
        ),
        pytest.param(
            [call("POST /jobs", 200, NOTE), call("POST /jobs", 202, {"wait": 1})],
            [call("POST /jobs", 202, {"wait": 1})],
            False,
            id="each status has its own shape",
        ),
        pytest.param(
            [call("POST /jobs", 200, NOTE)],
            [call("POST /jobs", 201, {"id": 1, "owner": None})],
            True,
            id="the only status was replaced",
        ),
        pytest.param(
            [*gets(NOTE), *gets(NOTE, line="GET /posts")],
            [call("GET /notes", 200, b'{"id": 1, "ti', size=99), *gets(NOTE, line="GET /posts")],
            False,
            id="a cut body",
        ),
        pytest.param(gets([NOTE]), [call("GET /notes", 204, b"")], False, id="an empty list"),
        pytest.param(gets(NOTE), [call("GET /notes", 204, b"")], True, id="no thing"),
        pytest.param(
            gets(NOTE), gets({"id": 1}, line="GET /notes?fields=id"), False, id="chosen fields"
        ),
        pytest.param(
            [*gets(NOTE | {"x": 1}), *gets([NOTE, NOTE | {"x": 1}], line="GET /all")],
            [*gets(NOTE), *gets([NOTE], line="GET /all")],
            False,
            id="optional in another operation",
        ),
        pytest.param(
            [call("POST /notes", 201, NOTE | {"x": 1}, sent={"title": "a", "x": 1})],
            [call("POST /notes", 201, NOTE, sent={"title": "a"})],
            False,
            id="the client no longer sends it",
        ),
        pytest.param(
            [call("POST /notes", 201, NOTE | {"x": 1}, sent={"x": 1})],
            [call("POST /notes", 201, NOTE | {"x": "a"}, sent={"x": "a"})],
            False,
            id="the client sends another type",
        ),
        pytest.param(
            [call("POST /notes", 201, NOTE | {"x": 1}, sent={"x": 1})],
            [call("POST /notes", 201, NOTE, sent={"x": 1})],
            True,
            id="the client still sends it",
        ),
        pytest.param(
            [call("POST /notes", 201, NOTE | {"x": 9.5}, sent={"x": "9.50"})],
            [call("POST /notes", 201, NOTE | {"x": "9.50"}, sent={"x": "9.50"})],
            True,
            id="the API no longer converts it",
        ),
        pytest.param(
            [*gets(NOTE), *gets([NOTE, {"id": 1, "title": "a"}], line="GET /tags")],
            gets({"id": 1, "title": "a"}) + gets([], line="GET /tags"),
            True,
            id="optional in a resource that is hardly alike",
        ),
    ],
)
def test_which_responses_count(compare, before, after, fails):
    assert len(compare(before, after)) == fails


def test_runs_without_bodies_do_not_pass_blindly(compare, gate, baseline):
    (check,) = compare(gets(NOTE), gets(UNKEPT))
    assert (check["kind"], check["message"][:12]) == ("fields", "Not measured")
    assert gate(gets(UNKEPT), baseline=baseline, skip="fields") == []
    baseline.unlink()
    gate(gets(UNKEPT), save_baseline=baseline)
    assert "no field is saved" in gate.warnings[-1]
    assert gate(gets(NOTE), baseline=baseline) == []
    assert any("baseline has no response body" in check["message"] for check in gate.checks)
