"""`--per-request` with the real proxy, and the questions that it answers."""

import json
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from builders import restmeter, rows
from measured_runs import assert_exact_to_the_request, edit, line_of, lines_by_request, recorded
from proxy_harness import read_until, wait_for
from python_shop import write_shop
from tiny_jvm import free_port

from restmeter import Study

TILL = "shop/till.py"
CROWD = ["GET /buy/1", "GET /share/2", "GET /look"] * 8


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Request 1 is refused, 2 fails, 3 starts a thread, 4 never ends, and then a crowd comes."""
    folder = tmp_path_factory.mktemp("shop")
    command = write_shop(folder, port := free_port())
    with recorded(folder, port, ["--code", "shop", "--per-request"], command) as api:
        api.call("GET /unused", headers={"X-Restmeter-Probe": "1"})
        api.call("GET /buy/11", headers={"Authorization": "Bearer hush"})
        api.call("GET /share/3")
        api.call("GET /later")
        wait_for((folder / "tidied").exists)
        with socket.create_connection(("127.0.0.1", api.port)) as stream:
            stream.sendall(b"GET /stream HTTP/1.1\r\nHost: api\r\n\r\n")
            read_until(stream, b"\r\n\r\n")
            with ThreadPoolExecutor(6) as pool:
                assert {status for status, _ in pool.map(api.call, CROWD)} == {200}
    assert "gave way to the next: 1." in api.said
    return folder


def line(shop, text):
    return line_of(shop / TILL, text)


def test_each_request_has_its_own_lines_even_in_a_crowd(shop):
    ran = {seq: {n for _, n in lines} for seq, lines in lines_by_request(shop / "run").items()}
    expected = {
        "/buy/11": ["count > LIMIT", "refused"],
        "/buy/1": ["count > LIMIT", "return str("],
        "/share/3": ["total = 12", "people == 3", "the bug", "total // people"],
        "/share/2": ["total = 12", "people == 3", "total // people"],
        "/look": ["while True", "full"],
    }
    requests = rows("sql", shop / "run", "select seq, path from interactions")
    assert len(requests) == 4 + len(CROWD)
    for seq, path in map(dict.values, requests):
        assert ran.get(seq, set()) == {line(shop, text) for text in expected.get(path, ())}
    assert {line(shop, "LIMIT = "), line(shop, "os.sep")} <= ran[0]
    assert ran[None] == {line(shop, "tidied")}
    assert_exact_to_the_request(shop / "run")


def test_a_client_that_leaves_the_queue_holds_nobody_up(tmp_path):
    command = write_shop(tmp_path, port := free_port())
    with (
        recorded(tmp_path, port, ["--code", "shop", "--per-request"], command) as api,
        socket.create_connection(("127.0.0.1", api.port)) as stream,
    ):
        stream.sendall(b"GET /stream HTTP/1.1\r\nHost: api\r\n\r\n")
        read_until(stream, b"\r\n\r\n")
        with socket.create_connection(("127.0.0.1", api.port)) as impatient:
            impatient.sendall(b"GET /pid HTTP/1.1\r\nHost: api\r\n\r\n")
        assert api.call("GET /look")[0] == 200
    assert "gave way to the next: 1." in api.said
    assert len(rows("sql", api.out, "from interactions")) == 3
    assert_exact_to_the_request(api.out)


def test_the_trace_of_being_stopped_is_not_that_of_a_fault(tmp_path):
    command = write_shop(tmp_path, port := free_port())
    edit(tmp_path / "server.py", "lambda *_: sys.exit(0)", "signal.default_int_handler")
    with recorded(tmp_path, port, ["--code", "shop", "--per-request"], command) as api:
        assert [api.call(line)[0] for line in ("GET /share/3", "GET /share/2")] == [500, 200]
    assert "KeyboardInterrupt" in (api.out / "logs/api.log").read_text()
    assert rows("code-coverage", api.out, "--suspects")[0]["score"] == 1


def test_a_set_of_lines_is_stored_once(shop):
    entries = map(json.loads, (shop / "run/code-coverage/requests.jsonl").read_text().splitlines())
    assert sum("new_set" in entry for entry in entries) <= 9
    assert rows("sql", shop / "run", "select count(*) as n from _store.line_sets") == [{"n": 8}]


def test_branches_are_exact_to_the_request_too(shop):
    query = "select line, first_covered_seq as seq from covered_branches where seq in (1, 2)"
    found = {(row["line"], row["seq"]) for row in rows("sql", shop / "run", query)}
    assert found == {(line(shop, "count > LIMIT"), 1), (line(shop, "people == 3"), 2)}
    (cut,) = rows("metrics", shop / "run", "--max-requests", 1)
    assert cut["line_coverage"] == 10 / 22


def test_a_line_names_its_very_request_with_a_reproducer(shop):
    place = f"till.py:{line(shop, 'count > LIMIT')}"
    (found,) = rows("code-coverage", shop / "run", "--line", place)
    assert (found["seq"], found["path"], found["requests"]) == (1, "/buy/11", 9)
    shown = restmeter("code-coverage", shop / "run", "--line", place).stdout
    assert found["curl"] in shown
    assert "/buy/11" in found["curl"]
    assert "hush" not in shown
    result = restmeter("code-coverage", shop / "run", "--line", f"till.py:{line(shop, 'tidied')}")
    assert "while no request was under way: after request 3." in result.stderr
    assert "==" not in restmeter("code-coverage", shop / "run").stdout


@pytest.mark.parametrize("has_specification", [True, False])
def test_the_code_behind_an_operation(shop, has_specification):
    spec = ["--spec", shop / "openapi.json"] * has_specification
    found = rows("code-coverage", shop / "run", *spec, "--operation", "get /share/{people}")
    assert [(row["first_line"], row["last_line"], row["requests"]) for row in found] == [
        (line(shop, "total = 12"), line(shop, "people == 3"), 9),
        (line(shop, "the bug"), line(shop, "the bug"), 1),
        (line(shop, "// people"), line(shop, "// people"), 9),
    ]
    assert all(row["exclusive"] for row in found)


def test_a_fault_without_a_trace_has_its_line_ranked_first(shop):
    found = rows("code-coverage", shop / "run", "--suspects")
    assert (found[0]["first_line"], found[0]["rank"]) == (line(shop, "the bug"), 1)
    assert [row["score"] for row in found] == [1, 1 / 3, 1 / 3]  # 1 / sqrt(1 x (1 + 8))


def test_the_lines_outlive_a_study_a_copy_and_a_filter(shop, tmp_path):
    expected = lines_by_request(shop / "run")
    Study.ingest(shop / "run", db=tmp_path / "study.duckdb").close()
    Study.ingest(tmp_path / "study.duckdb", db=tmp_path / "copy.duckdb").close()
    Study(shop / "run").anonymize(tmp_path / "anonymous")
    for name in ("study.duckdb", "copy.duckdb", "anonymous/results"):
        assert lines_by_request(tmp_path / name) == expected
    assert rows("sql", shop / "run", "from request_lines", "--code-exclude", "till.py") == []


def test_damage_costs_only_its_own_line_and_a_newer_format_is_refused(shop, tmp_path):
    log = shutil.copytree(shop / "run", tmp_path / "run") / "code-coverage/requests.jsonl"
    lines = log.read_text().splitlines(keepends=True)
    last = max(at for at, text in enumerate(lines) if '"request"' in text)
    log.write_text("".join([*lines[:last], "{garbage\n", *lines[last + 1 :], '{"taken_']))
    assert len(lines_by_request(tmp_path / "run")) == len(lines_by_request(shop / "run")) - 1
    assert "Lines skipped: 1." in restmeter("metrics", tmp_path / "run").stderr
    log.write_text('{"format_version": 2}\n')
    assert "Upgrade restmeter" in restmeter("metrics", tmp_path / "run").stderr


@pytest.mark.parametrize("question", [["--suspects"], ["--operation", "GET /look"]])
def test_a_sampled_run_says_what_it_lacks(shop, tmp_path, question):
    shutil.copytree(shop / "run", tmp_path / "run", ignore=shutil.ignore_patterns("requests.*"))
    result = restmeter("code-coverage", tmp_path / "run", *question)
    assert (result.exit_code, "--per-request" in result.stderr) == (2, True)
