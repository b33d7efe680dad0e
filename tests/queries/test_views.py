"""The SQL interface: in the stock client, in old studies, and as the docs give it."""

import gzip
import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from builders import WORKED, WORKED_COVERAGE, Request, dump_path, restmeter, rows, write_run
from coverage_reports import jacoco
from places import ROOT

from restmeter import Study, queries
from restmeter.output import FORMATS


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    root = tmp_path_factory.mktemp("views")
    dump_path(write_run(root, WORKED, WORKED_COVERAGE), 4, "xml").write_text(jacoco({2: 1}))
    other = [*WORKED[:2], Request(3, "GET /admin", 200), Request(4, "POST /pets", 400, "no name")]
    write_run(root, other, {1: 3}, name="pets/other/1")
    Study.ingest(root / "results", db=root / "study.duckdb").close()
    return root / "study.duckdb"


def stock_client(db, sql):
    command = [Path(sys.executable).with_name("duckdb"), "-readonly", "-json", db, sql]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_every_view_works_and_is_commented_in_the_stock_client(db):
    stock_client(db, "".join(f"from {view.name};" for view in queries.public_views()))
    columns = json.loads(
        stock_client(db, "from duckdb_columns() where schema_name = 'main' and not internal")
    )
    assert {f"main.{c['table_name']}" for c in columns} == {v.name for v in queries.public_views()}
    assert all(column["comment"] for column in columns)
    cut = "set variable max_requests = 4; select max(requests) as n from run_metrics"
    assert json.loads(stock_client(db, cut)) == [{"n": 4}]


@pytest.mark.parametrize("view", queries.public_views(), ids=lambda view: view.name)
def test_documented_columns_are_the_selected_ones(db, view):
    """DuckDB binds a view's column list by position, so a slip would swap two numbers."""
    with Study(db) as study:
        assert study.sql(view.sql.partition("\n) as\n")[2]).columns == list(view.columns)


def test_no_stored_sql_calls_if():
    """It would be stored as a function, which DuckDB 1.4 does not have. Write `case`."""
    stored = {"macros": queries.read("macros")} | {v.name: v.sql for v in queries.views().values()}
    assert [name for name, sql in stored.items() if re.search(r"\bif\(", sql)] == []


def test_a_query_on_loose_logs_may_set_variables_and_list_the_views(db):
    with Study(db.parent / "results") as study:
        assert study.metrics()["requests"].max() == 5
        assert study.sql("set variable max_requests = 3; from run_metrics")["requests"].max() == 3
        assert "time_curves" in study.sql("show tables")["name"]


def test_the_cookbook(db):
    recipes = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/cookbook.md").read_text(), re.DOTALL)
    assert len(recipes) > 5
    with Study(db) as study:
        assert [recipe for recipe in recipes if study.sql(recipe).is_empty()] == []


def test_the_reference_pages_are_current():
    for name, text in runpy.run_path(ROOT / "docs/generate.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text() == text, "run: make docs"


@pytest.mark.parametrize("output_format", FORMATS)
def test_every_command_in_every_format(db, tmp_path, output_format):
    for command in (["metrics"], ["operations"], ["faults"], ["curves"], ["sql"]):
        query = ["from interactions"] if command == ["sql"] else []
        path = tmp_path / command[0]
        assert restmeter(*command, db, *query, "--format", output_format, "-o", path).exit_code == 0
        assert path.stat().st_size > 100


def test_views_from_another_version_are_not_trusted(db, tmp_path):
    old = tmp_path / "old.duckdb"
    old.write_bytes(db.read_bytes())
    with duckdb.connect(old) as connection:
        connection.execute("update _store.meta set views_digest = 'old'")
        connection.execute("create or replace view run_metrics as select 1 as wrong")
    assert rows("metrics", old) == rows("metrics", db)
    Study.ingest(db=old).close()
    assert "operations_auc" in stock_client(old, "from run_metrics")


def test_a_study_of_format_1_opens(tmp_path):
    """The fixture holds the worked curve."""
    db = tmp_path / "study.duckdb"
    db.write_bytes(gzip.decompress((ROOT / "tests/fixtures/study-v1.duckdb.gz").read_bytes()))
    (row,) = rows("metrics", db, "--budget", "10s")
    assert (row["requests"], row["operations_auc"], row["line_coverage"]) == (5, 14, 0.6)
    query = "select request_text from interactions where seq = 5"
    assert rows("sql", db, query) == [{"request_text": '{"name": "Rex"}'}]
