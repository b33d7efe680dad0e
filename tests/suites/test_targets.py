"""A step is sent as a request that belongs to its operation."""

import json

import pytest
from builders import Request, write_run

from restmeter import Study
from restmeter.openapi import Matcher, Specification
from restmeter.suites import suite_file
from restmeter.suites.fields import with_values
from restmeter.suites.model import Step
from restmeter.suites.targets import Targets
from restmeter.suites.wire import from_step


def takes(**parameter):
    return {"get": {"parameters": [{"name": "p", "in": "path"} | parameter]}}


ROOT = {
    "basePath": "/v1",
    "paths": {
        "/files/{p}/log": takes(**{"x-multi-segment": True}),
        "/{name=shelves/*/books/*}:move": {"get": {}},
        "/static/**": {"get": {}},
        "/cars{p}": takes(style="matrix"),
        "/b/{Key+}": {"get": {}},
        "/b/{Key+}#acl": takes(name="acl", required=True, **{"in": "query"}),
        "/b/{Key+}#acl&old": takes(name="acl", required=True, **{"in": "query"}),
        "/#X-Amz-Target=Db.Get": {"get": {}},
        "/app/{proxy+}": {"x-amazon-apigateway-any-method": {}, "get": {}},
    },
    "x-ms-paths": {"/blobs?comp=list": {"get": {}}},
}
SPEC = Specification.from_document(json.dumps(ROOT), "api.json")


@pytest.mark.parametrize(
    ("key", "target", "values"),
    [
        ("/files/{p}/log", "/v1/files/a/log/b%20c/log", {"p": "a/log/b c"}),
        (
            "/{name=shelves/*/books/*}:move",
            "/v1/shelves/1/books/2:move",
            {"name": "shelves/1/books/2"},
        ),
        ("/static/**", "/v1/static/a/b", {"*": "a/b"}),
        ("/cars{p}", "/v1/cars;p=red", {"p": ";p=red"}),
        ("/b/{Key+}#acl", "/v1/b/x/y?acl=", {"Key": "x/y"}),
        ("/blobs?comp=list", "/v1/blobs?comp=list", {}),
    ],
)
def test_a_target_is_taken_apart_and_put_together(key, target, values):
    targets = Targets(SPEC)
    assert targets.path_fields(f"GET {key}", target.encode()) == ("/v1", values)
    assert from_step(Step(f"GET {key}", "/v1", path=values), targets).target == target.encode()


def test_a_generated_suite_covers_every_operation(tmp_path):
    requests = [Request(0, "PUT /v1/app/a/b", 200), Request(1, "GET /v1/b/x/y?acl", 200)]
    with Study(write_run(tmp_path, requests, spec=ROOT)) as study:
        study.generate(tmp_path / "suite.yaml", max_values=2)
    matcher, targets, reached = Matcher(SPEC), Targets(SPEC), set()
    for step in (s for case in suite_file.read(tmp_path / "suite.yaml").cases for s in case.steps):
        request = from_step(with_values(step, dict.fromkeys(step.bind, "x")), targets)
        headers = b"".join(b"%s: %s\r\n" % pair for pair in request.headers)
        found = SPEC.operations[matcher.match(request.method, request.target, headers)]
        assert (found, b"#" in request.target) == (targets.operation(step.operation), False)
        reached.add(found)
    assert reached == set(SPEC.operations)
