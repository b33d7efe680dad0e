import gzip
import json
import pickle

import pytest

from restmeter.errors import RestmeterError
from restmeter.openapi import Matcher, Specification, load_specification, resolve

PETS = """\ufeffopenapi: 3.1
info: {title: "Pets \\ud83d\\udc15", version: 2024-01-01}
servers: [{url: /v1}]
x-read: &read
  tags: [pets]
  responses: {200: {description: ok}}
paths:
  x-internal: {get: {}}
  /pets:
    summary: All pets
    parameters: []
    x-any: {}
    post: {<<: *read, deprecated: true, servers: [{url: /write}]}
    get: *read
  /empty:
  /shops:
    servers: [{url: /v2}]
    query:
    additionalOperations: {COPY: {tags: shops}}
"""


def names(spec):
    return [operation.name for operation in spec.operations]


def test_operations_in_order_with_their_nearest_servers(write, caplog):
    spec = load_specification(write(PETS))
    assert [
        (o.id, o.method, o.path, o.base_paths, o.tags, o.deprecated) for o in spec.operations
    ] == [
        (0, "GET", "/pets", ("/v1",), ("pets",), False),
        (1, "POST", "/pets", ("/write",), ("pets",), True),
        (2, "COPY", "/shops", ("/v2",), ("shops",), False),
        (3, "QUERY", "/shops", ("/v2",), (), False),
    ]
    assert (spec.title, spec.base_paths) == ("Pets 🐕", ("/v1", "/write", "/v2"))
    assert not caplog.text


def test_the_digest_follows_the_content_and_not_its_form(write, tmp_path):
    spec = load_specification(write(PETS))
    packed = tmp_path / "other.txt"
    packed.write_bytes(gzip.compress(json.dumps(json.loads(spec.document), indent=2).encode()))
    assert load_specification(packed).digest == spec.digest
    assert load_specification(write(PETS.replace("shops", "stores"))).digest != spec.digest
    assert pickle.loads(pickle.dumps(spec)) == spec


@pytest.mark.parametrize(
    ("url", "variables", "bases"),
    [
        ("https://example.org", None, [""]),
        ("https://example.org:8443/a/b/?x=1", None, ["/a/b"]),
        ("//example.org/api", None, ["/api"]),
        ("localhost:8080/api", None, ["/api"]),
        ("api.example.org/v1", None, ["/v1"]),
        ("./api/", None, ["/api"]),
        ("v1.0", None, ["/v1.0"]),
        ("{origin}/v1", None, ["/v1"]),
        ("/{tenant}/v1", None, ["/{tenant}/v1"]),
        ("/v{n}", {"n": {"default": 2, "enum": [1, 2]}}, ["/v2", "/v1"]),
        ("{root}/x", {"root": {"default": "https://example.org/api"}}, ["/api/x"]),
        ("http://example.org{base}", {"base": {"default": "/v2"}}, ["/v2"]),
        ("http://h/{v}", {"v": {"default": ""}}, [""]),
        ("http://{h}/{v}", {"h": {"enum": ["a", "b"]}, "v": {"enum": [1, 2]}}, ["/1", "/2"]),
    ],
)
def test_servers(spec_of, url, variables, bases):
    spec = spec_of(["/pets"], servers=[{"url": url, "variables": variables}])
    assert list(spec.operations[0].base_paths) == bases


@pytest.mark.parametrize("declared", ["/api.json", "api.json/"])
def test_swagger_base_path(spec_of, declared):
    assert spec_of(["/pets"], swagger="2.0", basePath=declared).base_paths == ("/api.json",)


def test_sibling_files_are_bundled(write, caplog):
    write("get: {responses: {200: {$ref: '../shared types.yaml#/Ok'}}}", "paths/pets.yaml")
    write(
        "Ok: {schema: {$ref: '#/Node'}}\nUnused: {title: private}\n"
        "Node: {next: {$ref: '#/Node'}, id: {$ref: 'api.yaml#/x-id'}}",
        "shared types.yaml",
    )
    spec = load_specification(
        write("""
        x-id: {type: integer}
        paths:
          /pets: {$ref: ./paths/pets.yaml}
          /a/{id}: {$ref: '#/paths/~1pets', put: {}}
          /b: {$ref: '#/paths/~1a~1%7Bid%7D'}
        """)
    )
    assert names(spec) == ["GET /pets", "GET /a/{id}", "PUT /a/{id}", "GET /b", "PUT /b"]
    assert Specification.from_document(spec.document, spec.source) == spec
    root = json.loads(spec.document)
    response = resolve(root, {"$ref": "#/paths/~1pets/get/responses/200"})
    node = resolve(root, resolve(root, response["schema"])["next"])
    assert resolve(root, node["id"]) == {"type": "integer"}
    assert "private" not in spec.document
    assert not caplog.text


@pytest.mark.parametrize(
    ("reference", "warning"),
    [
        ("https://example.invalid/pets.yaml#/a", "is not fetched"),
        ("/absolute/pets.yaml", "is not fetched"),
        ("absent.yaml", "absent.yaml', which is missing"),
        ("x" * 5000, "which is missing"),
        ("broken.yaml", "broken.yaml, line 1"),
        ("loop.yaml#/b", "leads to no object"),
        ("loop.yaml#/a", "'/lost' leads nowhere"),
        ("#/paths/~1lost", "'/lost' leads nowhere"),
        ("#/paths/~1lost/deeper", "'/lost' leads nowhere"),
    ],
    ids=lambda text: text[:30],
)
def test_a_reference_that_fails_is_a_warning(write, caplog, reference, warning):
    write("a: b: c", "broken.yaml")
    write("a: {$ref: 'loop.yaml#/a'}", "loop.yaml")
    paths = {"/lost": {"$ref": reference}, "/pets": {"get": {}}}
    assert names(load_specification(write(json.dumps({"paths": paths})))) == ["GET /pets"]
    assert warning in caplog.text
    assert "its operations are not counted" in caplog.text


@pytest.mark.parametrize("rest", ["", "paths:", "paths: []", "info: 1\nservers: 2\npaths: {/a: 3}"])
def test_no_paths(write, caplog, rest):
    spec = load_specification(write(f"openapi: 3.1.0\n{rest}"))
    assert (spec.title, spec.operations) == ("api", ())
    assert "declares no operations" in caplog.text


def test_an_operation_hidden_by_another_is_reported(write, caplog):
    load_specification(write("paths: {'/a/{x}': {get: {}}, '/a/{y}': {get: {}}}"))
    assert "'GET /a/{y}' cannot be covered" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("<html></html>", "not an OpenAPI specification"),
        ('{"log": {"entries": []}}', "not an OpenAPI specification"),
        ("paths: [/pets]", "`paths` is not a mapping"),
    ],
)
def test_other_files_are_refused(write, text, message):
    with pytest.raises(RestmeterError, match=rf"api\.yaml.*{message}"):
        load_specification(write(text))


def test_every_operation_of_the_samples_matches_its_own_path(shared):
    files = sorted((shared / "samples/openapi").iterdir())
    assert files
    for file in files:
        spec = load_specification(file)
        matcher = Matcher(spec)
        assert bool(spec.operations) == ("webhooks-only" not in file.name)
        for operation in spec.operations:
            for base in operation.base_paths or [""]:
                path = operation.path.partition("#")[0]  # clients send no fragment
                found = matcher.match(operation.method.encode(), (base + path).encode())
                assert spec.operations[found].name.partition("#")[0] == f"{operation.method} {path}"
