import json
from pathlib import Path

import duckdb
import pytest
from builders import PETS, WORKED, restmeter, rows, write_run
from traffic_logs import archive, entry, har

from restmeter import Study
from restmeter.errors import RestmeterError
from restmeter.ingest.discovery import find_runs

BROWSED = archive(entry("https://API/pets"), entry("http://api:81/pets"), entry("http://cdn/a"))


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.mark.parametrize("source", [".", "results/pets/fuzzer/1/traffic.har"])
def test_a_log_in_a_tree_takes_its_names_and_coverage(tmp_path, source):
    folder = write_run(tmp_path, WORKED, {1: 5})
    (folder / "results.db").unlink()
    write({folder / "traffic.har": har(), folder / "spec.json": json.dumps(PETS), "a.txt": ""})
    (row,) = rows("metrics", source)
    columns = ("api", "tool", "run", "operations_covered", "line_coverage")
    assert [row[c] for c in columns] == ["pets", "fuzzer", "1", 3, 0.5]


def test_the_names_of_logs_in_folders():
    logs = ["results/a/t/1.har", "results/a/u/1/x.har", "results/a/u/1/y.har", "1/l.har", "2/l.har"]
    write(dict.fromkeys([*logs, "loose"], har()))
    raw = {"request": "GET /pets HTTP/1.1\n\n", "response": "HTTP/1.1 200 OK\n\n"}
    for folder in ("results/a/v/1", "results/a/v/2/dumps"):
        write({f"{folder}/1-{side}.txt": text for side, text in raw.items()})
    found = rows("metrics", ".")
    assert ["/".join(list(row.values())[:3]) for row in found] == [
        *("a/t/1.har", "a/u/1-x.har", "a/u/1-y.har", "a/v/1", "a/v/2"),
        *("unknown/unknown/1", "unknown/unknown/2", "unknown/unknown/loose"),
    ]
    assert (found[3]["responses_2xx"], found[3]["faults_auc"]) == (1, None)


def test_a_tools_own_report_is_no_second_run(tmp_path):
    write({write_run(tmp_path) / "report.har": har()})
    assert [run.log_format for run in find_runs(tmp_path)] == ["restgym"]


def test_an_empty_har_is_no_stray_file():
    write({"a.har": har(), "b.har": ""})
    result = restmeter("metrics", ".", "--format", "csv")
    assert (result.exit_code, len(result.stdout.splitlines())) == (2, 2)
    assert "b.har is empty" in result.stderr


@pytest.mark.parametrize(
    ("hosts", "count", "codes"),
    [
        ((), 3, ["several-hosts"]),
        (("api",), 2, []),
        (("api:81",), 1, []),
        (("https://api/pets",), 1, []),
        (("api", "CDN"), 3, []),
        (("api", "cnd"), 2, ["unused-host"]),
    ],
)
def test_hosts(read, hosts, count, codes):
    found, notes = read(BROWSED, hosts)
    assert (len(found), [note.code for note in notes]) == (count, codes)


def test_a_host_that_matches_nothing(read):
    with pytest.raises(RestmeterError, match=r"host ap\. Its hosts are 'api' \(1\), 'api:81'"):
        read(BROWSED, ("ap",))


def test_the_host_as_a_setting_an_option_and_a_keyword():
    write({"a.har": BROWSED, "restmeter.toml": "host = 'cdn'"})
    assert rows("metrics", "a.har")[0]["requests"] == 1
    assert rows("metrics", "a.har", "--host", "api")[0]["requests"] == 2
    Path("restmeter.toml").unlink()
    for host, count in (("api:81", 1), ("api", 2), (None, 2), ("cdn", 1)):
        with Study.ingest("a.har", db="s.duckdb", host=host) as study:
            assert study.metrics()["requests"].to_list() == [count]
    assert "--host changes nothing" in restmeter("metrics", "s.duckdb", "--host", "a").stderr


@pytest.mark.parametrize("fingerprint", ["fingerprint", "'of-an-earlier-version'"])
def test_a_touched_log_is_read_again_for_fewer_hosts(fingerprint):
    write({"a.har": BROWSED})
    Study.ingest("a.har", db="s.duckdb").close()
    with duckdb.connect("s.duckdb") as database:
        database.execute(f"update _store.runs set fingerprint = {fingerprint}")
    Path("a.har").chmod(0o600)
    with Study.ingest("a.har", db="s.duckdb", host="cdn") as study:
        assert study.metrics()["requests"].to_list() == [1]
