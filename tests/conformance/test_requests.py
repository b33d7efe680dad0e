"""Which requests are invalid: parameters in their styles, and bodies."""

import json

import pytest

from restmeter.conformance.bodies import Body
from restmeter.conformance.document import Document
from restmeter.conformance.requests import RequestRules
from restmeter.openapi import Specification

INTEGER = {"type": "integer", "maximum": 9}
LIST = {"type": "array", "items": INTEGER}
BOX = {"type": "object", "required": ["w"], "properties": {"w": INTEGER, "h": INTEGER}}
JSON, FORM = "application/json", "application/x-www-form-urlencoded"


def wrong(operation, target="/a/1", headers="", body=b"", size=None, version=None):
    root = (version or {"openapi": "3.0.3"}) | {"paths": {"/a/{n}": {"post": operation}}}
    spec = Specification.from_document(json.dumps(root), "api.json")
    rules = RequestRules(Document(spec.document), spec.operations[0], {}, operation)
    sent = Body(f"Host: api\r\n{headers}\r\n".encode(), body, size, decompressed=False)
    return [problem.field for problem in rules.violations(target.encode(), sent)]


@pytest.mark.parametrize(
    ("schema", "more", "query", "fields"),
    [
        (INTEGER, {}, "n=3", []),
        (INTEGER, {}, "n=10", ["query n"]),
        (INTEGER, {}, "n=x", ["query n"]),
        (INTEGER, {}, "n=1.5", ["query n"]),
        (INTEGER, {}, "n=x&n=3", []),
        (INTEGER, {}, "n=", []),
        (INTEGER, {}, "n=***", []),
        (INTEGER, {}, "other=x", []),
        (INTEGER, {"required": True}, "other=x", ["query n"]),
        (INTEGER, {"required": True}, "n=", ["query n"]),
        (INTEGER, {"required": True, "allowEmptyValue": True}, "n=", []),
        ({"type": "string"}, {}, "n=3", []),
        ({"type": "boolean"}, {}, "n=True", []),
        ({"type": "boolean"}, {}, "n=maybe", ["query n"]),
        ({"enum": [1, "a b"]}, {}, "n=a+b", []),
        ({"format": "date-time", "type": "string"}, {}, "n=2020-01-01T00:00:00+01:00", []),
        (LIST, {}, "n=1&n=2", []),
        (LIST, {}, "n=1&n=x", ["query n[]"]),
        (LIST, {"required": True}, "n[]=1", []),
        (LIST, {"explode": False}, "n=1,2", []),
        (LIST, {"explode": False}, "n=1,20", ["query n[]"]),
        (LIST, {"style": "pipeDelimited"}, "n=1|2", []),
        (LIST, {"style": "spaceDelimited"}, "n=1%202", []),
        (LIST | {"maxItems": 1}, {}, "n=1&n=2", ["query n"]),
        (BOX, {"required": True}, "w=1&other=x", []),
        (BOX, {}, "w=x", ["query n.w"]),
        (BOX, {"explode": False}, "n=w,1,h,x", ["query n.h"]),
        (BOX, {"style": "deepObject"}, "n[h]=1", ["query n.w"]),
        (BOX, {"style": "deepObject"}, "n[w][gt]=1", []),
        (None, {"content": {JSON: {"schema": BOX}}}, 'n={"w":1}', []),
        (None, {"content": {JSON: {"schema": BOX}}}, 'n={"w":"1"}', ["query n.w"]),
    ],
)
def test_query(schema, more, query, fields):
    declared = {"in": "query", "name": "n", **more, **({"schema": schema} if schema else {})}
    assert wrong({"parameters": [declared]}, f"/a/1?{query}") == fields


