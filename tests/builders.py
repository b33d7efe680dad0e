"""Writes small results trees in RESTgym's layout, and runs the command line in this process."""

import hashlib
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from typing import NamedTuple

from click.testing import CliRunner

from restmeter.cli import cli

T0 = 1_800_000_000
PETS = {
    "openapi": "3.0.3",
    "info": {"title": "Pets"},
    "paths": {"/pets": {"get": {}, "post": {}}, "/pets/{id}": {"get": {}, "delete": {}}},
}


class Request(NamedTuple):
    at: float  # seconds from T0
    line: str
    status: int | None
    body: str | bytes = ""
    headers: str = ""
    request_body: str | bytes = ""
    request_headers: str = "Host: api\r\n"


# The curve that DEFINITIONS' cases work out by hand.
WORKED = [
    Request(0, "GET /pets", 200, "[]"),
    Request(2, "GET /pets/7", 500, "no such table"),
    Request(3, "GET /pets/7", None),
    Request(6, "GET /pets/8", 200, "{}"),
    Request(12, "POST /pets", 201, request_body='{"name": "Rex"}'),
]
WORKED_COVERAGE = {-1: 2, 4: 5, 11: 6}


def write_run(root, requests=WORKED, coverage=None, name="pets/fuzzer/1", spec=PETS):
    """`coverage` maps seconds from T0 to how many of 10 branches, lines and methods are covered."""
    folder = root / "results" / name
    folder.mkdir(parents=True, exist_ok=True)
    if spec:
        api = name.split("/")[0]
        path = root / "apis" / api / "specifications" / f"{api}-openapi.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(spec))
    write_log(folder / "results.db", requests)
    for second, covered in (coverage or {}).items():
        dump_path(folder, second, "csv").write_text(
            "GROUP,PACKAGE,CLASS,INSTRUCTION_MISSED,INSTRUCTION_COVERED,BRANCH_MISSED,"
            "BRANCH_COVERED,LINE_MISSED,LINE_COVERED,COMPLEXITY_MISSED,COMPLEXITY_COVERED,"
            "METHOD_MISSED,METHOD_COVERED\n" + "g,p,C" + f",{10 - covered},{covered}" * 5 + "\n"
        )
    return folder


def dump_path(folder, second, suffix):
    (folder / "code-coverage").mkdir(exist_ok=True)
    time = datetime.fromtimestamp(T0 + second, UTC)
    return folder / "code-coverage" / f"jacoco_{time:%Y-%m-%dT%H.%M.%S}.{suffix}"


def write_log(path, requests):
    """Adds to the log if it exists."""
    rows = [
        (
            *r.line.split(" ", 1),
            *(r.request_headers, r.request_body, T0 + r.at),
            *(r.status, r.headers, r.body, T0 + r.at + 0.25),
        )
        for r in requests
    ]
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            "create table if not exists interactions (id integer primary key, request_method text,"
            " request_path text, request_headers text, request_content text,"
            " request_timestamp real, response_status_code integer, response_headers text,"
            " response_content text, response_timestamp real)"
        )
        db.executemany("insert into interactions values (null, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def restmeter(*args, **kwargs):
    return CliRunner().invoke(cli, list(map(str, args)), catch_exceptions=False, **kwargs)


def rows(*args):
    """The rows that a command prints, when it succeeds."""
    result = restmeter(*args, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def snapshot(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and hashlib.sha1(path.read_bytes()).digest())
        for path in folder.rglob("*")
    }
