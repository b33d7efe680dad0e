"""Specification coverage and conformance findings against a baseline."""

import json

import pytest
from gated_logs import UNKEPT, call

NOTE = {
    "type": "object",
    "required": ["id"],
    "properties": {
        "id": {"type": "integer", "minimum": 1},
        "tags": {"type": "array", "items": {"properties": {"name": {"type": "string"}}}},
    },
}
READ = call("GET /notes/1", 200, {"id": 1, "tags": []})


@pytest.fixture
def spec(write):
    def spec(*queries, name="id"):
        parameters = [{"name": query, "in": "query", "schema": {}} for query in queries]
        parameters.append({"name": name, "in": "path", "required": True, "schema": {}})
        responses = {str(status): {"description": ""} for status in (200, 403, 404, 500)}
        responses["200"]["content"] = {"application/json": {"schema": NOTE}}
        paths = {f"/notes/{{{name}}}": {"get": {"parameters": parameters, "responses": responses}}}
        return write(json.dumps({"openapi": "3.0.3", "info": {"title": "N"}, "paths": paths}))

    return spec


@pytest.mark.parametrize(
    ("dropped", "lost"),
    [
        pytest.param(call("GET /notes/1?q=a", 200, {"id": 1}), "parameters: query q", id="query"),
        pytest.param(call("GET /notes/2", 404), "status codes: 404", id="status"),
        pytest.param(call("GET /notes/2?q=a", 403), None, id="a refusal"),
        pytest.param(call("GET /notes/2", 500), None, id="a crash"),
        pytest.param(
            call("GET /notes/1", 200, {"id": 1, "tags": [{"name": "a"}]}), None, id="list"
        ),
    ],
)
def test_coverage_of_a_dropped_request(compare, spec, dropped, lost):
    messages = [check["message"] for check in compare([READ, dropped], [READ], spec("q"))]
    assert messages == [f"GET /notes/{{id}} is no longer tested for {lost}."] * bool(lost)


def test_a_specification_may_grow_shrink_and_rename(gate, spec, baseline):
    gate([READ, call("GET /notes/1?q=a", 200, {"id": 1})], spec("q"), save_baseline=baseline)
    assert gate([READ], spec("new", "newer"), baseline=baseline) == []


@pytest.mark.parametrize(
    ("new", "kinds"),
    [
        pytest.param([READ, call("GET /notes/1", 418)], ["conformance"], id="status"),
        pytest.param(
            [call("GET /notes/1", 200, {"id": 0, "tags": []})], ["conformance"], id="body"
        ),
        pytest.param([READ, call("GET /notes/1", 401)], [], id="a token expired"),
        pytest.param([call("GET /notes/1", 200, {"tags": []})], ["fields"], id="reported once"),
        pytest.param([call("GET /notes/1", 418)], ["operations"], id="as is a lost operation"),
    ],
)
def test_new_findings(compare, spec, new, kinds):
    assert [check["kind"] for check in compare([READ], new, spec())] == kinds


def test_a_known_finding_passes_with_other_ids(compare, spec):
    assert (
        compare([READ, call("GET /notes/1", 418)], [READ, call("GET /notes/9", 418)], spec()) == []
    )


def test_a_finding_without_a_specification_is_known_under_other_names(compare):
    def undead(name):
        lines = (("PUT", 201), ("DELETE", 200), ("GET", 200))
        return [call(f"{verb} /bins/{name}7/items/{name}", code) for verb, code in lines]

    assert compare(undead("red"), undead("blue")) == []


@pytest.mark.parametrize(
    "after", [[READ], [READ, call("GET /notes/2", 404), call("GET /notes/2", 418)]]
)
def test_an_accepted_change_is_saved(compare, gate, spec, baseline, after):
    (check,) = compare([READ, call("GET /notes/2", 404)], after, spec())
    assert gate(after, spec(), baseline=baseline, save_baseline=baseline, accept=check["id"]) == []
    assert gate(after, spec(), baseline=baseline) == []


def test_a_baseline_without_bodies_does_not_make_their_findings_new(compare, spec):
    after = [call("GET /notes/1", 200, {"id": 0}), call("GET /notes/1", 418)]
    (check,) = compare([call("GET /notes/1", 200, UNKEPT)], after, spec())
    assert "undocumented-status" in check["message"]


@pytest.mark.parametrize(("tags", "fails"), [([], False), ([{}], True)])
def test_a_finding_in_a_list_that_was_empty_is_not_new(compare, spec, tags, fails):
    notes = ({"id": 1, "tags": each} for each in (tags, [{"name": 7}]))
    assert len(compare(*([call("GET /notes/1", 200, n)] for n in notes), spec())) == fails


@pytest.mark.parametrize(
    ("nulls", "fails"), [([], True), (["tags"], True), (["id", "tags"], False)]
)
def test_a_null_is_not_new_where_the_specification_marks_none(compare, spec, nulls, fails):
    note = {"id": 1, "tags": [{"name": "a"}]}
    before = [call("GET /notes/1", 200, each) for each in (note, note | dict.fromkeys(nulls))]
    after = [before[0], call("GET /notes/1", 200, note | {"tags": [{"name": None}]})]
    assert len(compare(before, after, spec())) == fails
