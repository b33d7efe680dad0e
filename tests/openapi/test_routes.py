"""Parameters that hold slashes, matrix parameters, letter case, and keys with a query."""

import json

import pytest

from restmeter.openapi import Matcher, RestgymMatcher, Specification

ANY = "x-amazon-apigateway-any-method"


def matched(paths, line, headers="", body=b"", ignore_case=False, **root):
    """The name of a request's operation. A list of `paths` has a GET for each key."""
    paths = {key: {"get": {}} for key in paths} if isinstance(paths, list) else paths
    spec = Specification.from_document(json.dumps({"paths": paths, **root}), "api.json")
    matcher = Matcher(spec, ignore_case=ignore_case)
    found = matcher.match(*line.encode().split(b" ", 1), headers.encode(), body)
    return None if found is None else spec.operations[found].name


def takes(*parameters, method="get"):
    return {method: {"parameters": list(parameters)}}


def required(name, *values, place="query"):
    listed = {"enum": list(values)} if values else {}
    return {"name": name, "in": place, "required": True} | listed


@pytest.mark.parametrize(
    ("keys", "path", "found"),
    [
        *(
            ([f"/f/{braces}"], "/f/a/b.txt", 0)
            for braces in "{+p} {p+} {*p} {**p} {p*} {p...} {p:path} {p:.*} {p=**} **".split()  # noqa: SIM905
        ),
        (["/f/{p}"], "/f/a/b", None),
        (["/f/{p:[^/]+}", "/f/{p=5}"], "/f/a/b", None),
        (["/f{/p*}"], "/f/a/b", 0),
        (["/f/**/x"], "/f/a/b/x", 0),
        (["/f/*"], "/f/a", 0),
        (["/f/{+p}"], "/f", None),
        (["/f/{+p}", "/f/{a}/{b}"], "/f/a/b", 1),
        (["/f/{+p}", "/f/{+p}/log"], "/f/a/b/log", 1),
        (["/f/{+p}", "/f/{+p}/log"], "/f/a/log/b", 0),
        (["/{+p}/{a}/{b}", "/{+p}/log"], "/a/b/c/log", 1),
        (["/{+name}", "/{+name}:cancel"], "/jobs/1:cancel", 1),
        (["/{n=jobs/*}", "/{+name}:cancel"], "/jobs/1:cancel", 1),
        (["/jobs:list", "/{+name}:list"], "/jobs:list", 0),
        (["/{id}:b", "/{id}:a:b"], "/1:a:b", 1),
        (["/blobs('{+p}')"], "/blobs('a/b/c')", 0),
        (["/{n=p/*/topics/*}", "/{n=p/*/queues/*}"], "/p/1/queues/2", 1),
        (["/{n=p/*/topics/*}", "/{n=p/*/queues/*}"], "/p%2F1%2Fqueues%2F2", 1),
        (["/{n=p/*/topics/*}"], "/p/1/topics/2/3", None),
        (["/{n=p/*/topics/*}"], "/p", None),
        (["/{n=p/*/docs/**}:get"], "/p/1/docs/a/b:get", 0),
        (["/{id}", "/mine"], "/mine;jsessionid=A1", 1),
        (["/a/b"], "/a;v=1/b;x=2;y", 0),
        (["/a", "/a/{id}"], "/a/;JSESSIONID=1", 0),
        (["/a", "/a/{id}"], "/a/;id=1", 1),
        (["/a", "/a;color={c}"], "/a;color=red;jsessionid=1", 1),
        (["/a", "/a{;x,y}"], "/a;y=1", 1),
        (["/a/{id}"], "/a/;ls/b", None),
        (["/a"], "/a%3Bx=1", None),
        (["/k?acl", "/k?tagging", "/k"], "/k?x=acl&tagging=", 1),
        (["/k?acl", "/k?tagging", "/k"], "/k?acls", 2),
        (["/k?acl", "/k?tagging"], "/k", None),
        (["/k?comp=list"], "/k?comp=tags", None),
        (["/k?a=1", "/k?a=1&b=x%20y"], "/k?b=x+y&a=1", 1),
        (["/k?a=b", "/{id}"], "/k?a=c", 1),
        (["/k?limit=10", "/{id}"], "/k?limit=5", 0),
        (["/k?q=<string>&r=:r&s=&api_key=x", "/{id}"], "/k", 0),
        (["/k?lat={lat}", "/k?city={city}"], "/k?city=Rome", 1),
        (["/{b}/{k+}", "/{b}/{k+}#acl"], "/b/x/y?acl", 1),
        (["/#Action=A", "/#Action=B"], "/?Action=B", 1),
        (["/#Action=A", "/#Action=B"], "/?Action=C", None),
        (["/k#old", "/k"], "/k", 1),
        (["/k?_overload=byName"], "/k", 0),
    ],
)
def test_keys(keys, path, found):
    assert matched(keys, f"GET {path}") == (None if found is None else f"GET {keys[found]}")


