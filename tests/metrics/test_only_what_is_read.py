"""A session computes what a question reads, and never answers from what it left out."""

from contextlib import closing

import duckdb
import pytest
from builders import write_run

from restmeter import Study, queries
from restmeter.ingest.facts import Details, Keep
from restmeter.metrics.session import Session


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    write_run(root)
    return root / "results"


def test_a_question_gets_only_its_own_views_and_items(results):
    made = "select list(table_name) from information_schema.tables"
    items = "select count(*) from _store.spec_items"
    with closing(Session.for_sources([results], {})) as session:
        database = session.database(Keep.ALL)
        assert session.select("from main.run_metrics")["requests"].to_pylist() != [0]
        assert "spec_coverage" not in database.value(made)
        assert database.value(items) == 0
        assert session.select("from main.spec_coverage")
        assert database.value(items) > 0


@pytest.mark.parametrize("sql", ["from main.conformance", queries.read("select/conformance_gaps")])
def test_runs_that_were_not_judged_do_not_pass_for_conforming(results, sql):
    with closing(Session.for_sources([results], {})) as session:
        with pytest.raises(duckdb.CatalogException):
            session.database(Keep.ALL).table(sql)
        assert session.database(Keep.ALL, Details.CONFORMANCE).table(sql).column_names


def test_comments_are_there_for_a_later_query_that_shows_them(results):
    with Study(results) as study:
        assert len(study.sql("from runs")) == 1
        found = study.sql("select comment from duckdb_views() where view_name = 'runs'")
    assert found["comment"].to_list() == [queries.views()["main.runs"].description]


def test_stored_views_have_the_types_that_binding_them_anew_gives(results, tmp_path):
    Study.ingest(results, db=tmp_path / "study.duckdb").close()
    with duckdb.connect(tmp_path / "study.duckdb", read_only=True) as study:
        for view in queries.public_views():
            stored = study.sql(
                "select list(data_type order by column_index) from duckdb_columns() "
                f"where schema_name || '.' || table_name = '{view.name}'"
            ).fetchall()[0][0]
            assert stored == list(map(str, study.sql(view.select).types)), view.name
