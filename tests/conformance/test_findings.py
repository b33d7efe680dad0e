"""From a log to the view, the command, the report and the export."""

import gzip
import json

import duckdb
import pytest
from builders import Request, restmeter, rows, write_run
from places import FIXTURES

from restmeter import Study

JSON = "Content-Type: application/json\r\n"
SIGNED = "Host: api\r\nAuthorization: Bearer s3cret-t0ken-value\r\n"
PET = {"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}}}
CONTENT = {"content": {"application/json": {"schema": PET}}}
ID = {"in": "path", "name": "id", "required": True, "schema": {"type": "integer"}}
SPEC = {
    "openapi": "3.0.3",
    "info": {"title": "Pets"},
    "components": {"securitySchemes": {"jwt": {"type": "http", "scheme": "bearer"}}},
    "paths": {
        "/pets": {"post": {"responses": {"201": {"headers": {"Location": {"required": True}}}}}},
        "/pets/{id}": {
            "parameters": [ID],
            "get": {"responses": {"200": CONTENT, "4XX": {}}},
            "delete": {},
            "put": {},
        },
        "/me": {"get": {"security": [{"jwt": []}]}},
        "/feed": {"get": {"security": [{"jwt": []}, {}]}},
        "/reset/{token}": {"get": {"responses": {"200": {}}}},
    },
}
GOOD = '{"id": 1}'


def get(at, body=GOOD, status=200, line="GET /pets/1", headers=JSON, **more):
    return Request(at, line, status, body, headers, **more)


def found(source, **options):
    with Study(source, **options) as study:
        return study.sql("select kind, field from conformance order by all").rows()


def kinds(tmp_path, requests, spec=SPEC):
    return [" ".join(row).strip() for row in found(write_run(tmp_path, requests, spec=spec))]


def cases(table):
    return [pytest.param(*case, id=name) for name, case in table.items()]


ANSWERS = {
    "all is well": ([get(0), get(1, "", 404), get(2, "<p>", 503)], []),
    "one row for a defect": ([get(0, "{}"), get(1, '{"id": ""}')], ["response-body 200 id"]),
    "an empty body": ([get(0, "", headers="Content-Length: 0\r\n")], ["response-body 200"]),
    "a body that the log may lack": ([get(0, "")], []),
    "a status": ([get(0, "", 302)], ["undocumented-status 302"]),
    "a redirect for a slash": ([get(0, "", 307, "GET /pets/1/")], []),
    "a path that a server routes elsewhere": ([get(0, "[]", line="GET /pets/;x;")], []),
    "a type": (
        [get(0, "<p>", headers="content-type: Text/HTML; charset=x\r\n")],
        ["undocumented-content-type 200 text/html"],
    ),
    "a header": ([get(0, "", 201, "POST /pets")], ["missing-header 201 location"]),
    "a log without headers": ([get(0, GOOD, 201, "POST /pets", ""), get(1, headers="")], []),
    "accepted": ([get(0, line="GET /pets/x")], ["invalid-request-accepted path id"]),
    "refused": ([get(0, "", 400, "GET /pets/x")], []),
    "no credentials": ([get(0, line="GET /me")], ["no-credentials"]),
    "credentials": (
        [get(0, line="GET /me", request_headers=SIGNED), get(1, "", 401, "GET /me")],
        [],
    ),
    "optional credentials": ([get(0, line="GET /feed")], []),
    "the proxy's answer": ([get(0, "{", 471, "POST /pets", JSON + "X-RESTgym-Blocked: 1\r\n")], []),
    "no JSON": ([get(0, "{")], ["malformed-json 200"]),
    "cut without a word": ([get(0, "{", headers=JSON + "Content-Length: 9\r\n")], []),
    "masked": ([get(0, '{"id": *****}')], []),
    "a 204 with a body": ([get(0, "x", 204, "PUT /pets/1")], ["unexpected-body 204"]),
    "a 405": ([get(0, "", 405, "PATCH /pets")], ["missing-allow 405"]),
    "a 405 with Allow": ([get(0, "", 405, "PATCH /pets", "allow: POST\r\n")], []),
}


@pytest.mark.parametrize(("requests", "expected"), cases(ANSWERS))
def test_single_answers(tmp_path, requests, expected):
    assert kinds(tmp_path, requests) == expected


DELETE = Request(1, "DELETE /pets/1", 204)
CREATE = Request(1, "POST /pets", 201, headers="Location: http://api/pets/1\r\n")
STILL, LOST = ["readable-after-delete"], ["created-not-found"]
LIFECYCLES = {  # an answer takes 0.25 s
    "still there": ([CREATE._replace(at=0), DELETE, get(3)], STILL),
    "gone": ([DELETE, get(3, "", 404)], []),
    "another delete is no excuse": ([DELETE, Request(2, "DELETE /pets/2", 204), get(3)], STILL),
    "nor is a refused write": ([DELETE, Request(2, "PUT /pets/1", 400), get(3)], STILL),
    "recreated": ([DELETE, Request(2, "POST /batch", 200), get(3)], []),
    "perhaps recreated": ([Request(0, "PUT /pets/1", None), DELETE, get(3)], []),
    "a write during the read": ([DELETE, get(3), Request(3.1, "PUT /pets/1", 200)], []),
    "overlapping": ([DELETE, get(1.1)], []),
    "only accepted": ([DELETE._replace(status=202), get(3)], []),
    "another user": ([DELETE, get(3, request_headers=SIGNED)], []),
    "marked as deleted": ([DELETE, get(3, '{"id": 1, "deleted": true}')], []),
    "not marked so": ([DELETE, get(3, '{"id": 1, "deleted_at": null, "archived": false}')], STILL),
    "a list": ([DELETE._replace(line="DELETE /all"), get(3, line="GET /all")], []),
    "lost": ([CREATE, get(3, "", 404)], LOST),
    "created and deleted": ([CREATE, DELETE._replace(at=2), get(3, "", 404)], []),
    "created elsewhere": (
        [CREATE._replace(headers="Location: http://cdn/pets/1\r\n"), get(3, "", 404)],
        [],
    ),
}


@pytest.mark.parametrize("spec", [SPEC, None], ids=["specified", "unspecified"])
@pytest.mark.parametrize(("requests", "expected"), cases(LIFECYCLES))
def test_lifecycles(tmp_path, requests, expected, spec):
    assert kinds(tmp_path, requests, spec) == expected


def write_har(tmp_path, *entries):
    """Each entry is a path, the request's headers, a status and the response's `content`."""
    logged = [
        {
            "startedDateTime": f"2027-01-01T00:00:0{at}Z",
            "request": {"method": "GET", "url": f"http://api{path}", "headers": sent},
            "response": {
                "status": status,
                "headers": [{"name": "Content-Type", "value": "application/json"}],
                "content": content,
            },
        }
        for at, (path, sent, status, content) in enumerate(entries)
    ]
    (tmp_path / "api.json").write_text(json.dumps(SPEC))
    (tmp_path / "log.har").write_text(json.dumps({"log": {"entries": logged}}))
    return tmp_path / "log.har", tmp_path / "api.json"


HOST, TOKEN = {"name": "Host", "value": "api"}, {"name": "Authorization", "value": "Bearer 1"}


def test_a_har_without_any_credentials_may_have_been_stripped(tmp_path):
    anonymous = ("/me", [HOST], 200, {"text": '{"password": "hunter2-hunter2"}'})
    log, spec = write_har(tmp_path, anonymous)
    restmeter("anonymize", log, "--spec", spec, "-o", tmp_path / "copy")
    for source in (log, tmp_path / "copy"):
        result = restmeter("conformance", source, "--spec", spec)
        assert (result.exit_code, "may have been stripped" in result.stderr) == (0, True)
    write_har(tmp_path, anonymous, ("/me", [HOST, TOKEN], 401, {"text": "{}"}))
    assert found(log, spec=spec) == [("no-credentials", "")]


def test_cut_missing_and_cached_bodies_give_nothing(tmp_path):
    log, spec = write_har(
        tmp_path,
        ("/pets/1", [HOST], 200, {"text": "{}", "size": 50, "comment": "truncated"}),
        ("/pets/1", [HOST], 200, {"text": "{", "size": 50, "comment": "truncated"}),
        ("/pets/1", [HOST], 200, {"size": 50}),
        ("/feed", [HOST], 304, {"text": GOOD}),
    )
    assert found(log, spec=spec) == []


BROKEN = [
    get(0),
    get(2, '{"id": null}', request_headers=SIGNED, line="GET /pets/2?api_key=k3y-0f-mine-1234"),
    get(4, "{}"),
    get(5, "", 410, "GET /reset/r3set-0f-mine-5678"),
    get(6, "", 405, "PATCH /pets"),
    get(7, line="GET /pets/<b>\x1b[2J"),
    get(8, "no", 500),
]


def test_the_view_works_in_the_stock_client_and_heeds_cuts(tmp_path):
    Study.ingest(write_run(tmp_path, BROKEN, spec=SPEC), db=tmp_path / "s.duckdb").close()
    query = "select operation, message, requests, first_seq from conformance where field = '200 id'"
    first = ("GET /pets/{id}", "is null, but must be an integer")
    with duckdb.connect(tmp_path / "s.duckdb", read_only=True) as client:
        assert client.sql(query).fetchall() == [(*first, 2, 2)]
        client.execute("set variable until_s = 3")
        assert client.sql(query).fetchall() == [(*first, 1, 2)]
    assert found(tmp_path / "s.duckdb", max_requests=1) == []


def test_another_specification_replaces_the_findings(tmp_path):
    db = tmp_path / "s.duckdb"
    Study.ingest(write_run(tmp_path, BROKEN, spec=SPEC), db=db).close()
    (tmp_path / "lax.json").write_text(json.dumps(SPEC | {"paths": {"/pets/{id}": {"get": {}}}}))
    Study.ingest(db=db, spec=tmp_path / "lax.json").close()
    assert found(db) == [("missing-allow", "405")]


def test_a_study_without_bodies_says_what_it_lacks(tmp_path):
    Study.ingest(write_run(tmp_path, BROKEN, spec=SPEC), db=tmp_path / "s.duckdb", bodies=False)
    assert found(tmp_path / "s.duckdb") == [
        ("missing-allow", "405"),
        ("undocumented-status", "410"),
    ]
    assert "without its bodies" in restmeter("conformance", tmp_path / "s.duckdb").stderr


def test_a_released_study_gets_findings(tmp_path):
    db = tmp_path / "s.duckdb"
    db.write_bytes(gzip.decompress((FIXTURES / "study-v1.duckdb.gz").read_bytes()))
    with duckdb.connect(db) as client:
        paths = {"/pets": {"get": {"responses": {"418": {}}}}}
        client.execute(
            "update _store.specs set document = ?", [json.dumps(SPEC | {"paths": paths})]
        )
    assert found(db) == [("undocumented-status", "200")]
    Study.ingest(db=db).close()
    with duckdb.connect(db, read_only=True) as client:
        assert client.sql("select field from conformance").fetchall() == [("200",)]


def test_the_command_shows_examples_without_secrets(tmp_path):
    run = write_run(tmp_path, BROKEN, spec=SPEC)
    for options in (["--curl"], ["--format", "json"]):
        result = restmeter("conformance", run, *options)
        assert result.exit_code == 1
        assert [s for s in ("s3cret", "k3y-0f", "r3set-0f", "\x1b") if s in result.stdout] == []
    shown = restmeter("conformance", run).stdout
    assert "200 id: is null, but must be an integer" in shown
    assert "2 requests, first #2: GET /pets/2?api_key=*** -> 200" in shown
    assert restmeter("conformance", run, "--max-requests", 1).stdout == "No findings.\n"
    assert rows("metrics", run)[0]["fault_causes"] == 1


def test_the_report_and_the_export_have_them(tmp_path):
    run = write_run(tmp_path, BROKEN, spec=SPEC)
    restmeter("report", run, "-o", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    assert ("must be an integer" in page, "<b>\x1b" in page, "k3y-0f" in page) == (1, 0, 0)
    restmeter("export", run, "--to", "wfc", "-o", tmp_path / "wfc.json")
    report = json.loads((tmp_path / "wfc.json").read_text())
    faults = report["faults"]["foundFaults"]
    assert sorted(f["faultCategories"][0]["code"] for f in faults) == [100, 101, 101, 102]
    assert {f["testCaseId"] for f in faults} <= {case["id"] for case in report["testCases"]}
    assert report["faults"]["totalNumber"] == 1
