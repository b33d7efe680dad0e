"""What is left out of a total is named, and OpenAPI 3.1's references leave nothing out."""

import json

import pytest

from restmeter.openapi import Specification, documented_items, load_specification

GET = {"get": {"responses": {}}}


@pytest.mark.parametrize(
    ("root", "said"),
    [
        ({"webhooks": {"sold": GET}}, "1 operation is not counted, in `webhooks`"),
        ({"x-webhooks": {"a": GET, "b": GET}}, "2 operations are not counted, in `x-webhooks`"),
        ({"x-hidden-paths": {"/b": GET}}, "in `x-hidden-paths`, outside `paths`: 'GET /b'"),
        ({"/b": GET}, "outside `paths`: 'GET /b'"),
        ({"paths": {"x-beta": {"/b": GET}}}, "under the extension `x-beta`: 'GET /b'"),
        ({"paths": {"/b": {"x-any": GET["get"]}}}, "under `x-any`, which is no method"),
        ({"paths": {"/b": {"purge": GET["get"]}}}, "under `purge`, which is no method"),
        ({"paths": {"/b": [GET]}}, "'/b' is not a mapping of methods"),
        ({"paths": {"/b": GET | {"GET": {}}}}, "repeating a method and path: 'GET /b'"),
        ({"x-ms-paths": {"/a": GET}}, "repeating a method and path: 'GET /a'"),
        ({"x-ms-paths": ["/b"]}, "`x-ms-paths` is not a mapping"),
        ({"paths": {"/b": {"put": {"callbacks": {"c": {"{$url}": GET}}}}}}, "in `callbacks`"),
        ({"paths": {"/b": {"parameters": [{"$ref": "#/no"}]}}}, "is not counted: '#/no'"),
        ({"paths": {"/a#old": GET}}, "'GET /a#old' is covered only by a request that has 'old'"),
    ],
)
def test_a_warning_names_it(write, caplog, root, said):
    root = root | {"paths": {"/a": GET} | root.get("paths", {})}
    load_specification(write(json.dumps(root)))
    assert [said in record.message for record in caplog.records] == [True]


def named(name):
    return {"properties": {name: {}}}


def to(name):
    return {"$ref": f"#/components/schemas/{name}"}


@pytest.mark.parametrize(
    ("schemas", "properties"),
    [
        pytest.param({"A": {"$ref": "#b"}, "B": {"$anchor": "b"} | named("x")}, "x", id="anchor"),
        pytest.param({"A": {"$ref": "urn:b"}, "B": {"$id": "urn:b"} | named("x")}, "x", id="id"),
        pytest.param(
            {
                "A": {"$id": "https://e.org/s/a", "$ref": "b#/$defs/C"},
                "B": {"$id": "https://e.org/s/b", "$defs": {"C": named("x")}},
            },
            "x",
            id="relative to an id",
        ),
        pytest.param(
            {
                "B": {"$id": "b", "$defs": {"C": {"$anchor": "c"} | named("y")}},
                "A": {"$id": "a", "$ref": "#c", "$defs": {"C": {"$anchor": "c"} | named("x")}},
            },
            "x",
            id="each id has its own anchors",
        ),
        pytest.param(
            {"A": {"$id": "a"} | to("B"), "B": named("x")}, "x", id="the root under an id"
        ),
        pytest.param({"A": {"$ref": "other.json#c"}}, "x", id="an anchor in another file"),
        pytest.param({"A": to("B") | named("x"), "B": named("y")}, "x y", id="beside a $ref"),
        pytest.param(
            {
                "Page": {
                    "properties": {"all": {"items": {"$dynamicRef": "#T"}}},
                    "$defs": {"T": {"$dynamicAnchor": "T"} | named("y")},
                },
                "A": to("Page") | {"$defs": {"T": {"$dynamicAnchor": "T"} | named("x")}},
            },
            "all all[].x",
            id="a dynamic reference",
        ),
    ],
)
def test_references_of_json_schema(write, caplog, schemas, properties):
    write(json.dumps({"$defs": {"C": {"$anchor": "c"} | named("x")}}), "other.json")
    response = {"content": {"application/json": {"schema": to("A")}}}
    paths = {"/a": {"get": {"responses": {"200": response}}}}
    spec = load_specification(
        write(json.dumps({"paths": paths, "components": {"schemas": schemas}}))
    )
    items = [i["item"] for i in documented_items(spec) if i["criterion"] == "response properties"]
    assert (items, caplog.text) == ([f"200 {name}" for name in properties.split()], "")
    assert Specification.from_document(spec.document, spec.source) == spec
