"""Each generated test makes what it needs, spares the accounts, and can run twice."""

import json
import re

import pytest
from builders import Request, restmeter, write_run
from places import ROOT

from restmeter.suites import suite_file
from restmeter.suites.fields import request_fields
from restmeter.suites.generation.uniques import unique_like
from restmeter.suites.placeholders import spell, with_placeholders
from restmeter.suites.wire import checked, from_step

JSON = "Content-Type: application/json\r\n"


def call(user, line, sent=None, answer=None, status=200, answer_headers="", headers=""):
    headers += f"Authorization: Bearer token-of-{user}\r\n" if user else ""
    body = "" if sent is None else json.dumps(sent)
    return Request(0, line, status, json.dumps(answer), JSON + answer_headers, body, JSON + headers)


def joining(name, number, **more):
    login = {"email": f"{name}@mail.test", "password": f"{name}-secret-1"}
    return [
        call("", "POST /users", login, {"id": number, "email": login["email"]}, 201),
        call(
            "", "POST /login", login, {"token": f"token-of-{name}", "user": {"id": number} | more}
        ),
    ]


@pytest.fixture
def generate(tmp_path):
    def generate(operations, calls, *options):
        paths = {}
        for method, path in map(str.split, operations.split(", ")):
            paths.setdefault(path, {})[method.lower()] = {}
        timed = [each._replace(at=number) for number, each in enumerate(calls)]
        run = write_run(tmp_path, timed, spec={"openapi": "3.0.3", "paths": paths})
        result = restmeter("generate", run, "-o", tmp_path / "suite.yaml", *options)
        assert result.exit_code == 0, result.stderr
        generate.said, generate.suite = result.stderr, suite_file.read(tmp_path / "suite.yaml")
        return {case.name: list(map(line_of, case.steps)) for case in generate.suite.cases}

    return generate


def line_of(step):
    """Such as `1 GET /a/{id} id=${step1/body/id} 2XX`. A `?` marks that it may be refused."""
    sent = request_fields(with_placeholders(step))
    values = [f"{field.split('/', 2)[-1]}={value}" for field, value in sent.items() if value != {}]
    expected = (step.expect or "-") + "?" * step.may_be_refused
    return " ".join([str(step.role or "-"), step.operation, *values, expected])


def test_an_id_is_followed_through_location_and_within_text(generate):
    calls = [
        call("a", "POST /books", {}, None, 201, "Location: http://shop.test/books/7?x=1\r\n"),
        call("a", "GET /books/7"),
        call("a", "POST /loans", {"book": "/api/books/7", "note": "page 7"}, {}, 201),
    ]
    tests = generate("POST /books, GET /books/{id}, POST /loans", calls)
    assert tests["GET /books/{id}"][1] == "1 GET /books/{id} id=${step1/location/id} 2XX"
    assert tests["POST /loans"][1] == (
        "1 POST /loans note=page 7 book=/api/books/${step1/location/id} 2XX"
    )


def test_what_the_log_only_used_is_made_once(generate):
    calls = [
        call("a", "PUT /shops/3/books/17", {"id": 17, "authorId": 5}),
        call("a", "POST /shops", {"city": "Graz"}, {"id": 40}, 201),
        call("a", "POST /shops/9/books", {}, {"id": 50}, 201),
        call("a", "POST /authors", {}, {"data": {"id": 60}}, 201),
    ]
    operations = "POST /shops, POST /shops/{s}/books, PUT /shops/{shop}/books/{id}, POST /authors"
    assert generate(operations, calls)["PUT /shops/{shop}/books/{id}"] == [
        "1 POST /shops city=Graz 2XX",
        "1 POST /shops/{s}/books s=${step1/body/id} 2XX",
        "1 POST /authors 2XX",
        "1 PUT /shops/{shop}/books/{id} shop=${step1/body/id} id=${step2/body/id} "
        "id=${step2/body/id} authorId=${step3/body/data/id} 2XX",
    ]


