"""The dialects, and how an error is named. Each case is a schema, a value and the wrong fields."""

import json
import socket
from contextlib import closing

import pytest

from restmeter.conformance.document import Document

V2, V30, V31 = {"swagger": "2.0"}, {"openapi": "3.0.3"}, {"openapi": "3.1.0"}
STRING, INTEGER = {"type": "string"}, {"type": "integer"}
ALIAS = "anon_0123456789abcdef"


def ref(name, **siblings):
    return {"$ref": f"#/components/schemas/{name}", **siblings}


def obj(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


NAMED = {
    "Text": STRING,
    "Cat": obj(["kind"], kind=STRING, lives=INTEGER),
    "Dog": obj(["kind", "bark"], kind=STRING, bark=STRING, lives=STRING),
    "Tree": obj(name=STRING, children={"type": "array", "items": ref("Tree")}),
    "User": obj(id=INTEGER | {"readOnly": True}, pw=STRING | {"writeOnly": True}),
    "Loop": {"allOf": [ref("Loop")], "type": "string"},
}
PET = {"oneOf": [ref("Cat"), ref("Dog")]}
TAGGED = PET | {"discriminator": {"propertyName": "kind", "mapping": {"d": ref("Dog")["$ref"]}}}
USER = {"allOf": [ref("User"), {"required": ["id", "pw"]}]}


def judge(version, schema, value, side="response"):
    document = Document(json.dumps(version | {"components": {"schemas": NAMED}}))
    return dict(document.validator(schema, side).violations(value)), document.doubts


def cases(table):
    return [pytest.param(*case, id=name) for name, case in table.items()]


DIALECTS = {
    "null is no string": (V30, STRING, None, [""]),
    "nullable": (V30, STRING | {"nullable": True, "enum": ["a"]}, None, []),
    "nullable keeps the rest": (V30, obj(a=INTEGER) | {"nullable": True}, {"a": ""}, [".a"]),
    "nullable beside a ref": (V30, ref("Text", nullable=True), None, []),
    "x-nullable": (V2, STRING | {"x-nullable": True}, None, []),
    "3.1 has no nullable": (V31, STRING | {"nullable": True}, None, [""]),
    "3.1 lists types": (V31, {"type": ["string", "null"]}, None, []),
    "file": (V2, {"type": "file"}, {"any": 1}, []),
    "exclusive as a flag": (V30, {"minimum": 1, "exclusiveMinimum": True}, 1, [""]),
    "exclusive turned off": (V2, {"maximum": 1, "exclusiveMaximum": False}, 1, []),
    "exclusive as a number": (V31, {"exclusiveMinimum": 1}, 1, [""]),
    "3.0 ignores a ref's siblings": (V30, ref("Text", maxLength=1), "ab", []),
    "3.1 heeds them": (V31, ref("Text", maxLength=1), "ab", [""]),
    "draft 4's tuple": (V2, {"items": [STRING, INTEGER]}, ["a", "b"], ["[]"]),
    "prefixItems": (V31, {"prefixItems": [STRING], "items": False}, ["a", 1], ["[]"]),
    "const is new in 3.1": (V30, {"const": 1}, 2, []),
    "const": (V31, {"const": 1}, 2, [""]),
    "if and then": (V31, {"if": obj(["a"]), "then": obj(["b"])}, {"a": 1}, [".b"]),
    "unevaluated": (V31, ref("Tree", unevaluatedProperties=False), {"name": "", "x": 1}, [".*"]),
    "int32": (V30, INTEGER | {"format": "int32"}, 2**31, [""]),
    "a time without a zone": (V31, {"format": "date-time"}, "2020-01-01T10:00:00", [""]),
    "an unknown format": (V31, {"format": "colour"}, "?", []),
    "a decimal multiple": (V30, {"multipleOf": 0.01}, 19.99, []),
    "a pattern of Unicode classes": (V30, {"pattern": r"^\p{L}+$"}, "é1", [""]),
}
FIELDS = {
    "positions": (V30, {"items": obj(a=STRING)}, [{"a": 1}, {"a": 2}], ["[].a"]),
    "map keys": (V30, {"additionalProperties": obj(["a"])}, {"7": {}, "x": {}}, [".*.a"]),
    "pattern keys": (V31, {"patternProperties": {"^u": STRING}}, {"u1": 1, "u2": 1}, [".*"]),
    "extra keys": (V30, obj(a=STRING) | {"additionalProperties": False}, {"b": 1}, [".*"]),
    "a name of digits": (V30, obj(**{"007": STRING}), {"007": 1}, [".007"]),
    "a name like a keyword": (
        V30,
        obj(items=obj(type=STRING)),
        {"items": {"type": 1}},
        [".items.type"],
    ),
    "recursion": (V30, ref("Tree"), {"children": [{"children": [{"name": 1}]}]}, [".name"]),
    "a circle of refs": (V30, ref("Loop"), 1, [""]),
    "inside an optional": (V31, {"anyOf": [ref("Cat"), {"type": "null"}]}, {}, [".kind"]),
    "the nearest branch": (V30, PET, {"kind": "", "lives": []}, [".lives"]),
    "no branch is nearer": (V30, {"anyOf": [obj(["a"]), obj(["b"])]}, {}, [""]),
    "by a constant": (
        V31,
        {"oneOf": [obj(t={"const": 1}, a=STRING), obj(["b"], t={"const": 2})]},
        {"t": 2, "a": 1},
        [".b"],
    ),
    "by the discriminator": (V30, TAGGED, {"kind": "d", "lives": "9"}, [".bark"]),
    "two branches fit": (V30, PET, {"kind": "d", "bark": ""}, [""]),
    "but a tag tells them apart": (V30, TAGGED, {"kind": "d", "bark": ""}, []),
}
HIDDEN = {
    "a mask": (V30, obj(pin=INTEGER), {"pin": "***"}, []),
    "a pseudonym": (V30, obj(a={"maxLength": 3}, b=STRING), {"a": ALIAS, "b": 1}, [".b"]),
    "in a branch": (V30, {"anyOf": [INTEGER, obj()]}, ALIAS, []),
    "a hidden key": (V30, obj(["a"]), {ALIAS: 1}, []),
    "masks that made two equal": (V30, {"uniqueItems": True}, ["***", "***"], []),
    "a made-up number": (V30, obj(latitude={"minimum": 40}), {"latitude": 0}, []),
    "keeps its type": (V30, obj(latitude=STRING), {"latitude": 0}, [".latitude"]),
    "half a surrogate pair": (V30, INTEGER, "\ud800", []),
}


@pytest.mark.parametrize(
    ("version", "schema", "value", "fields"), cases(DIALECTS | FIELDS | HIDDEN)
)
def test_wrong_fields(version, schema, value, fields):
    assert list(judge(version, schema, value)[0]) == fields


@pytest.mark.parametrize(("side", "missing"), [("request", ".pw"), ("response", ".id")])
def test_a_property_is_required_only_on_its_own_side(side, missing):
    assert judge(V30, USER, {}, side)[0] == {missing: "is required, but missing"}


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (INTEGER | {"nullable": True}, "is a string, but must be an integer or null"),
        ({"enum": ["a", "b"]}, 'is none of ["a", "b"]'),
        ({"pattern": "^a{2}$"}, "does not match the pattern ^a{2}$"),
        ({"maxLength": 2}, "has a length above 2"),
        ({"format": "uuid"}, "does not have the format uuid"),
    ],
)
def test_a_message_quotes_the_schema_and_not_the_value(schema, message):
    assert judge(V30, schema, "hunter2")[0] == {"": message}


@pytest.mark.parametrize(
    "broken",
    [
        {"pattern": "("},
        {"pattern": "/^a$/"},
        {"type": "text"},
        STRING | {"enum": [True]},
        ref("Gone"),
        {"not": {"pattern": "("}},
        {"oneOf": [{"pattern": "("}, STRING]},
    ],
)
def test_a_broken_part_is_noted_and_the_rest_is_judged(broken):
    problems, doubts = judge(V30, obj(a=broken, b=STRING), {"a": "on", "b": 1})
    assert (list(problems), len(doubts)) == ([".b"], 1)


def test_nothing_is_fetched(tmp_path):
    (path := tmp_path / "schema.json").write_text('{"type": "string"}')
    with closing(socket.create_server(("127.0.0.1", 0))) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/schema.json"
        for schema in ({"$ref": url}, {"$ref": path.as_uri()}, {"$schema": url, "$id": url}):
            assert judge(V31, schema, 1)[0] == {}
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
