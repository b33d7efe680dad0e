import base64
import json

import pytest
from gated_logs import call

A, B, STARS = "Bearer aaaa", "Bearer bbbb", "Bearer ****"


def jwt(subject, serial):
    claims = base64.urlsafe_b64encode(json.dumps({"sub": subject, "n": serial}).encode())
    return f"Bearer eyJ.{claims.decode().rstrip('=')}.y"


def traffic(*calls, line="GET /notes/7", owner=A):
    """The owner makes a note, B does something else, and then come these users and statuses."""
    start = [call("POST /notes", 201, {"id": 7}, user=owner)]
    start += [call(f"GET /{name}", user=owner if owner == STARS else B) for name in "abc"]
    return start + [call(line, status, user=user) for user, status in calls]


def case(name, before, after, caller=None, **how):
    return pytest.param(traffic(*before, **how), traffic(*after, **how), caller, id=name)


@pytest.mark.parametrize(
    ("before", "after", "caller"),
    [
        case("nobody", [(None, 401), (A, 200)], [(None, 200), (A, 200)], "without credentials"),
        case("another", [(B, 403), (A, 200)], [(B, 200), (B, 200), (A, 200)], "for another"),
        case("another, by 401", [(B, 401), (A, 200), (B, 403)], [(B, 200), (A, 200)], "for anot"),
        case("wrong", [("Bearer x", 401), (A, 200)], [("Bearer y", 200), (A, 200)], "with cred"),
        case("a role", [(A, 200), (B, 403)], [(A, 200), (B, 200)], "with an acc", line="GET /all"),
        case("403 test removed", [(B, 403), (A, 200)], [(A, 200), (A, 200)]),
        case("401 test removed", [(None, 401), (A, 200)], [(A, 200)]),
        case("a token expired", [(A, 200), (A, 401)], [(A, 200), (A, 200)]),
        case("one expires now", [(A, 200), (A, 200)], [(A, 200), (A, 401)]),
        case("403 becomes 404", [(B, 403), (A, 200)], [(B, 404), (A, 200)]),
        case("a friend is let in", [(B, 403), (A, 200)], [(B, 403), (B, 200), (A, 200)]),
        case(
            "the owner logs in again",
            [(B, 403), (jwt("a", 1), 200)],
            [(jwt("a", 2), 200)],
            owner=jwt("a", 1),
        ),
    ],
)
def test_accounts_that_can_be_told_apart(compare, before, after, caller):
    messages = [check["message"] for check in compare(before, after)]
    assert [f" now succeeds {caller}" in message for message in messages] == [True] * bool(caller)


@pytest.mark.parametrize(
    ("method", "before", "after", "fails"),
    [
        pytest.param("GET", [403, 200], [200, 200], True, id="another is let in"),
        pytest.param("GET", [401, 200], [200, 200], True, id="who used to get a 401"),
        pytest.param("GET", [403, 403, 200], [403, 200, 200], True, id="one of two"),
        pytest.param("GET", [403], [200], True, id="nobody was let in"),
        pytest.param("DELETE", [403, 200], [200, 404], True, id="the owner comes too late"),
        pytest.param("DELETE", [403, 200], [200, 403], True, id="and is refused for that"),
        pytest.param("DELETE", [403, 200], [404, 200], False, id="403 becomes 404"),
        pytest.param("GET", [403, 200], [200], False, id="the test is removed"),
        pytest.param("GET", [401, 200], [200], False, id="a token expired, with a retry"),
        pytest.param("GET", [200, 401], [200, 200], False, id="and without one"),
    ],
)
def test_starred_accounts_are_counted(compare, method, before, after, fails):
    logs = (
        traffic(*((STARS, status) for status in each), line=f"{method} /notes/7", owner=STARS)
        for each in (before, after)
    )
    assert [check["kind"] for check in compare(*logs)] == ["credentials"] * fails


