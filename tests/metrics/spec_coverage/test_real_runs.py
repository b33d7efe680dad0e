"""The SQL against a plain reading of the corpus's exchanges in Python."""

import json
from urllib.parse import parse_qsl

from restmeter import Study
from restmeter.proxy_addons.headers import header


def names(value, path=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield (name := f"{path}.{key}".removeprefix("."))
            yield from names(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from names(inner, f"{path}[]")


def sightings(target, status, sent, received, text):
    yield "status codes", str(status)
    yield "status classes", f"{status // 100}XX"
    for name, value in parse_qsl(target.partition("?")[2], keep_blank_values=True):
        yield "parameters", f"query {name}"
        yield "parameter values", f"query {name}={value.lower()}"
    for line in sent.splitlines():
        name, _, value = line.partition(":")
        yield "parameters", f"header {name.lower()}"
        yield "parameter values", f"header {name}={value.strip()}".lower()
    for side, headers in (("request", sent), ("response", received)):
        media_type = header(headers.encode(), "content-type") or ""
        yield f"{side} content types", media_type.partition(";")[0].lower()
    try:
        body = json.loads(text)
    except ValueError:
        return
    yield from (("response properties", f"{status} {name}") for name in names(body))


def test_the_corpus(corpus_study):
    with Study(corpus_study, tool="schemathesis", max_requests=2000) as study:
        items = study.spec_coverage(items=True)
        exchanges = study.sql(
            "select run, operation, path, status, request_headers, response_headers, response_text "
            "from interactions where operation is not null and status is not null"
        )
    seen = {(*row[:2], *found) for row in exchanges.rows() for found in sightings(*row[2:])}
    plain = items.filter(
        ~items["criterion"].is_in(["paths", "operations", "operation flows"]),
        ~items["item"].str.contains(r"^default|^path |\*"),
    )
    wrong = [
        (run, operation, item)
        for _, _, run, criterion, operation, item, tested, _ in plain.rows()
        if tested
        != ((run, operation, criterion, item.lower() if item[:7] == "header " else item) in seen)
    ]
    assert wrong == []
    assert 300 < plain["tested"].sum() < len(plain)
