"""Each case: a specification, requests, a criterion, its items (+ if tested), the undocumented."""

import json

import pytest
from builders import Request


def sent(line="GET /p", status=200, body="", *, type_=None, headers="", form="", answer=None):
    request_headers = headers + (f"Content-Type: {type_}\r\n" if type_ else "")
    response_headers = f"content-type: {answer}\r\n" if answer else ""
    return Request(0, line, status, body, response_headers, form, request_headers)


def api(paths, **rest):
    return {"openapi": "3.1.0", "paths": paths, **rest}


def get(path="/p", **operation):
    return api({path: {"get": operation}})


def param(name, place="query", style=None, explode=None, **schema):
    given = {"style": style, "explode": explode}
    return {"name": name, "in": place, "schema": schema} | {
        key: value for key, value in given.items() if value is not None
    }


def returns(schema, **schemas):
    responses = {"200": {"content": {"application/json": {"schema": schema}}}}
    return get(responses=responses) | {"components": {"schemas": schemas}}


def obj(*names, **nested):
    return {"properties": {name: {} for name in names} | nested}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


AB = {"enum": ["a", "b"]}
TWO_PATHS = api({"/p": {"get": {}, "put": {}}, "/q": {"get": {}}})
SOME = [sent("GET /p", 500), sent("GET /q", None), sent("POST /q", 405), sent("GET /r", None)]
FORM = {
    "swagger": "2.0",
    "consumes": ["multipart/form-data"],
    "produces": ["application/json"],
    "paths": {
        "/p": {
            "get": {},
            "post": {
                "parameters": [
                    {"name": "kind", "in": "formData", "enum": ["a b", "c", "d"]},
                    {"name": "file", "in": "formData"},
                    {"name": "t", "in": "query", "items": AB, "collectionFormat": "pipes"},
                ],
                "responses": {"200": {"schema": obj("id")}},
            },
        }
    },
}
MULTIPART = (
    b'--x\r\nContent-Disposition: form-data; name="kind"\r\n\r\nc\r\n--x\r\nContent-Disposition: '
    b'form-data; filename="f"; name="file"\r\nContent-Type: image/png\r\n\r\n\x89\xff\r\n--x--'
)
FORMS = [
    sent("POST /p?t=b%7Cz", type_="application/x-www-form-urlencoded", form="kind=a+b&x=1"),
    sent("POST /p", 200, '{"id": 1}', type_="multipart/form-data; boundary=x", form=MULTIPART),
]
CODES = get(responses={"200": {}, "2xx": {}, "404": {}, "default": {}, "x-note": {}})
SHOP = api(
    {
        "/s/{s}/p": {"get": {}, "post": {}},
        "/s/{s}/p/{id}": {"get": {}, "put": {}, "delete": {}, "post": {}},
    }
)
CASES = {
    "any answer tests a path": (TWO_PATHS, SOME, "paths", "+/p | /q", ""),
    "no answer tests nothing": (
        *(TWO_PATHS, SOME, "operations"),
        *("+GET /p | PUT /p | GET /q", "POST /q"),
    ),
    "places of parameters": (
        api(
            {
                "/p/{id}": {
                    "parameters": [param("id", "path"), param("a b"), param("X-A", "header")],
                    "get": {
                        "parameters": [
                            *(param("a b"), param("c"), param("s", "cookie"), param("t", "cookie")),
                            *(param("Accept", "header"), param("gone", "path")),
                        ]
                    },
                }
            },
            components={"securitySchemes": {"k": {"in": "query", "name": "key"}}},
        ),
        [sent("GET /p/1?a%20b&C=1&key=k", headers="x-a: 1\r\nCookie: u=t; s=1\r\nX-B: 1\r\n")],
        "parameters",
        "+path id | +query a b | +header X-A | query c | +cookie s | cookie t",
        "query C",
    ),
    "objects in a query": (
        get(
            parameters=[
                param("page", **obj("size")),
                param("f", style="deepObject", explode=True, **obj("x")),
                param("g", explode=False, **obj("y")),
            ]
        ),
        [sent("GET /p?size=1&f%5Bx%5D=1&y=1")],
        *("parameters", "+query page | +query f | query g", "query y"),
    ),
    "a free-form object takes what is left": (
        get(parameters=[param("rest", type="object"), param("a")]),
        [sent("GET /p?z=1")],
        *("parameters", "+query rest | query a", ""),
    ),
    "bad escapes": (
        get(parameters=[param("a", **AB)]),
        [sent("GET /p?a=%ff&%=%&%c3%28&&a=%00&a=%62")],
        *("parameter values", "query a=a | +query a=b", "query a=\0 | query a=%ff"),
    ),
    "booleans and numbers": (
        get(parameters=[param("b", type="boolean"), param("n", enum=[1.0, 2.5, None])]),
        [sent("GET /p?b=True&n=1&b=0")],
        "parameter values",
        *("+query b=true | query b=false | +query n=1 | query n=2.5", "query b=0"),
    ),
    "arrays": (
        get(
            parameters=[
                param("x", items=AB),
                param("c", explode=False, items=AB),
                param("s", style="spaceDelimited", items=AB),
            ]
        ),
        [sent("GET /p?x=a&x=a,b&c=a,b&s=b+b")],
        "parameter values",
        "+query x=a | query x=b | +query c=a | +query c=b | query s=a | +query s=b",
        "query x=a,b",
    ),
    "values in a path": (
        get(
            "/p/{k}.{e}/{m}/{l}",
            parameters=[
                param("k", "path", enum=["a/b", "c"]),
                param("e", "path", oneOf=[{"const": "json"}, {"const": "xml"}]),
                param("m", "path", "matrix", True, items=AB),
                param("l", "path", "label", **AB),
            ],
        )
        | {"servers": [{"url": "/v1"}]},
        [sent("GET /v1/p/a%2Fb.xml/;m=a;m=b//.b/")],
        "parameter values",
        "+path k=a/b | path k=c | path e=json | +path e=xml | +path m=a | +path m=b | path l=a"
        " | +path l=b",
        "",
    ),
    "form fields": (
        *(FORM, FORMS, "parameters"),
        *("+formData kind | +formData file | +query t", "formData x"),
    ),
    "form values": (
        *(FORM, FORMS, "parameter values"),
        "+formData kind=a b | +formData kind=c | formData kind=d | query t=a | +query t=b",
        "query t=z",
    ),
    "consumes needs a body": (
        *(FORM, FORMS, "request content types"),
        *("+multipart/form-data", "application/x-www-form-urlencoded"),
    ),
    "inherited produces needs a schema": (
        *(FORM, FORMS, "response content types", "application/json", ""),
    ),
    "a schema of Swagger": (FORM, FORMS, "response properties", "+200 id", ""),
    "the narrowest media range": (
        get(requestBody={"content": {"*/*": {}, "text/*": {}, "a/b; charset=x": {}, "a/*": {}}}),
        [sent(type_="A/B;charset=y"), sent(type_="text/csv"), sent()],
        *("request content types", "*/* | +text/* | +a/b | a/*", ""),
    ),
    "types of all responses": (
        get(responses={"200": {"content": {"a/b": {}}}, "400": {"content": {"a/*+json": {}}}}),
        [sent(status=400, answer="a/problem+json"), sent(answer="text/html; charset=utf-8")],
        *("response content types", "a/b | +a/*+json", "text/html"),
    ),
    "a code before its range": (
        *(CODES, [sent(), sent(status=500)], "status codes"),
        *("+200 | 2XX | 404 | +default", ""),
    ),
    "a range before default": (
        *(CODES, [sent(status=204)], "status codes", "200 | +2XX | 404 | default", ""),
    ),
    "an undocumented code": (
        *(get(responses={"200": {}}), [sent(status=201)], "status codes", "200", "201"),
    ),
    "classes": (CODES, [sent(status=400), sent(status=500)], "status classes", "2XX | +4XX", ""),
    "nested and combined properties": (
        returns(
            {"items": {"allOf": [ref("Base"), {"oneOf": [obj(o=ref("Base")), obj("a.b", "c")]}]}},
            Base=obj("id", secret={"writeOnly": True}),
        ),
        [sent(body='[{"a.b": null, "c": {"free": 1}}, {"o": {"id": 1, "x": {"y": 1}}}, 3]')],
        "response properties",
        *('200 [].id | +200 [].o | +200 []."a.b" | +200 [].c | +200 [].o.id', "200 [].o.x"),
    ),
    "cycles": (
        returns(ref("A"), A={"allOf": [ref("A"), obj("n", next=ref("A"))]}),
        [sent(body='{"next": {"n": 1}}'), sent(status=404, body='{"n": 1}')],
        *("response properties", "200 n | +200 next", ""),
    ),
    "maps": (
        returns(obj("n") | {"additionalProperties": obj("v", "w")}),
        [sent(body='{"n": {"w": 1}, "any": {"v": 1}}')],
        *("response properties", "+200 n | +200 *.v | 200 *.w", ""),
    ),
    "hostile bodies": (
        returns(obj("a", "b", "c", "d")),
        [
            *(sent(body=body) for body in ('{"a": ', "", "null", "[" * 100_000, b"\xff\0")),
            sent(body='{"b": ' + "[" * 100_000 + "]" * 100_000 + "}"),
            sent(body=b'{"x": "\xe9\\"\\\\",\n"c": 1}'),
            sent(body="\ufeff" + json.dumps({"d": 1, "": 2})),
        ],
        *("response properties", "200 a | +200 b | +200 c | +200 d", "200  | 200 x"),
    ),
    "flows keep to their order and their collection": (
        SHOP,
        [
            sent(line)
            for line in (
                *("DELETE /s/1/p/7", "POST /s/1/p", "GET /s/1/p/?a=b"),
                *("GET /s/2/p/7", "PUT /s/1/p/7"),
            )
        ],
        "operation flows",
        "+list after POST /s/{s}/p | delete after POST /s/{s}/p | read after POST /s/{s}/p"
        " | +update after POST /s/{s}/p",
        "",
    ),
    "an invalid specification": (
        get(
            parameters=[None, {"in": []}, {"$ref": "#/no"}, param("a", style=[], enum=3, items=[])],
            responses={"200": None, "400": {"content": {"a/json": {"schema": {"properties": 1}}}}},
            requestBody=[],
        ),
        [sent()],
        *("parameters", "query a", ""),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_items(results, case):
    *_, criterion, expected, undocumented = CASES[case]
    found = results(case, "items").filter(criterion=criterion).select("tested", "item").rows()
    assert " | ".join("+" * tested + item for tested, item in found) == expected
    extra = results(case, "undocumented").filter(criterion=criterion)["item"]
    assert " | ".join(sorted(extra)) == undocumented
    counts = results(case, "coverage").filter(criterion=criterion).select("documented", "tested")
    assert counts.rows() == [(len(found), sum(tested for tested, _ in found))]
