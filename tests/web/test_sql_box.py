import io
import socket

import pyarrow.parquet as pq
import pytest
from builders import write_run
from pages import cells, serving, text_of

from restmeter.web.sql_box import Limits


def error_of(site, query):
    page = site.page("/sql", q=query)
    assert cells(page, "Result") == []
    return page.xpath("string(//*[@role='alert'])")


def test_a_query_its_downloads_and_the_views(site):
    query = "select tool, requests, 1 / 3, null from runs where api = 'pets' order by 1; -- two"
    page = site.page("/sql", q=query)
    assert cells(page, "Result")[0] == ["deep", "6", "0.3333333333333333", "NULL"]
    assert "Seconds until the response's headers came." in text_of(page)
    assert site.get("/sql/rows", q=query, format="json").json()[1]["tool"] == "noisy"
    many = "from range(1500)"
    assert "These are the first 1,000 rows." in text_of(site.page("/sql", q=many))
    assert (
        len(pq.read_table(io.BytesIO(site.get("/sql/rows", q=many, format="parquet").content)))
        == 1500
    )
    assert 'column "nope" not found' in error_of(site, "select nope from runs")


@pytest.mark.parametrize(
    "query",
    [
        "delete from _store.runs",
        "create temp table t as select 1",
        "copy (select 1) to '{folder}/out.csv'",
        "select 1; copy (select 1) to '{folder}/out.csv'",
        "explain analyze copy (select 1) to '{folder}/out.csv'",
        "export database '{folder}/out'",
        "attach '{folder}/out.duckdb'",
        "install httpfs",
        "set enable_external_access = true",
        "pragma memory_limit = '100GB'",
        "from query('set lock_configuration = false')",
        "from read_text('{folder}/secret.csv')",
        "from '{folder}/secret.csv'",
        "from glob('{folder}/*')",
        "from read_csv('http://127.0.0.1:{port}/a.csv')",
        "from enable_logging(storage = 'file', storage_path = '{folder}/out')",
    ],
)
def test_it_only_reads_the_study(site, tmp_path, query):
    (tmp_path / "secret.csv").write_text("hidden\n1\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert error_of(site, query.format(folder=tmp_path, port=listener.getsockname()[1]))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert [path.name for path in tmp_path.iterdir()] == ["secret.csv"]


def test_it_is_stopped_at_its_limits_and_follows_the_options(tmp_path):
    run, options = write_run(tmp_path), {"max_requests": 2}
    with serving(run, options=options, limits=Limits(seconds=1)) as site:
        assert "stopped after 1 seconds" in error_of(
            site, "select sum(hash(range)) from range(1e15::bigint)"
        )
    with serving(
        run, options=options, limits=Limits(memory_bytes=400 << 20, result_bytes=1 << 20)
    ) as site:
        for greedy in (
            "select list(range) from range(1e9::bigint)",
            "select repeat('x', 2e9::int)",
        ):
            assert "stopped at 400 MB of memory" in error_of(site, greedy)
        assert "larger than 1 MB" in error_of(site, "select repeat('x', 2e6::int)")
        assert cells(site.page("/sql", q="select count(*) from interactions"), "Result") == [["2"]]
