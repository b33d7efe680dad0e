import csv
import random
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from restmeter.openapi import RestgymMatcher, load_specification


@pytest.mark.parametrize(
    ("templates", "path", "found"),
    [
        pytest.param(["/pets"], b"/admin/pets/?a", 0, id="a match starts anywhere"),
        pytest.param(["/pets/{id}", "/pets/mine"], b"/pets/mine", 0, id="the first wins"),
        pytest.param(["/pets/{id}"], b"/pets/", 0, id="a parameter may be empty"),
        pytest.param(["/pets/"], b"/pets", 0, id="the final slash is optional"),
        pytest.param(["/a.b"], b"/aXb", 0, id="a dot is anything"),
        pytest.param(["/a"], b"/a/a", None, id="only the leftmost match counts"),
        pytest.param(["/a/b"], b"/a//b", 0, id="two slashes are one"),
        pytest.param(["/a/b"], b"/a///b", None, id="three slashes are two"),
        pytest.param(["/a"], b"/%61", None, id="nothing is decoded"),
        pytest.param(["/**", "/{x}"], b"/\xff", 1, id="a bad expression matches nothing"),
        pytest.param(["/{a}-{b}-{c}-{d}/x"], b"/" + b"-" * 10**5, None, id="no backtracking"),
        pytest.param(["/a(?=/)/{b}"], b"/a/" + b"b" * 200, 0, id="syntax only Python knows"),
    ],
)
@pytest.mark.parametrize("method", [b"GET", b"HEAD"])
def test_quirks(spec_of, templates, path, found, method):
    assert RestgymMatcher(spec_of(templates)).match(method, path) == found


def test_long_paths_match_as_the_plain_expression_does(spec_of):
    rng = random.Random(3)
    for _ in range(300):
        template = "/" + "".join(rng.choices(["a", ".", "/", "{x}", "(a|/)", "b?"], k=3))
        path = "/" + "z" * 100 + "".join(rng.choices(["/a", "/b", "a", "é", "\n"], k=3))
        found = re.search(template.replace("{x}", "[^/]*").removesuffix("/") + "/?", path)
        expected = 0 if found and found.end() == len(path) else None
        assert RestgymMatcher(spec_of([template])).match(b"GET", path.encode()) == expected


def test_every_success_in_the_corpus_gets_restgyms_operation(corpus, tmp_path):
    tables = sorted(corpus.glob("expected/restgym/*/*/*/interactions.csv"))
    assert tables
    for table in tables:
        api, tool, run = table.parts[-4:-1]
        spec = load_specification(corpus / f"apis/{api}/specifications/{api}-openapi.json")
        matcher = RestgymMatcher(spec)
        with table.open() as file:
            expected = {
                int(row["id"]): int(row["operation_id"])
                for row in csv.DictReader(file)
                if row["operation_id"]
            }
        log = shutil.copyfile(corpus / "results" / api / tool / run / "results.db", tmp_path / "db")
        with closing(sqlite3.connect(log)) as connection:
            rows = connection.execute(
                "select id, cast(request_method as blob), cast(request_path as blob) "
                "from interactions where response_status_code between 200 and 299"
            )
            found = {row: matcher.match(method, path) for row, method, path in rows}
        assert {row: id_ for row, id_ in found.items() if id_ is not None} == expected
