"""Whatever a key, a parameter or a request holds, there is a result."""

import json
import random
import re

import duckdb

from restmeter.openapi import Matcher, Specification, documented_items
from restmeter.openapi.doubts import list_doubts
from restmeter.openapi.routes import Route
from restmeter.openapi.templates import split_target
from restmeter.suites.model import Step
from restmeter.suites.targets import Targets
from restmeter.suites.wire import from_step

PIECES = [
    *"///{}*+?#&=;:.,%$\\([ \0\1\nİa",
    *("{p}", "{+p}", "{p=a/*}", "{p=**}", "{;p}", "{?p}", "{p:[^/]+}", "**", "%2F", "%ff"),
    *("$default", "x-a", "a", "a=b"),
]
ODD = [None, True, 7, "", "a/[^/]+", ".*", [], ["a/b", 1], {}, {"$ref": "#a"}, {"pattern": "**"}]
KEYWORDS = "pattern enum schema content style format required x-google-parameter $id $anchor"


def test_any_key_and_any_request_give_a_result():
    rng, patterns = random.Random(3), set()

    def text():
        return "".join(rng.choices(PIECES, k=rng.randint(0, 7)))

    for _ in range(250):
        parameter = {"name": "p", "in": rng.choice(["path", "query", "header"]), "enum": ["a"]}
        parameter |= {key: rng.choice(ODD) for key in rng.sample(KEYWORDS.split(), 2)}
        paths = {f"/{text()}": {"get": {"parameters": [parameter]}} for _ in range(4)}
        root = {"paths": paths, "x-ms-paths": rng.choice([*ODD, {text(): {"get": {}}}])}
        spec = Specification.from_document(json.dumps(root), "api.json")
        assert all(doubt.endswith(".") for doubt in list_doubts(root, spec))
        patterns |= {item.get("pattern") for item in documented_items(spec)} - {None}
        matcher, targets = Matcher(spec, ignore_case=rng.random() < 0.5), Targets(spec)
        for target in (f"/{text()}".encode() for _ in range(10)):
            if (found := matcher.match(b"GET", target, b"x-a: 1\r\n")) is not None:
                name = spec.operations[found].name
                base, values = targets.path_fields(name, target)
                assert from_step(Step(name, base, path=values), targets).target.startswith(b"/")
    query = "select count(regexp_extract('/a', p, 1)) from unnest(?::varchar[]) as t (p)"
    assert duckdb.execute(query, [list(patterns)]).fetchone() == (len(patterns),)


def test_wildcards_fit_what_a_regular_expression_fits(spec_of):
    rng = random.Random(4)
    forms = {
        "a": "/a",
        "b": "/b",
        "{p}": "/[^/]+",
        "{+p}": "/.+",
        "{*p}": "(/.+)?",
        "{+p}b": "/.*[^/]b",
    }
    for _ in range(300):
        parts = rng.choices(list(forms), k=rng.randint(1, 4))
        key, expression = "/" + "/".join(parts), "".join(map(forms.get, parts))
        matcher = Matcher(spec_of([key]))
        for _ in range(10):
            path = "/" + "/".join(rng.choices(["a", "b", "ab"], k=rng.randint(1, 5)))
            fits = bool(re.fullmatch(expression, path))
            assert (matcher.match(b"GET", path.encode()) == 0) == fits, (key, path)
            if fits:
                sent = split_target(path.encode())
                assert Route.parse(key).locate(sent)[-1][2] == len(sent)


def test_many_wildcards_and_many_segments_need_no_backtracking(spec_of):
    assert Matcher(spec_of(["/{+p}/a" * 8 + "/z"])).match(b"GET", b"/a" * 2000) is None