def test_a_thing_picked_from_a_list_is_made_instead(generate):
    calls = [call("", "GET /books", None, [{"id": 4}, {"id": 8}]), call("", "GET /books/8")]
    calls.append(call("", "POST /books", {}, {"id": 9}, 201))
    tests = generate("GET /books, POST /books, GET /books/{id}", calls)
    assert tests["GET /books/{id}"] == [
        "- POST /books 2XX",
        "- GET /books/{id} id=${step1/body/id} 2XX",
    ]


def test_the_users_id_replaces_a_made_one(generate):
    calls = [call("", "POST /books", {}, {"id": 9}, 201), call("", "GET /books/9")]
    tests = generate("POST /books, GET /books/{id}", calls, "--values", "/path/id=77")
    assert tests["GET /books/{id}"][-1] == "- GET /books/{id} id=77 2XX?"


def test_an_id_that_nothing_makes_is_kept_with_a_warning(generate):
    tests = generate("GET /countries/{code}", [call("", "GET /countries/IT")])
    assert tests == {"GET /countries/{code}": ["- GET /countries/{code} code=IT 2XX"]}
    assert "nothing is known to create {code} of GET /countries/{code}" in generate.said


def test_a_thing_is_brought_into_the_state_that_it_had(generate):
    calls = [call("a", "POST /cart/items", {"sku": "A1"}, {})]
    calls += [call("a", "POST /orders", {}, {"id": 5}, 201), call("a", "GET /orders/5")]
    calls += [call("a", "POST /orders/5/pay", answer_headers='ETag: "v2-81726354"\r\n')]
    calls += [call("a", "POST /orders/5/ship", headers='If-Match: "v2-81726354"\r\n')]
    operations = "POST /cart/items, POST /orders, GET /orders/{id}, POST /orders/{id}/pay"
    tests = generate(f"{operations}, POST /orders/{{id}}/ship", calls)
    assert [line.split()[2] for line in tests["POST /orders"]] == ["/cart/items", "/orders"]
    assert [line.split()[2] for line in tests["POST /orders/{id}/ship"]] == [
        *("/cart/items", "/orders", "/orders/{id}/pay", "/orders/{id}/ship")
    ]
    assert "if-match=${step3/header/etag}" in tests["POST /orders/{id}/ship"][-1]


def test_a_name_is_unique_unless_two_things_had_it_together(generate):
    calls = []
    for number in (1, 2):
        calls += [call("", "POST /tags", {"name": "red"}, {"id": number}, 201)]
        calls += [call("", "POST /teams", {"name": "Reds"}, {"id": number}, 201)]
        calls += [call("", "GET /teams?name=Reds"), call("", f"DELETE /teams/{number}")]
    tests = generate("POST /tags, POST /teams, GET /teams, DELETE /teams/{id}", calls)
    assert tests["POST /tags"] == ["- POST /tags name=red 2XX"]
    assert tests["GET /teams"] == [
        "- POST /teams name=Reds${unique} 2XX",
        "- GET /teams name=${step1/sent/body/name} 2XX",
    ]


@pytest.mark.parametrize(
    ("value", "pattern", "unique"),
    [
        ("team-0", ".*", "team-0-${unique}"),
        ("notes.txt", ".*", "notes${unique}.txt"),
        ("AB-12", ".*", "${unique:AA}-${unique:99}"),
        ("v-abc", "v-[a-z]{3}", "v-${unique:aaa}"),
        ("+43 66", ".*", "+${unique:99} ${unique:99}"),
        ("A", ".*", "A${unique}"),
        ("17", ".*", "${unique:number}"),
        ("531fdb17-11c2-4fe2-a897-0f2d8c1b16af", ".*", "${unique:uuid}"),
        ("only", "only", None),
    ],
)
def test_a_unique_value_keeps_its_form(value, pattern, unique):
    found = unique_like(value, lambda text: bool(re.fullmatch(pattern, text)))
    assert (found and spell(found)) == unique


def test_a_users_own_id_and_password_become_the_accounts(generate):
    calls = [*joining("ann", 1), *joining("bob", 2), call("bob", "GET /notes")]
    calls += [call("ann", "POST /notes", {"userId": 1, "stars": 1, "to": "bob@mail.test"}, {}, 201)]
    tests = generate("POST /users, POST /login, POST /notes, GET /notes", calls)
    assert tests["POST /notes"] == [
        "1 POST /notes stars=1 userId=${role1/id} to=${role2/login} 2XX"
    ]
    assert tests["POST /login"] == [
        "- POST /login email=${role1/login} password=${role1/password} 2XX"
    ]


