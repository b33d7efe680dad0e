"""The forms that RESTgym results and settings come in."""

import gzip
import shutil
import sqlite3
from contextlib import closing

import pytest
from builders import WORKED, Request, dump_path, restmeter, rows, snapshot, write_log, write_run
from pytest import param  # noqa: PT013

from restmeter.config.settings import Settings

ALIKE = [Request(0, "GET /pets", 500, "a b c d"), Request(1, "GET /pets", 500, "a b c e")]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "source", [".", "results/pets", "results/pets/fuzzer/1", "results/pets/fuzzer/1/results.db"]
)
def test_any_level_of_a_tree_gives_the_same_run(tmp_path, source):
    write_run(tmp_path, WORKED, {1: 5})
    for stray in (".DS_Store", "README.md", "pets/aggregated.csv"):
        (tmp_path / "results" / stray).write_text("x")
    (row,) = rows("metrics", source)
    assert [row[c] for c in ("api", "tool", "run", "operations_covered", "line_coverage")] == [
        *("pets", "fuzzer", "1", 3, 0.5)
    ]


def test_a_loose_compressed_log(tmp_path):
    folder = write_run(tmp_path, WORKED, {1: 5})
    (tmp_path / "log").write_bytes(gzip.compress((folder / "results.db").read_bytes()))
    spec, coverage = "apis/pets/specifications/pets-openapi.json", folder / "code-coverage"
    (row,) = rows("metrics", "log", "--spec", spec, "--coverage", coverage)
    assert [row[c] for c in ("api", "tool", "run", "line_coverage")] == [
        *("Pets", "unknown", "log", 0.5)
    ]


def test_a_hot_journal_is_rolled_back_on_a_copy(tmp_path):
    folder = write_run(tmp_path / "live")
    with closing(sqlite3.connect(folder / "results.db")) as db:
        db.execute("pragma cache_size = 1")  # so that the transaction spills into the file
        db.execute("update interactions set response_content = zeroblob(99999), request_path = ''")
        shutil.copytree(tmp_path / "live", tmp_path / "killed")
    assert any(next((tmp_path / "killed").rglob("*-journal")).read_bytes()[:8])
    before = snapshot(tmp_path / "killed")
    assert rows("metrics", "killed")[0]["operations_covered"] == 3
    assert snapshot(tmp_path / "killed") == before


def test_a_killed_proxy_leaves_its_committed_rows_on_a_read_only_disk(tmp_path):
    folder = write_run(tmp_path / "live")
    with closing(sqlite3.connect(folder / "results.db")) as db:
        db.execute("insert into interactions (request_path) values ('/uncommitted')")
        shutil.copytree(folder, tmp_path / "killed")
    assert not any((tmp_path / "killed/results.db-journal").read_bytes()[:8])
    for path in (*(tmp_path / "killed").iterdir(), tmp_path / "killed"):
        path.chmod(0o555)
    before = snapshot(tmp_path / "killed")
    assert rows("metrics", "killed")[0]["requests"] == len(WORKED)
    assert snapshot(tmp_path / "killed") == before


def test_no_branches_and_no_coverage(tmp_path):
    write_run(tmp_path, name="pets/fuzzer/2")
    (report,) = (write_run(tmp_path, WORKED, {1: 5}) / "code-coverage").iterdir()
    report.write_text(report.read_text().replace("C,5,5,5,5", "C,5,5,0,0"))
    found = [(r["branch_coverage"], r["line_coverage"]) for r in rows("metrics", "results")]
    assert found == [(None, 0.5), (None, None)]


def test_xml_past_the_depth_limit_is_skipped_with_a_warning(tmp_path):
    folder = write_run(tmp_path, WORKED, {1: 5})
    deep = "<report name='a'>" + "<group>" * 300 + "</group>" * 300 + "</report>"
    dump_path(folder, 2, "xml").write_text(deep)
    result = restmeter("metrics", "results")
    assert result.exit_code == 0
    assert "depth" in result.stderr


def test_bytes_are_kept_and_text_is_safe(tmp_path):
    latin = "Content-Type: text/plain; charset=ISO-8859-1\r\n"
    write_run(
        tmp_path, [Request(0, "GET /", 200, b"a\0\xff"), Request(1, "GET /", 200, b"\xe9", latin)]
    )
    query = "select hex(response_body) as b, response_text as t from interactions order by seq"
    assert rows("sql", "results", query) == [
        {"b": "6100FF", "t": r"a\x00\xFF"},
        {"b": "E9", "t": "é"},
    ]


