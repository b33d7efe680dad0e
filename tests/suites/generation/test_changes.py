"""Which differences between two specifications are changes."""

import json

import pytest

from restmeter.openapi import Specification
from restmeter.suites.generation.changes import changed_operations

PET = {"$ref": "#/Pet"}


def body(schema):
    return {"requestBody": {"content": {"application/json": {"schema": schema}}}}


def is_changed(old, new):
    roots = (
        {"paths": {"/a": {"put": each}}, "Pet": {"properties": {"id": {}}}} for each in (old, new)
    )
    return bool(
        changed_operations(*(Specification.from_document(json.dumps(r), "") for r in roots))
    )


@pytest.mark.parametrize(
    ("operation", "counts"),
    [
        ({"responses": {"default": {"description": "?"}}}, False),
        ({"responses": {"default": {"headers": {"default": {"description": "?"}}}}}, False),
        ({"responses": {"200": {"links": {"const": {"description": "?"}}}}}, False),
        ({"x-codeSamples": [{"source": "?"}], "x-ms-examples": {"?": {}}}, False),
        ({"callbacks": {"default": {"{$url}": {"post": {"summary": "?"}}}}}, False),
        ({"servers": [{"variables": {"default": {"description": "?"}}}]}, False),
        (body({"properties": {"properties": {"description": "?"}}}), False),
        (body({"$defs": {"default": {"title": "?"}}, "$comment": "?"}), False),
        (body({"x-enum-descriptions": ["?"]}), False),
        (body({"properties": {"description": {"type": "?"}}}), True),
        (body({"patternProperties": {"title": {"type": "?"}}}), True),
        (body({"default": {"inner": {"description": "?"}}}), True),
        (body({"enum": [{"title": "?"}]}), True),
        (body({"discriminator": {"mapping": {"summary": "?"}}}), True),
        (body(PET | {"properties": {"title": {"type": "?"}}}), True),
        ({"responses": {"200": {"headers": {"example": {"schema": {"type": "?"}}}}}}, True),
        ({"responses": {"200": {"links": {"tags": {"operationId": "?"}}}}}, True),
        ({"security": [{"description": ["?"]}]}, True),
        ({"x-rate-limit": "?"}, True),
    ],
)
def test_only_prose_does_not_count(operation, counts):
    assert is_changed(operation, json.loads(json.dumps(operation).replace("?", "!"))) == counts


@pytest.mark.parametrize(
    "described",
    [{"allOf": [PET], "description": "a"}, {"allOf": [PET, {"title": "a"}]}, PET | {"title": "a"}],
)
def test_describing_a_reference_is_no_change(described):
    assert not is_changed(body(PET), body(described))