@pytest.mark.parametrize(
    ("said", "holds_slashes"),
    [
        ({"x-multi-segment": True}, True),
        ({"x-ms-skip-url-encoding": True}, True),
        ({"allowReserved": True}, True),
        ({"x-google-parameter": {"pattern": "**"}}, True),
        ({"schema": {"format": "path"}}, True),
        ({"schema": {"pattern": ".+"}}, True),
        ({"pattern": "^.+$"}, False),
        ({"pattern": "^[A-Za-z0-9+/=]+$"}, False),
        ({"pattern": "/[a-z]+/"}, False),
        ({"pattern": "[a-z]+(/[a-z]+)*"}, True),
        ({"pattern": "a/[^/]+"}, True),
        ({"enum": ["a/b"]}, True),
        ({"pattern": "shelves/[^/]+"}, False),
        ({"pattern": "^[^/]+$"}, False),
        ({"pattern": "/^[a-z]+$/i"}, False),
        ({"x-multi-segment": False}, False),
    ],
)
def test_declarations_that_let_a_parameter_hold_slashes(said, holds_slashes):
    paths = {"/f/{p}/log": takes({"name": "p", "in": "path"} | said)}
    assert bool(matched(paths, "GET /f/a/b/log")) == holds_slashes
    assert matched(paths, "GET /f/a/log") == "GET /f/{p}/log"


@pytest.mark.parametrize(("name", "holds_slashes"), [("file_path", True), ("file", False)])
def test_a_parameter_named_as_a_file_path_holds_slashes(name, holds_slashes):
    paths = {f"/f/{{{name}}}": takes({"name": name, "in": "path"})}
    assert bool(matched(paths, "GET /f/a/b")) == holds_slashes


@pytest.mark.parametrize(("values", "is_example"), [(["cat", "dog"], True), (["cat"], False)])
def test_a_lone_keys_value_is_needed_only_if_it_is_fixed(values, is_example):
    paths = {"/pets?kind=cat": takes({"name": "kind", "in": "query", "enum": values})}
    assert bool(matched(paths, "GET /pets?kind=dog")) == is_example


def test_a_pattern_never_makes_a_parameter_optional():
    paths = {"/items/{id}": takes({"name": "id", "in": "path", "pattern": ".*"})}
    assert matched(paths, "GET /items") is None


@pytest.mark.parametrize(
    ("provider", "keys", "path", "found"),
    [
        ("amazonaws.com", ["/{Bucket}/{Key}"], "/b/dir/file", "GET /{Bucket}/{Key}"),
        ("googleapis.com", ["/v1/{name}"], "/v1/projects/p", "GET /v1/{name}"),
        ("googleapis.com", ["/v1/{job}", "/v1/{topic}"], "/v1/p/1/topics/t", "GET /v1/{topic}"),
        ("example.org", ["/{Bucket}/{Key}"], "/b/dir/file", None),
    ],
)
def test_converted_specifications_that_lost_the_plus(provider, keys, path, found):
    names = ("Key", "name", "job", "topic")
    paths = {key: takes(*({"name": name, "in": "path"} for name in names)) for key in keys}
    assert matched(paths, f"GET {path}", info={"x-providerName": provider}) == found


def test_a_declared_matrix_parameter_stays_in_the_path():
    paths = {"/a": takes(), "/a{id}": takes({"name": "id", "in": "path", "style": "matrix"})}
    found = [matched(paths, f"GET /a;{text}") for text in ("id=5", "v=5")]
    assert found == ["GET /a{id}", "GET /a"]