@pytest.mark.parametrize(
    ("files", "budget_s"),
    [({"started.txt": ""}, 3600), ({"time-budget.txt": "Time budget: 2 minutes.\r\n"}, 120)],
)
def test_the_recorded_budget_of_a_run_without_a_log(tmp_path, files, budget_s):
    folder = write_run(tmp_path)
    (folder / "results.db").unlink()
    for name, text in files.items():
        (folder / name).write_text(text)
    (row,) = rows("metrics", "results")
    assert (row["requests"], row["budget_s"]) == (0, budget_s)


def test_one_unreadable_run_does_not_stop_the_others(tmp_path):
    write_run(tmp_path, name="pets/good/1")
    log = write_run(tmp_path, WORKED * 500, name="pets/cut/1") / "results.db"
    log.write_bytes(b"no database")
    result = restmeter("metrics", "results", "--format", "csv")
    assert result.exit_code == 2
    assert f"Error: {log} is not a readable RESTgym log" in result.stderr
    assert [line.split(",")[1] for line in result.stdout.splitlines()] == ["tool", "good"]


def test_fault_rules_in_order_of_precedence(tmp_path):
    write_run(tmp_path, ALIKE, name="person-controller/fuzzer/1")

    def threshold(*args):
        return rows("sql", "results", "from runs", *args)[0]["similarity_threshold"]

    assert threshold() == 0.9
    (tmp_path / "apis/person-controller/restgym-api-manifest.yaml").write_text(
        "server_errors: {similarity_threshold: 0.5}"
    )
    assert threshold() == 0.5
    (tmp_path / "restmeter.toml").write_text("[api.person-controller]\nsimilarity_threshold = 0.4")
    assert threshold() == 0.4
    assert threshold("--similarity-threshold", "0.3") == 0.3


def test_settings_reach_a_loose_log_or_say_that_they_do_not(tmp_path):
    write_run(tmp_path)
    write_log(tmp_path / "log.db", ALIKE)
    (tmp_path / "restmeter.toml").write_text("[api.ptes]\nsimilarity_threshold = 0.5")
    assert [(r["api"], r["unique_faults"]) for r in rows("metrics", "log.db")] == [("ptes", 1)]
    assert "has no [api.pets]" in restmeter("metrics", "results").stderr


@pytest.mark.parametrize("text", ["# a\rbudget = '1m'\r", "\ufeff```toml\nbudget = '1m'\n```\n"])
def test_settings_saved_another_way(tmp_path, text):
    (tmp_path / "restmeter.toml").write_bytes(text.encode())
    assert Settings({}).budget_s == 60


def test_a_missing_base_path_is_named(tmp_path):
    write_run(tmp_path, [r._replace(line=r.line.replace(" /", " /v2/")) for r in WORKED])
    assert "Try: --base-path /v2" in restmeter("metrics", "results").stderr
    assert len(rows("operations", "results", "--unmatched")) == 4
    assert rows("metrics", "results", "--base-path", "/v2")[0]["operations_covered"] == 3


@pytest.mark.parametrize(
    ("args", "settings", "message"),
    [
        param("metrics nowhere", "", "nowhere does not exist"),
        param("metrics apis", "", "apis holds no runs"),
        param("metrics restmeter.toml", "# x", "restmeter.toml is not a log"),
        param("metrics results --budget 60", "", "with a unit"),
        param("metrics results --budget 1m --max-requests 5", "", "one axis"),
        param("metrics results --max-requests 0", "", "above 0"),
        param("metrics results --tool fuzer", "", "selects no run of the tool 'fuzer'"),
        param("metrics results --spec gone.yaml", "", "gone.yaml, which does not exist"),
        param("metrics results other.db --name a/b/c", "", "the sources hold 2"),
        param("metrics other.db -o other.db", "", "is a source"),
        param("metrics results", "budgte = '1m'", "Did you mean budget?"),
        param("metrics results", "budget = 60", "restmeter.toml: budget is 60"),
        param("metrics results", "[api.pets\n", "line 1"),
        param("metrics results", "budget =\xa0'1m'", "no-break space"),
        param("sql results select*from(run)", "", "the query failed"),
        param("ingest apis --db new.duckdb", "", "holds no runs"),
    ],
)
def test_bad_input_is_explained(tmp_path, args, settings, message):
    write_run(tmp_path)
    write_log(tmp_path / "other.db", WORKED)
    (tmp_path / "restmeter.toml").write_text(settings)
    result = restmeter(*args.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not (tmp_path / "new.duckdb").exists()