def test_counts_of_other_traffic_prove_nothing(compare):
    before = traffic((STARS, 403), (STARS, 200), owner=STARS)
    after = traffic((STARS, 200), (STARS, 200), owner=STARS) + traffic(owner=STARS)
    assert compare(before, after) == []


def test_the_example_is_the_request_that_got_in_and_shows_no_credential(compare):
    (check,) = compare(traffic((B, 403), (A, 200)), traffic((B, 200), (A, 200)))
    assert "/notes/7" in check["curl"]
    assert "Authorization" in check["curl"]
    assert "bbbb" not in check["curl"]


@pytest.mark.parametrize(
    ("before", "after", "fails"),
    [
        pytest.param([(B, 403)], [(B, 200)], True, id="nobody was let in"),
        pytest.param([(B, 403), (A, 200)], [(B, 200), (A, 404)], True, id="its user is too late"),
        pytest.param([(B, 403), (A, 200)], [(A, 200)], False, id="the test is removed"),
        pytest.param([(B, 403), (A, 200)], [(A, 200), (A, 404)], False, id="deleted twice"),
    ],
)
def test_a_thing_that_the_run_did_not_create(compare, before, after, fails):
    logs = (traffic(*each, line="DELETE /admin/users/5") for each in (before, after))
    assert [check["kind"] for check in compare(*logs)] == ["credentials"] * fails


@pytest.mark.parametrize(
    ("before", "after", "fails"),
    [
        pytest.param([(A, 200), (B, 404)], [(A, 200), (B, 200)], True, id="it is shown now"),
        pytest.param([(B, 404), (A, 200)], [(B, 200), (A, 200)], True, id="to who comes first"),
        pytest.param([(None, 404), (A, 200)], [(None, 200), (A, 200)], True, id="or to anyone"),
        pytest.param([(A, 404), (A, 200)], [(A, 200), (A, 200)], False, id="its owner waits"),
        pytest.param([(B, 404)], [(B, 200)], False, id="nobody read it"),
    ],
)
def test_a_404_that_hides_a_thing(compare, before, after, fails):
    assert len(compare(traffic(*before), traffic(*after))) == fails


def test_a_404_after_a_delete_is_no_refusal(compare):
    gone = [call("DELETE /notes/7", user=A), call("GET /notes/7", 404, user=B)]
    shared = [call("GET /notes/7", user=B), call("DELETE /notes/7", user=A)]
    assert compare(traffic((A, 200)) + gone, traffic((A, 200)) + shared) == []


@pytest.mark.parametrize(("refused", "fails"), [(2, False), (3, True)])
def test_three_refusals_that_all_became_successes_are_no_chance(compare, refused, fails):
    before = traffic(*[(B, 403)] * refused, (B, 200))
    after = traffic(*[(B, 200)] * (refused + 1)) + traffic()
    assert len(compare(before, after)) == fails


def test_a_404_that_keeps_another_from_deleting(compare):
    logs = (
        [*traffic((A, 200)), call("DELETE /notes/7", status, user=B), call("GET /d", user=A)]
        for status in (404, 200)
    )
    assert [check["kind"] for check in compare(*logs)] == ["credentials"]


@pytest.mark.parametrize("readers", [(A, B), (B, A)])
@pytest.mark.parametrize("status", [403, 200])
def test_who_reads_an_older_thing_first_does_not_matter(compare, readers, status):
    def log(readers, status):
        writes = [call("PATCH /notes/1", status, user=B), call("PATCH /notes/1", user=A)]
        return [call("GET /notes/1", user=user) for user in readers] + writes

    failed = compare(log((A, B), 403), log(readers, status))
    assert [check["kind"] for check in failed] == ["credentials"] * (status == 200)


@pytest.mark.parametrize(("refused", "warns"), [(2, True), (1, False)])
def test_a_baseline_of_a_run_that_was_locked_out_draws_a_warning(gate, baseline, refused, warns):
    gate(
        [call("GET /health"), *[call("GET /notes", 401, user=A)] * refused], save_baseline=baseline
    )
    assert any("guards little" in warning for warning in gate.warnings) == warns
