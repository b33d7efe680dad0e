"""A real S3-compatible server on loopback."""

import gzip
import logging
import os
import shutil

import pytest
import traffic_logs
from builders import WORKED_COVERAGE, rows, write_run
from grpc_harness import SHOP_PROTO
from grpc_runs import call, write_calls
from logged_runs import Bug, write_logged_run
from places import FIXTURES
from provenance_runs import write_made_run, write_record, write_runner_json

from restmeter import RestmeterError, Study
from restmeter.openapi import load_specification
from restmeter.protos.descriptors import read_descriptors

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def s3(tree):
    import s3fs
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        for name, value in {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        store = s3fs.S3FileSystem(endpoint_url=endpoint)
        store.mkdir("lab")
        store.put(f"{tree}/", "lab/tree", recursive=True)
        yield store
        store.clear_instance_cache()
    server.stop()


def fetched(caplog):
    lines = [record.getMessage() for record in caplog.records if record.name == "werkzeug"]
    caplog.clear()
    return [line for line in lines if "GET /lab/tree/results/" in line]


def test_the_study_equals_the_local_one(s3, tmp_path, views_of, local_views, caplog):
    caplog.set_level(logging.INFO, "werkzeug")
    url, db = "s3://lab/tree/results", tmp_path / "s.duckdb"
    assert views_of(Study.ingest(url, db=db, jobs=2), "s3://lab/tree") == local_views
    assert len(fetched(caplog)) == 6 * 4

    Study.ingest(url, db=db).close()
    assert fetched(caplog) == []

    s3.put_file(write_run(tmp_path) / "results.db", "lab/tree/results/pets/new/1/results.db")
    with Study.ingest(url, db=db) as study:
        assert len(study.metrics()) == 7
    assert len(fetched(caplog)) == 1


def test_one_log_with_specifications_at_urls(s3, tree):
    log = "results/pets/tool0/0/results.db"
    spec = "s3://lab/tree/apis/pets/specifications/pets-openapi.json"
    for option in ([], ["--spec", spec], ["--apis", "s3://lab/tree/apis"]):
        assert rows("metrics", f"s3://lab/tree/{log}", *option) == rows("metrics", tree / log)


def test_provenance_and_skipped_pairs_are_read_and_followed(s3, tmp_path):
    folder, db = write_made_run(tmp_path, "pets/a/1"), tmp_path / "study.duckdb"
    write_record(tmp_path, ["pets", "b"])
    s3.put(f"{tmp_path}/", "lab/made", recursive=True)
    query = "select value, skipped_tools from provenance, _store.runs where fact = 'version'"
    for source in ("results", "results/pets/a/1"):
        Study.ingest(f"s3://lab/made/{source}", db=db).close()
        assert rows("sql", f"s3://lab/made/{source}", query) == rows("sql", db, query)
        assert rows("sql", db, query) == [{"value": "2.0.1", "skipped_tools": ["b"]}]
    write_runner_json(folder, {"tool/version": "3"})
    s3.put_file(folder / "runner.json", "lab/made/results/pets/a/1/runner.json")
    Study.ingest("s3://lab/made/results", db=db).close()
    assert rows("sql", db, query) == [{"value": "3", "skipped_tools": ["b"]}]


@pytest.fixture(scope="module")
def kinds(s3, tmp_path_factory):
    """A source of each kind, here and below s3://lab/kinds. Most are told by their first bytes."""
    root = tmp_path_factory.mktemp("kinds")
    run = write_run(root, coverage=WORKED_COVERAGE)
    (run / "time-budget.txt").write_text("Time budget: 1 minutes.")
    shutil.copytree(FIXTURES / "run-v1", root / "results/pets/recorded/1")
    Study.ingest(run, db=root / "study.duckdb").close()
    har = traffic_logs.har().encode()
    for name, content in {
        "logs/a.har": har,
        "logs/b.har.gz": gzip.compress(har),
        "logs/long": har + b" " * 300_000,
        "logs/c.mitm": traffic_logs.flows(),
        "logs/d.yaml": traffic_logs.cassette().encode(),
        "restats/1-request.txt": b"GET /pets HTTP/1.1\r\n\r\n",
        "restats/1-response.txt": b"HTTP/1.1 200 OK\r\n\r\n",
        "covered/traffic.har": har,
    }.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(content)
    shutil.copytree(run / "code-coverage", root / "covered/code-coverage")
    s3.put(f"{root}/", "lab/kinds", recursive=True)
    return root


@pytest.mark.parametrize(
    ("source", "requests"),
    [
        ("results", [5, 5]),
        ("results/pets/recorded/1", [5]),
        ("results/pets/recorded/1/run.json", [5]),
        ("logs", [5] * 5),
        ("logs/a.har", [5]),
        ("logs/b.har.gz", [5]),
        ("restats", [1]),
        ("covered/traffic.har", [5]),
        ("study.duckdb", [5]),
    ],
)
def test_each_kind_of_source_equals_the_local_one(kinds, source, requests):
    remote = rows("metrics", f"s3://lab/kinds/{source}")
    assert [run["requests"] for run in remote] == requests
    assert remote == rows("metrics", kinds / source)


def test_a_restored_segment_is_fetched_again(s3, kinds, tmp_path):
    key, db = "lab/kinds/results/pets/recorded/1/interactions/00000001.parquet", tmp_path / "s.db"
    whole, damaged = s3.cat_file(key), []
    for content in (bytes(len(whole)), whole):
        s3.pipe_file(key, content)
        with Study.ingest("s3://lab/kinds/results/pets/recorded", db=db) as study:
            damaged.append("damaged-log" in study.check()["check"])
    assert damaged == [True, False]


def test_causes_come_from_a_server_log_at_a_url(s3, tmp_path):
    run = write_logged_run(tmp_path / "run", [Bug(1), Bug(2), Bug(1)])
    s3.put(f"{run}/", "lab/logged", recursive=True)
    for source in ("s3://lab/logged", "s3://lab/logged/results.db"):
        (row,) = rows("metrics", source)
        assert (row["fault_causes"], row["estimated_causes"]) == (2, 0), source


def test_errors_name_the_url(s3):
    with pytest.raises(RestmeterError, match="s3://lab/nothing does not exist"):
        Study("s3://lab/nothing")
    s3.pipe("lab/bad/results.db", b"not a database")
    with pytest.raises(RestmeterError, match=r"^s3://lab/bad/results\.db is not a readable"):
        Study("s3://lab/bad").metrics()


def test_a_load_balancers_files_are_one_run(s3, tmp_path):
    name = (
        "s3://lab/AWSLogs/2026/01/{0}/1_elasticloadbalancing_eu_app.shop_202601{0}T0000Z_a.log.gz"
    )
    for day in (30, 31):
        s3.pipe(name.format(day), gzip.compress(traffic_logs.access_log().encode()))
        with Study.ingest("s3://lab/AWSLogs", db=tmp_path / "s.duckdb") as study:
            found = study.sql("select run, requests from runs").rows()
        assert found == [("1_elasticloadbalancing_eu_app.shop", 5 * (day - 29))]


@pytest.mark.parametrize("name", ["descriptors.binpb", "openapi.json"])
def test_the_specification_that_a_run_keeps_is_read_too(s3, tmp_path, name):
    run = write_calls(tmp_path / "1", [call("Shop/GetItem")])
    (run / name).write_bytes(
        load_specification(SHOP_PROTO).document.encode()
        if name == "openapi.json"
        else read_descriptors([SHOP_PROTO]).SerializeToString()
    )
    s3.put(f"{run}/", f"lab/with-{name}/1", recursive=True)
    assert len(rows("operations", f"s3://lab/with-{name}/1")) == 11