@pytest.mark.parametrize(
    ("declared", "target", "headers", "fields"),
    [
        ({"in": "path"}, "/v1/a/3", "", []),
        ({"in": "path"}, "/v1/a/x", "", ["path n"]),
        ({"in": "path"}, "/a/3;jsessionid=x", "", []),
        ({"in": "path", "schema": LIST}, "/a/1,2", "", []),
        ({"in": "path", "style": "label"}, "/a/.3", "", []),
        ({"in": "path", "style": "matrix"}, "/a/;n=30", "", ["path n"]),
        ({"in": "path", "style": "matrix", "explode": True, "schema": LIST}, "/a/;n=1;n=2", "", []),
        ({"in": "header", "name": "X-N"}, "/a/1", "x-n: 3", []),
        ({"in": "header", "name": "X-N"}, "/a/1", "", ["header x-n"]),
        ({"in": "header", "schema": LIST}, "/a/1", "N: 1, 2\r\nN: 3", []),
        ({"in": "header", "name": "Accept"}, "/a/1", "", []),
        ({"in": "header", "name": "X-Api-Key"}, "/a/1", "", []),
        ({"in": "cookie"}, "/a/1", "Cookie: n=x", ["cookie n"]),
        ({"in": "cookie"}, "/a/1", "Cookie: other=1", ["cookie n"]),
        ({"in": "cookie"}, "/a/1", "", []),
    ],
)
def test_other_places(declared, target, headers, fields):
    declared = {"name": "n", "required": True, "schema": INTEGER} | declared
    assert wrong({"parameters": [declared]}, target, headers) == fields


def part(value):
    return f'--b\r\nContent-Disposition: form-data; name="w"\r\n\r\n{value}\r\n--b--\r\n'.encode()


@pytest.mark.parametrize(
    ("kind", "body", "size", "fields"),
    [
        (JSON, b'{"w": 1}', None, []),
        (f"{JSON}; charset=utf-8", b'{"h": "1"}', None, ["body h", "body w"]),
        (JSON, b"null", None, ["body"]),
        (JSON, b"{", None, ["body"]),
        (JSON, b"{", 100, []),
        (f"{JSON}\r\nContent-Length: 100", b"", None, []),
        (JSON, None, None, []),
        (JSON, b'{"w": ****}', None, []),
        (f"{JSON}\r\nContent-Length: 0", b"", 0, ["body"]),
        (JSON, b"", 0, []),
        pytest.param(JSON, b'{"w": %s}' % (b"1" * 5000), None, [], id="a huge number"),
        ("text/plain", b"w", None, ["body"]),
        (FORM, b"w=1", None, []),
        (FORM, b"h=x", None, ["body h", "body w"]),
        ("multipart/form-data; boundary=b", part(1), None, []),
        ("multipart/form-data; boundary=b", part(""), None, []),
        ("multipart/form-data; boundary=b", part("x"), None, ["body w"]),
    ],
)
def test_body(kind, body, size, fields):
    content = {name: {"schema": BOX} for name in (JSON, FORM, "multipart/form-data")}
    operation = {"requestBody": {"required": True, "content": content}}
    assert sorted(wrong(operation, "/a/1", f"Content-Type: {kind}", body, size)) == fields


@pytest.mark.parametrize(
    ("declared", "target", "kind", "body", "fields"),
    [
        ({"in": "query", **LIST}, "/a/1?n=1,2", "", b"", []),
        (
            {"in": "query", **LIST, "collectionFormat": "multi"},
            "/a/1?n=1,2",
            "",
            b"",
            ["query n[]"],
        ),
        ({"in": "query", **INTEGER, "exclusiveMaximum": True}, "/a/1?n=9", "", b"", ["query n"]),
        ({"in": "body", "schema": BOX}, "/a/1", JSON, b"{}", ["body w"]),
        ({"in": "body", "schema": BOX}, "/a/1", "application/json-patch+json", b"[]", []),
        ({"in": "formData", **INTEGER}, "/a/1", FORM, b"n=x", ["body n"]),
        ({"in": "formData", **INTEGER}, "/a/1", "", b"", ["body n"]),
        ({"in": "formData", **INTEGER}, "/a/1?n=1", "", b"", []),
        ({"in": "formData", "type": "file"}, "/a/1", FORM, b"n=x", []),
    ],
)
def test_swagger(declared, target, kind, body, fields):
    operation = {"parameters": [{"name": "n", "required": True} | declared]}
    version = {"swagger": "2.0", "consumes": [JSON, "application/json-patch+json"]}
    headers = f"Content-Type: {kind}" if kind else ""
    assert wrong(operation, target, headers, body, version=version) == fields