def test_without_logins_an_account_asks_for_its_id(generate):
    calls = [call("a", "GET /me", None, {"id": 4}), call("a", "GET /users/4/posts")]
    assert generate("GET /me, GET /users/{id}/posts", calls)["GET /users/{id}/posts"] == [
        "1 GET /me 2XX",
        "1 GET /users/{id}/posts id=${step1/body/id} 2XX",
    ]


@pytest.mark.parametrize("told_by", ["its login", "a 403"])
def test_an_administrator_is_told_from_a_user(generate, told_by):
    calls = [*joining("ann", 1), *joining("bob", 2, isAdmin=told_by == "its login")]
    calls += [call("ann", "GET /notes"), call("bob", "GET /stats?days=3")]
    calls += [call("ann", "GET /stats", status=403)] * (told_by == "a 403")
    calls += [call("ann", "DELETE /me"), call("bob", "DELETE /me", status=403)]
    tests = generate("POST /users, POST /login, GET /notes, GET /stats, DELETE /me", calls)
    assert tests["GET /notes"] == ["1 GET /notes 2XX"]
    assert tests["GET /stats, first from those who may not"] == [
        "- GET /stats days=3 -",
        "1 GET /stats days=3 " + ("4XX" if told_by == "a 403" else "-"),
        "admin GET /stats days=3 2XX",
    ]


@pytest.mark.parametrize(
    ("operation", "line", "sent"),
    [
        ("DELETE /users/me", "DELETE /users/me", None),
        ("DELETE /users/{id}", "DELETE /users/1", None),
        ("DELETE /users/{id}", None, None),
        ("DELETE /account", None, None),
        ("DELETE /users/me/delete", "DELETE /users/me/delete", None),
        ("DELETE /user/remove", None, None),
        ("DELETE /users/delete/{id}", "DELETE /users/delete/1", None),
        ("PATCH /users/{id}", "PATCH /users/1", {"email": "other@mail.test"}),
        ("PUT /me/password", "PUT /me/password", {"old": "x", "password": "new-secret-2"}),
        ("POST /users/{id}/deactivate", "POST /users/1/deactivate", None),
        ("POST /users/{id}/rename", None, None),
        ("POST /users/{id}/change", "POST /users/1/change", {"new_username": "other"}),
        ("POST /current-user/reset-token", None, None),
        ("POST /logout", "POST /logout", None),
        ("DELETE /sessions/current", "DELETE /sessions/current", None),
    ],
)
@pytest.mark.parametrize("can_sign_up", [True, False])
def test_no_test_harms_a_test_account(generate, operation, line, sent, can_sign_up):
    calls = [*joining("ann", 1)[not can_sign_up :], call("ann", "GET /notes")]
    calls += [call("ann", line, sent)] if line else []
    operations = "POST /users, " * can_sign_up + f"POST /login, GET /notes, {operation}"
    tests = generate(operations, calls)
    steps = [s for case in generate.suite.cases for s in case.steps if s.operation == operation]
    if can_sign_up:
        assert tests[operation][0].startswith("- POST /users email=user-${unique}@example.com")
        assert tests[operation][1].startswith(f"new {operation}")
        assert all("role1" not in line_of(s) and (s.role != 1 or s.bind) for s in steps)
    else:
        assert (steps, f"an account or shared data: {operation}" in generate.said) == ([], True)


def test_only_what_may_hit_an_account_is_held_back(generate):
    calls = [call("a", "POST /accounts", {"currency": "EUR"}, {"id": 3}, 201)]
    calls += [call("a", "DELETE /accounts/3"), call("a", "PATCH /me", {"bio": "hi"})]
    calls += [call("a", "POST /reset"), call("a", "DELETE /users")]
    operations = "POST /accounts, DELETE /accounts/{id}, PATCH /me, POST /reset, DELETE /users"
    tests = generate(f"{operations}, DELETE /notes", calls)
    called = {" ".join(line.split()[1:3]) for lines in tests.values() for line in lines}
    assert called == {"POST /accounts", "DELETE /accounts/{id}", "PATCH /me"}