@pytest.mark.parametrize(
    ("line", "headers", "body", "found"),
    [
        ("POST /", "x-amz-target: Db.Put\r\n", b"", "POST /#X-Amz-Target=Db.Put"),
        ("POST /?X-Amz-Target=Db.Put", "", b"", None),
        (
            "POST /",
            "Content-Type: application/x-www-form-urlencoded",
            b"Action=Run",
            "POST /#Action=Run",
        ),
        ("POST /", "Content-Type: text/plain", b"Action=Run", None),
        ("PUT /k", "X-Copy: a\r\n", b"", "PUT /k#x-copy"),
        ("PUT /k", "", b"", "PUT /k"),
        ("PUT /b?comp=lease", "action: release\r\n", b"", "PUT /b?comp=lease&release"),
        ("PUT /b?comp=lease", "action: other\r\n", b"", None),
        ("POST /ocr", "Content-Type: image/png; q=1", b"", "POST /ocr?overload=stream"),
        ("POST /ocr", "Content-Type: application/json", b"", "POST /ocr"),
        ("DELETE /tags", "", b"", "DELETE /tags#tagKeys"),
    ],
)
def test_operations_told_apart_by_headers_and_forms(line, headers, body, found):
    paths = {
        "/#X-Amz-Target=Db.Get": {"post": {}},
        "/#X-Amz-Target=Db.Put": {"post": {}},
        "/#Action=Run": takes(required("Action", "Run"), method="post"),
        "/k#x-copy": takes(required("x-copy", place="header"), method="put"),
        "/k": {"put": {}},
        "/tags#tagKeys": takes(required("tagKeys"), method="delete"),
        "/ocr": {"post": {"requestBody": {"content": {"application/json": {}}}}},
    }
    azure = {
        f"/b?comp=lease&{action}": takes(
            required("comp", "lease"), required("action", action, place="header"), method="put"
        )
        for action in ("acquire", "release")
    }
    azure["/ocr?overload=stream"] = {"post": {"requestBody": {"content": {"image/png": {}}}}}
    assert matched(paths, line, headers, body, **{"x-ms-paths": azure}) == found


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("GET /pets", "GET /pets"),
        ("PURGE /pets", "ANY /pets"),
        ("GET /app/a/b", "ANY /app/{proxy+}"),
        ("GET /", "ANY /$default"),
        ("PUT /a/b", "ANY /$default"),
    ],
)
def test_routes_of_an_api_gateway(line, found):
    paths = {"/$default": {ANY: {}}, "/pets": {ANY: {}, "get": {}}, "/app/{proxy+}": {ANY: {}}}
    assert matched(paths, line) == found


def test_a_parameterized_host_has_a_base_path():
    version = {"name": "version", "enum": ["v1", "v2"]}
    host = {"hostTemplate": "{endpoint}/vision/{version}", "parameters": [version]}
    root = {"x-ms-parameterized-host": host, "basePath": "/api"}
    found = [matched(["/a"], f"GET /vision/{v}/api/a", **root) for v in ("v2", "v3")]
    assert found == ["GET /a", None]


@pytest.mark.parametrize(
    ("keys", "path", "found"),
    [
        (["/Users/{id}", "/Users/Me"], "/API/users/ME", 1),
        (["/{id}.json", "/Äpfel"], "/%C3%A4PFEL", 1),
        (["/{id}", "/{id}.json"], "/a.JSON", 1),
        (["/Users", "/users"], "/users", 1),
        (["/k", "/k?Comp=List"], "/K?comp=list", 1),
    ],
)
def test_ignoring_case(keys, path, found):
    assert matched(keys, f"GET {path}", ignore_case=True, basePath="/api") == f"GET {keys[found]}"


def test_extensions_change_neither_the_ids_nor_the_matches_of_restgym():
    root = {"x-ms-paths": {"/c": {"get": {}}}, "paths": {"/a": {ANY: {}}, "/b": {"get": {}}}}
    spec = Specification.from_document(json.dumps(root), "api.json")
    assert [operation.name for operation in spec.operations] == ["GET /b", "ANY /a", "GET /c"]
    assert [RestgymMatcher(spec).match(b"GET", p) for p in (b"/a", b"/b", b"/c")] == [None, 0, None]
