"""Studies of requests whose operation takes more than a plain path to find."""

import gzip
import hashlib
import json
import shutil

import duckdb
import pytest
from builders import Request, rows, write_run
from places import CASES, ROOT

from restmeter import Study
from restmeter.errors import RestmeterError

FORM = "Content-Type: application/x-www-form-urlencoded\r\n"


def case(name, **options):
    folder = CASES / "misread" / name
    return Study(folder / "t.har", spec=next(folder.glob("o.*")), **options)


def covered(study):
    return study.operations().filter("covered")["operation"].to_list()


@pytest.mark.parametrize(
    ("name", "total", "operations"),
    [
        ("x-ms-paths", 3, ["/ping"]),
        (
            "multi-segment",
            3,
            ["/repos/{r}/contents/{path}", "/v1/{+name}", "/v2/{name=projects/*/topics/*}"],
        ),
        ("query-in-path-key", 3, ["/b/{k}?tagging", "/b/{k}"]),
    ],
)
def test_cases(name, total, operations):
    with case(name) as study:
        assert (len(study.operations()), covered(study)) == (
            total,
            [f"GET {p}" for p in operations],
        )


def test_items_behind_content_anchors_and_ids():
    with case("openapi-3.1") as study:
        tested = dict(study.spec_coverage(items=True).select("item", "tested").rows())
    wanted = {"query c=p": True, "query c=q": False, "query k=cat": True, "200 owner.name": True}
    assert wanted.items() <= tested.items()


def test_letter_case_is_hinted_at_until_it_is_ignored(write):
    with case("path-case") as study:
        assert covered(study) == ["GET /api/Users/{id}"]
        (hint,) = study.warnings
        assert all(text in hint for text in ("/api/Users/me", "/api/Users/Me", "--ignore-case"))
    with case("path-case", config=write("[api.t]\nignore_case = true", "r.toml")) as study:
        assert (covered(study), study.warnings) == (["GET /api/Users/Me"], [])
    with pytest.raises(RestmeterError, match=r"--ignore-case.*True or False"):
        case("path-case", ignore_case="no")


def test_ignoring_case_stays_with_a_study_and_its_anonymous_copy(tmp_path):
    write_run(tmp_path, [Request(0, "POST /PETS", 201), Request(1, "GET /Pets/7", 200)])
    db, both = tmp_path / "study.duckdb", ["POST /pets", "GET /pets/{id}"]
    with Study.ingest(tmp_path / "results", db=db) as study:
        assert (covered(study), "--ignore-case" in study.warnings[-1]) == ([], True)
    Study.ingest(db=db, ignore_case=True).close()
    with Study(db) as study:
        study.anonymize(tmp_path / "copy", mask=True)
        flows = study.spec_coverage(items=True).filter(item="read after POST /pets")
        assert (covered(study), flows["tested"].to_list()) == (both, [True])
    with Study(tmp_path / "copy/results") as copy:
        assert covered(copy) == both
    assert rows("metrics", db, "--no-ignore-case")[0]["operations_covered"] == 0


def test_headers_and_forms_are_read_even_if_they_are_not_kept(tmp_path):
    keys = ["/#X-Amz-Target=Db.Get", "/#X-Amz-Target=Db.Put", "/#Action=Run"]
    requests = [
        Request(0, "POST /", 200, request_headers="X-Amz-Target: Db.Put\r\n"),
        Request(1, "POST /", 200, request_body="Action=Run", request_headers=FORM),
    ]
    write_run(tmp_path, requests, spec={"paths": {key: {"post": {}} for key in keys}})
    source, wanted = tmp_path / "results", [f"POST {key}" for key in keys[1:]]
    with Study(source) as study:
        assert covered(study) == wanted
    with Study.ingest(source, db=tmp_path / "lean.duckdb", bodies=False) as study:
        assert covered(study) == wanted
        assert study.sql("select count(request_body) from _store.requests").item() == 0
    with Study(tmp_path / "lean.duckdb", base_path="/v1") as study:
        assert any("stored without the forms" in warning for warning in study.warnings)
    Study.ingest(source, db=tmp_path / "whole.duckdb").close()
    with Study(tmp_path / "whole.duckdb", base_path="/v1") as study:
        assert covered(study) == wanted