def test_a_field_that_only_echoes_an_optional_one_is_not_expected(generate):
    calls = [
        call("", "POST /notes", {"due": 1, "tag": "a"}, {"id": 1, "due": 1, "tag": "a"}, 201),
        call("", "POST /notes", {}, {"id": 2, "tag": None}, 201),
        call("", "GET /notes/1", None, {"id": 1, "due": 1, "tag": "a"}),
    ]
    generate("POST /notes, GET /notes/{id}", calls)
    assert generate.suite.answers["GET /notes/{id}"] == {"id": "number", "tag": "string"}


@pytest.mark.parametrize("required", ["false", "true"])
def test_a_drawn_header_can_be_sent(tmp_path, required):
    case = ROOT / "tests/cases/replay/header-pattern"
    text = (case / "spec.yaml").read_text().replace("in: h", f"required: {required}, in: h")
    (spec := tmp_path / "spec.yaml").write_text(text)
    restmeter("generate", case / "t.har", "--spec", spec, "-o", tmp_path / "s.yaml")
    (step,) = (s for each in suite_file.read(tmp_path / "s.yaml").cases for s in each.steps)
    values = [value for _, value in checked(from_step(step)).headers]
    assert [bool(re.fullmatch(rb'"\d+"|\*', v)) for v in values] == [True] * (required == "true")


def test_a_recorded_header_that_cannot_be_sent_is_in_no_test(generate):
    calls = [call("", "GET /a", headers=f"X-Mode: {mode}\r\n") for mode in ("a\x01b", "b")]
    assert generate("GET /a", calls) == {"GET /a": ["- GET /a x-mode=b 2XX"]}


@pytest.mark.parametrize("can_sign_up", [True, False])
def test_no_combination_harms_a_test_account(generate, can_sign_up):
    calls = joining("ann", 1)[not can_sign_up :]
    for sent in ({"bio": "hi"}, {"password": "new-secret-2"}, {"active": False}):
        calls += [call("ann", "PATCH /me", sent)]
    generate("POST /users, " * can_sign_up + "POST /login, PATCH /me", calls)
    steps = [s for case in generate.suite.cases for s in case.steps if s.method == "PATCH"]
    assert {step.role for step in steps if step.body.keys() - {"bio"}} - {None} == (
        {"new"} if can_sign_up else set()
    )


def test_a_delete_without_traffic_hits_only_what_the_test_made(generate):
    operations = "POST /books, DELETE /books/{id}, DELETE /tenants/{id}, POST /admin/clear-database"
    calls = [call("", "POST /books", {}, {"id": 9}, 201)]
    assert list(generate(operations, calls)) == ["POST /books", "DELETE /books/{id}"]
    assert "DELETE /tenants/{id}" in generate.said


def test_a_secret_that_begins_with_an_id_is_not_written(generate):
    key = "531fdb17-11c2-4fe2-a897-0f2d8c1b16af"
    calls = [call("a", "POST /projects", {}, {"id": key}, 201)]
    calls += [call("a", "POST /hooks", {"api_key": f"{key}:OpenSesame"}, {}, 201)]
    tests = generate("POST /projects, POST /hooks", calls)
    assert "api_key=x${unique}" in tests["POST /hooks"][-1]
    assert "OpenSesame" not in str(tests)


