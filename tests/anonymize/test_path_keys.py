"""A secret in a path key leaves requests and specification, and each keeps its operation."""

import json

import pytest

from restmeter.anonymize.specifications import enum_values, redact_document
from restmeter.openapi import Specification
from restmeter.openapi.matcher import Matcher
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.redaction.rows import Redactor
from restmeter.proxy_addons.redaction.rules import Rules
from restmeter.proxy_addons.redaction.text import Scrubber


def operations(document, targets):
    matcher = Matcher(Specification.from_document(json.dumps(document), "openapi.json"))
    return [matcher.match(b"GET", target) for target in targets]


@pytest.mark.parametrize("key", [b"key", None])
@pytest.mark.parametrize(
    "keys",
    [
        ["/weather?api_key=Zq39fjq82LmPx0aa71", "/w"],
        ["/w?badge=Zq39fjq82L&units=stays"],
        ["/w?email=Zq%40mail.example"],
        ["/w?code=Zq39fjq82LmPx0aa71"],
        ["/w?api_key=Zq39fjq82L&mode=stays", "/w?api_key=Zq39fjq82L&mode=b"],
        ["/w?api_key=Zq39fjq82L&mode=stays", "/w?api_key=Zq40fjq82L&mode=b"],
        ["/k?token=stays", "/k?token=make", "/k"],
    ],
)
def test_requests_and_keys_change_alike(keys, key):
    document = {"openapi": "3.0.3", "paths": {path: {"get": {}} for path in keys}}
    scrubber = Scrubber(Rules(names=["badge"]), key)
    scrubber.public = frozenset(enum_values([document]))
    rows = [Row(0, method=b"GET", path=path.encode()) for path in keys]
    for row in rows:
        Redactor(scrubber).learn(row)
    copy = redact_document(document, scrubber)
    targets = [Redactor(scrubber)(row).path for row in rows]
    assert "Zq" not in f"{copy}{targets}"
    assert str(copy).count("stays") == str(targets).count("stays") == str(keys).count("stays")
    assert operations(copy, targets) == list(range(len(keys)))


def test_masked_keys_stay_apart_and_references_follow():
    paths = {
        "/w?pwd=Zq1": {"get": {}},
        "/w?pwd=Zq2": {"put": {}},
        "/v": {"$ref": "#/paths/~1w%3Fpwd=Zq2"},
    }
    copy = redact_document({"openapi": "3.0.3", "paths": paths}, Scrubber(Rules(), None))
    found = Specification.from_document(json.dumps(copy), "openapi.json").operations
    assert "Zq" not in str(copy)
    assert sorted(operation.method for operation in found) == ["GET", "PUT", "PUT"]
