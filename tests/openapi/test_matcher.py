import csv
import random
import re
from urllib.parse import unquote_to_bytes

import pytest
from places import CASES

from restmeter.openapi import Matcher, load_specification, suggest_base_path
from restmeter.openapi.templates import split_target

ROUTING = CASES / "routing"
CASES = list(csv.DictReader((ROUTING / "requests.csv").read_text().splitlines()))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"])
def test_routing_cases(case):
    spec = load_specification(ROUTING / "openapi.json")
    found = Matcher(spec).match(case["method"].encode(), case["path"].encode())
    assert ("" if found is None else spec.operations[found].name) == case["operation"]


@pytest.mark.parametrize(
    ("templates", "path", "found"),
    [
        pytest.param(["/v2/pets"], b"/v2/pets", 0, id="the path repeats the base"),
        pytest.param(["/beta/a", "/a"], b"/v2/beta/a", 1, id="the longest base is first"),
        pytest.param(["/a"], b"/t/acme/a", 0, id="a base with an unknown variable"),
        pytest.param(["/a"], b"/gateway/a", 0, id="an extra base"),
        pytest.param(["/a"], b"//v2//a//", 0, id="slashes around the base"),
        pytest.param(["/a/"], b"/a", 0, id="the template's final slash"),
        pytest.param(["a"], b"/a", 0, id="no first slash"),
        pytest.param(["/a"], b"http://h:1/v2/a?b=/c", 0, id="absolute form"),
        pytest.param(["/"], b"http://h?b=/c", 0, id="absolute form without a path"),
        pytest.param(["/", "/{x}"], b"*", None, id="asterisk form"),
        pytest.param(["/{x}"], b"/\xff\0\n", 0, id="raw bytes"),
        pytest.param(["/a"], b"/%2561", None, id="decoded once"),
        pytest.param(["/é%20x"], b"/%C3%A9%20x", 0, id="literals are decoded too"),
        pytest.param(["/{id}.{ext}"], b"/a.b.c", 0, id="two parameters"),
        pytest.param(["/{id}.{ext}"], b"/.b", None, id="no empty part"),
        pytest.param(["/{a}.x/{b}", "/x.{a}/b"], b"/x.x/b", 1, id="a later segment decides"),
        pytest.param(["/a?type={t}"], b"/a?other", 0, id="query in the key"),
        pytest.param(["/a{?page,size}"], b"/a", 0, id="query expression in the key"),
        pytest.param([r"/{id:\d{3}/?}/b"], b"/123/b", 0, id="a pattern in a parameter"),
        pytest.param(["/a/**"], b"/v2/a/b/c", 0, id="catch-all"),
        pytest.param(["/a/**"], b"/a", 0, id="catch-all of nothing"),
        pytest.param(["/a/{rest+}"], b"/a", None, id="a greedy parameter is not empty"),
        pytest.param(["/**", "/a/{*rest}"], b"/a/b/c", 1, id="the closer catch-all"),
        pytest.param(["/**", "/v2/{x}"], b"/v2/a/", 1, id="catch-all comes last"),
        pytest.param(["/{a}-{b}-{c}-{d}x{e}"], b"/" + b"-" * 10**6, None, id="no backtracking"),
        pytest.param(["/{a}/b"], b"/a" * 10**5, None, id="many segments"),
    ],
)
def test_forms(spec_of, templates, path, found):
    spec = spec_of(templates, servers=[{"url": u} for u in ("/v2", "/v2/beta", "/t/{tenant}")])
    assert Matcher(spec, ["gateway/"]).match(b"GET", path) == found


def test_decoding_equals_the_standard_librarys():
    rng = random.Random(1)
    pieces = [b"%", b"%2F", b"%5c", b"%25", b"\\", b"x", b"n", b"4", b"\xff", b"\n", b"+", b" "]
    for _ in range(5000):
        segment = b"".join(rng.choices(pieces, k=5))
        assert split_target(b"/" + segment) == [unquote_to_bytes(segment)]


def by_definition(templates, path):
    for split in (lambda p: p[1:].split("/"), lambda p: [s for s in p.split("/") if s]):
        fitting = [
            ([("{}" in part) + (part == "{}") for part in split(template)], index)
            for index, template in enumerate(templates)
            if len(split(template)) == len(split(path))
            and all(
                re.fullmatch(part.replace("{}", ".+"), text)
                for part, text in zip(split(template), split(path), strict=True)
            )
        ]
        if fitting:
            return min(fitting)[1]
    return None


def test_the_trie_equals_the_definition(spec_of):
    rng = random.Random(2)

    def path(*parts):
        return "/" + "/".join(rng.choices(parts, k=rng.randint(1, 3)))

    for _ in range(150):
        parts = "", "a", "ab", "{}", "{}", "a{}", "{}b", "{}a{}", "{}{}"
        templates = list(dict.fromkeys(path(*parts) for _ in range(15)))
        matcher = Matcher(spec_of(templates))
        for _ in range(30):
            target = path("", "a", "b", "ab", "aab", "bab")
            assert matcher.match(b"GET", target.encode()) == by_definition(templates, target)


@pytest.mark.parametrize(
    ("counts", "suggestion"),
    [
        ({"/api/v2/pets": 1, "/api/v2/pets/7?x": 5, "/favicon.ico": 2}, "/api/v2"),
        ({"http://h/gateway/v1/pets": 1}, "/gateway/v1"),
        ({"/%1B;x/pets": 1}, "/%1B%3Bx"),
        ({"/api/pets": 1, "/other/thing/here": 9}, None),
        ({"/other/thing": 9}, None),
        ({}, None),
    ],
)
def test_suggested_base_path(spec_of, counts, suggestion):
    spec = spec_of(["/", "/{page}", "/pets", "/pets/{id}"], basePath="/v1")
    unmatched = [(b"GET", path.encode(), count) for path, count in counts.items()]
    assert suggest_base_path(spec, unmatched) == suggestion