def test_values_in_paths_and_queries(tmp_path):
    def takes(name, *values, place="path", **more):
        parameter = {"name": name, "in": place, "schema": {"enum": values}} | more
        return {"get": {"parameters": [parameter]}}

    as_json = {
        "name": "j",
        "in": "query",
        "content": {"application/json": {"schema": {"enum": ["x"]}}},
    }
    paths = {
        "/a/{+p}/log": takes("p", "x/y"),
        "/b/{p}/c": takes("p", "x"),
        "/c{p}": takes("p", "x", style="matrix"),
        "/d?kind={p}&acl": takes("p", "x"),
        "/e": {"get": {"parameters": [as_json]}},
    }
    sent = "/a/x/y/log", "/b;v=1/x;v=2/c", "/c;p=x;jsessionid=1", "/d?acl&kind=x", "/e?j=%22x%22"
    requests = [Request(0, f"GET {path}", 200) for path in sent]
    with Study(write_run(tmp_path, requests, spec={"openapi": "3.1.0", "paths": paths})) as study:
        values = study.spec_coverage(items=True).filter(criterion="parameter values")
        assert values["tested"].to_list() == [True] * 5
        assert set(study.spec_coverage(undocumented=True)["criterion"]) == {"status codes"}


def test_what_is_too_deep_or_may_hold_slashes_is_named(tmp_path):
    schema = {}
    for _ in range(9):
        schema = {"properties": {"a": schema}}
    paths = {"/files/{name}": {"get": {"responses": {"200": {"schema": schema}}}}}
    run = write_run(tmp_path, [Request(0, "GET /files/a/b", 200)], spec={"paths": paths})
    with Study(run) as study:
        study.spec_coverage()
        unmatched, too_deep = study.warnings
    assert "If {name} of GET /files/{name} holds slashes" in unmatched
    assert "such as GET /files/{name} 200" in too_deep


def test_a_released_study_gets_the_operations_that_its_reading_lacked(tmp_path):
    db = tmp_path / "old.duckdb"
    db.write_bytes(gzip.decompress((ROOT / "tests/fixtures/study-v1.duckdb.gz").read_bytes()))
    with duckdb.connect(db) as old:
        root = json.loads(old.sql("select document from _store.specs").fetchall()[0][0])
        document = json.dumps({"x-ms-paths": {"/pets/8": {"get": {}}}} | root)
        old.execute("update _store.specs set document = ?", [document])
        for table in ("specs", "operations", "spec_items", "runs"):
            digest = hashlib.sha256(document.encode()).hexdigest()
            old.execute(f"update _store.{table} set spec_id = ?", [digest])
    with Study(db) as read, Study.ingest(db=shutil.copy(db, tmp_path / "new.duckdb")) as upgraded:
        assert covered(read) == covered(upgraded) == ["GET /pets", "POST /pets", "GET /pets/8"]


def test_an_anonymous_copy_has_the_same_operations(tmp_path):
    sent = {
        "/r/{+token}/log": "/r/hunter2x/hunter3x/log",
        "/{secret=keys/*/parts/*}:use": "/keys/hunter4x/parts/hunter5x:use",
        "/k?acl": "/k;jsessionid=hunter6x?acl",
        "/k?city=listed": "/k?city=listed",
        "/k?city=unlisted": "/k?city=unlisted",
    }
    requests = [Request(0, f"GET {path}", 200) for path in sent.values()]
    with Study(
        write_run(tmp_path, requests, spec={"paths": {k: {"get": {}} for k in sent}})
    ) as study:
        study.anonymize(tmp_path / "copy", mask=True)
    with Study(tmp_path / "copy/results") as copy:
        assert "hunter" not in "".join(copy.sql("select path from interactions")["path"])
        assert covered(copy) == [f"GET {key}" for key in sent]