def test_a_field_named_email_gets_an_address_whatever_its_schema_allows(tmp_path):
    schema = {"required": ["email"], "properties": {"email": {"type": "string"}}, "type": "object"}
    post = {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
    spec = {"openapi": "3.0.3", "paths": {"/a": {"get": {}}, "/invitations": {"post": post}}}
    run = write_run(tmp_path, [call("", "GET /a")], spec=spec)
    restmeter("generate", run, "-o", tmp_path / "s.yaml")
    step = suite_file.read(tmp_path / "s.yaml").cases[-1].steps[-1]
    assert line_of(step) == "- POST /invitations email=user-${unique}@example.com 2XX?"


def repositories():
    """Two users have a repository of one name, and bob visits ann's."""
    calls = []
    for number, user in enumerate(("ann", "bob"), 1):
        calls += [call(user, "GET /user", None, {"id": number, "username": user})]
        calls += [call(user, "POST /user/repos", {"name": "web", "by": number}, {"id": 9}, 201)]
        calls += [call(user, f"DELETE /repos/{user}/web", status=204)] * (user == "bob")
    return [*calls, call("bob", "GET /repos/ann/web")]


REPOS = "GET /user, POST /user/repos, GET /repos/{owner}/{repo}, DELETE /repos/{owner}/{repo}"
OF_THE_OWNER = "owner=${step1/body/username} repo=${step2/sent/body/name}"


def test_a_thing_is_made_under_one_path_and_used_under_its_owners(generate):
    _, made, read = generate(REPOS, repositories())["GET /repos/{owner}/{repo}"]
    assert made.startswith("1 POST /user/repos")
    assert read == f"2 GET /repos/{{owner}}/{{repo}} {OF_THE_OWNER} 2XX"


@pytest.mark.parametrize("path", ["/repos/{owner}/{repo}/tags", "/starred/{owner}/{repo}"])
def test_an_operation_without_traffic_gets_its_path_as_others_did(generate, path):
    *_, last = generate(f"{REPOS}, GET {path}", repositories())[f"GET {path}"]
    assert set(last.split()) == {"1", "GET", path, *OF_THE_OWNER.split(), "2XX?"}


def test_a_token_that_a_user_was_given_is_that_users(generate):
    basic = "Authorization: Basic YW5uOnB3\r\n"  # ann
    calls = [call("", "POST /tokens", {}, {"sha1": "token-of-the-laptop"}, 201, headers=basic)]
    calls += [call("", "POST /notes", {}, {"id": 5}, 201, headers=basic)]
    calls += [call("the-laptop", "GET /notes/5")]
    tests = generate("POST /tokens, POST /notes, GET /notes/{id}", calls)
    assert [line[0] for line in tests["GET /notes/{id}"]] == ["1", "1"]


def test_a_refusal_that_no_probe_repeats_is_a_test_of_its_own(generate):
    calls = [call("a", "POST /posts", {}, {"id": 5}, 201)]
    for user, number in (("a", 6), ("b", 7)):
        calls += [call(user, "POST /posts/5/replies", {}, {"id": number}, 201)]
    calls += [call("b", "DELETE /posts/5/replies/6", status=403)]
    calls += [call("b", "DELETE /posts/5/replies/7")]
    delete = "DELETE /posts/{post}/replies/{id}"
    tests = generate(f"POST /posts, POST /posts/{{post}}/replies, {delete}", calls)
    lines = tests[f"{delete}, from one who was refused"]
    assert [line[0] + line[-3:] for line in lines] == ["12XX", "12XX", "24XX"]
    assert [line[0] for line in tests[f"{delete}, first from those who may not"][2:]] == ["-", "2"]


def test_the_thing_that_the_user_gave_is_not_deleted(generate):
    calls = [call("", "POST /books", {}, {"id": 9}, 201), call("", "GET /books/9")]
    calls += [call("", "DELETE /books/9")]
    generate("POST /books, GET /books/{id}, DELETE /books/{id}", calls, "--values", "id=77")
    steps = [line_of(step) for case in generate.suite.cases for step in case.steps]
    assert {line.split()[1] for line in steps if "id=77" in line} == {"GET"}


def test_a_large_specification_does_not_swamp_the_traffic(generate):
    operations = ", ".join(f"GET /page{number}" for number in range(70))
    calls = [call("", "GET /books"), call("", "GET /unlisted")]
    tests = generate(f"{operations}, GET /books, POST /books", calls)
    assert (len(tests), "POST /books" in tests) == (51, True)
    assert "Raise it with --max-tests" in generate.said
    assert "match no operation give no test: 1, such as 'GET /unlisted'" in generate.said


def test_an_account_that_has_only_a_name_goes_by_it(generate):
    calls = [call("a", "GET /me", None, {"name": "chen"}), call("a", "GET /users/chen/posts")]
    tests = generate("GET /me, GET /users/{name}/posts", calls)
    assert "name=${step1/body/name}" in tests["GET /users/{name}/posts"][-1]


def test_an_object_that_is_keyed_by_a_recorded_id_is_not_sent(generate):
    calls = [call("", "PUT /jobs/etl", None, {}, 201), call("", "GET /jobs/etl")]
    calls += [call("", "POST /ping", {"at": 1, "jobs": {"etl": {"at": 1}}, "env": {"etl": 1}})]
    tests = generate("PUT /jobs/{id}, GET /jobs/{id}, POST /ping", calls)
    assert tests["POST /ping"] == ["- POST /ping at=1 env/etl=1 2XX?"]


def test_what_a_client_put_into_a_part_is_not_expected_there(generate):
    calls = [call("", "PUT /teams/1/quota", {"cpu": 2})]
    calls += [call("", "GET /teams/1", None, {"cpu": 1, "quota": {"cpu": 2}})]
    generate("PUT /teams/{id}/quota, GET /teams/{id}", calls)
    assert generate.suite.answers["GET /teams/{id}"] == {"cpu": "number", "quota": {}}


def test_a_stranger_tries_a_write_without_having_been_invited(generate):
    calls = [*joining("ann", 1), *joining("bob", 2), call("bob", "GET /notes")]
    calls += [call("ann", "POST /notes", {}, {"id": 5}, 201)]
    calls += [call("ann", "POST /notes/5/share", {"userId": 2}), call("ann", "DELETE /notes/5")]
    operations = "POST /users, POST /login, GET /notes, POST /notes, POST /notes/{id}/share"
    tests = generate(f"{operations}, DELETE /notes/{{id}}", calls)
    lines = tests["DELETE /notes/{id}, first from those who may not"]
    assert [line[:5] for line in lines] == ["1 POS", "- DEL", "2 DEL", "1 DEL"]


@pytest.mark.parametrize(("file", "expected"), [("", "2XX"), ('; filename="a.txt"', "2XX?")])
def test_a_form_may_be_refused_only_if_it_held_a_file(generate, file, expected):
    body = f'--b\r\nContent-Disposition: form-data; name="text"{file}\r\n\r\nhi\r\n--b--\r\n'
    kind = "Content-Type: multipart/form-data; boundary=b\r\n"
    tests = generate("POST /notes", [Request(0, "POST /notes", 201, "{}", JSON, body, kind)])
    assert tests == {"POST /notes": [f"- POST /notes text=hi {expected}"]}


@pytest.mark.parametrize(
    ("again", "status", "said", "is_unique"),
    [
        pytest.param({"host": "web", "os": "bsd"}, 409, "", True, id="the only repeated field"),
        pytest.param({"host": "web", "os": "linux"}, 409, "host is in use", True, id="named"),
        pytest.param({"host": "web", "os": "bsd"}, 400, "host must be unique", True, id="by 400"),
        pytest.param({"host": "web", "os": "bsd"}, 400, "no such os for host", False, id="invalid"),
        pytest.param({"host": "web", "os": "linux"}, 409, "", False, id="it may be either"),
    ],
)
def test_a_conflict_shows_which_field_is_unique(generate, again, status, said, is_unique):
    calls = [call("", "POST /servers", {"host": "web", "os": "linux"}, {"id": 1}, 201)]
    calls += [call("", "POST /servers", again, {"error": said}, status)]
    assert generate("POST /servers", calls)["POST /servers"] == [
        "- POST /servers os=linux host=web${unique} 2XX"
        if is_unique
        else "- POST /servers host=web os=linux 2XX"
    ]


@pytest.mark.parametrize("other", [{"inner_id": 5}, {"created_by": {"id": 5}}])
def test_a_number_beside_a_things_id_is_not_taken_for_it(generate, other):
    calls = [call("", "POST /tasks", {}, {"id": 5}, 201)]
    calls += [call("", "POST /tasks", {}, {"id": 10} | other, 201), call("", "GET /tasks/5")]
    tests = generate("POST /tasks, GET /tasks/{id}", calls)
    assert tests["GET /tasks/{id}"][-1] == "- GET /tasks/{id} id=${step1/body/id} 2XX"


def test_a_small_id_is_remembered_among_many_equal_numbers(generate):
    calls = []
    for number in (1, 2, 3):
        counts = {f"count_{letter}": number for letter in "abcdefghijklmnop"}
        calls += [call("", "POST /notes", {}, {"id": number}, 201)]
        calls += [call("", "POST /views", {}, {"id": number} | counts, 201)]
        calls += [
            call("", "POST /boards", {}, counts, 201),
            call("", "POST /pins", {}, {"id": number}),
        ]
        calls += [call("", f"DELETE /notes/{number}")]
    tests = generate(
        "POST /notes, POST /views, POST /boards, POST /pins, DELETE /notes/{id}", calls
    )
    assert tests["DELETE /notes/{id}"] == [
        "- POST /notes 2XX",
        "- DELETE /notes/{id} id=${step1/body/id} 2XX",
    ]


def test_a_write_without_traffic_spares_what_all_tests_share(generate):
    spared = "POST /jwt/settings, PUT /config, PATCH /orgs/{id}, POST /books/bulk-delete"
    kept = "POST /a/search, PUT /tags/{id}, PUT /books/{id}/settings, GET /config, POST /books"
    tests = generate(f"{spared}, {kept}", [call("", "POST /books", {}, {"id": 9}, 201)])
    assert set(tests) == set(kept.split(", "))
    assert set(list(tests)[:2]) == {"GET /config", "POST /books"}  # unseen writes come last
    assert all(operation in generate.said for operation in spared.split(", "))


def test_a_field_without_traffic_gets_what_its_namesakes_got(tmp_path):
    query = [{"name": "project", "in": "query", "required": True, "schema": {"type": "integer"}}]
    paths = {"/projects": {"post": {}}, "/tasks": {"post": {}}}
    spec = {"openapi": "3.0.3", "paths": paths | {"/stats": {"get": {"parameters": query}}}}
    calls = [call("", "POST /projects", {}, {"id": 7}, 201)]
    calls += [call("", "POST /tasks", {"project": 7}, {"id": 1}, 201)._replace(at=1)]
    restmeter("generate", write_run(tmp_path, calls, spec=spec), "-o", tmp_path / "s.yaml")
    tests = {case.name: case.steps for case in suite_file.read(tmp_path / "s.yaml").cases}
    assert line_of(tests["GET /stats"][-1]) == "- GET /stats project=${step1/body/id} 2XX?"


def test_a_made_up_refresh_token_may_be_refused(generate):
    token = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NTYifQ.c2lnbmF0dXJlLTEyMzQ1Ng"
    tests = generate("POST /renew", [call("", "POST /renew", {"refresh": token}, {})])
    assert tests == {"POST /renew": ["- POST /renew refresh=x${unique} 2XX?"]}


def test_an_organisation_may_be_the_owner(generate):
    calls = [*repositories(), call("ann", "POST /orgs", {"name": "acme"}, {"id": 3}, 201)]
    calls += [call("ann", "POST /orgs/acme/repos", {"name": "shop"}, {"id": 4}, 201)]
    calls += [call("ann", "GET /repos/acme/shop/tags")]
    tags = "GET /repos/{owner}/{repo}/tags"
    tests = generate(f"{REPOS}, POST /orgs, POST /orgs/{{org}}/repos, {tags}", calls)
    assert "owner=${step1/sent/body/name} repo=${step2/sent/body/name}" in tests[tags][-1]


def test_an_administrator_makes_accounts_and_tokens_for_others(generate):
    calls = [call("boss", "GET /me", None, {"name": "boss", "admin": True})]
    for name in ("annika", "bobbie"):
        calls += [call("boss", f"POST /users/{name}", None, {"name": name}, 201)]
        calls += [
            call("boss", f"POST /users/{name}/tokens", {}, {"key": f"token-of-{name}-1"}, 201)
        ]
        calls += [call(f"{name}-1", "GET /me", None, {"name": name})]
    tests = generate("GET /me, POST /users/{name}, POST /users/{name}/tokens", calls)
    assert tests["GET /me"] == ["1 GET /me 2XX"]
    assert tests["POST /users/{name}"] == ["admin POST /users/{name} name=annika${unique} 2XX"]
