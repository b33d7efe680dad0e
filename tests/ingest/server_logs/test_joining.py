"""Errors are joined to the right requests, or the join says that it is unsure."""

import random
import sqlite3
from contextlib import closing

import pytest
from builders import Request, rows
from java_logs import BARE, ERRORS, LINES, LOG, REQUESTS, entry, java, lines_by_seq, write_with_log

from restmeter.ingest.server_logs import candidates
from restmeter.ingest.server_logs.levels import Level, read_level

TOGETHER = [Request(n / 1000, f"GET /pets/{n + 11}", 500, BARE) for n in range(2)]


def joins(run):
    return [
        tuple(row.values()) for row in rows("sql", run, "select seq, joined_by from logged_errors")
    ]


@pytest.mark.parametrize(
    ("said", "message", "way"),
    [
        ("failed at GET /pets/{}", "no", "request"),
        ("Internal Server Error: /pets/{}", "no", "request"),
        ("failed url=http://api/pets/{}", "no", "request"),
        ("[req-0{}] failed", "no", "id"),
        ("failed trace_id=000000000000000000000000000000{}", "no", "id"),
    ],
)
def test_what_an_entry_names_beats_its_order(tmp_path, said, message, way):
    requests = [
        r._replace(
            headers=f"X-Request-Id: req-0{n}\r\n",
            request_headers=f"traceparent: 00-{n:032}-00000000000000{n}-01\r\n",
        )
        for n, r in enumerate(TOGETHER, 11)
    ]
    log = "".join(entry(0.2, java(n, message=message), said.format(n)) for n in (12, 11))
    run = write_with_log(tmp_path, requests, log)
    assert (lines_by_seq(run), joins(run)) == ({1: 11, 2: 12}, [(2, way), (1, way)])


def test_a_route_in_an_entry_is_no_path(tmp_path):
    requests = [Request(n, f"GET /pets/{n}", 500, BARE) for n in range(3)]
    log = "".join(f"ERROR in GET /pets/{{id}}\n{java(5)}" for n in range(3))
    assert lines_by_seq(write_with_log(tmp_path, requests, log)) == {1: 5, 2: 5, 3: 5}


def test_two_errors_at_once_are_unsure_and_both_count(tmp_path):
    run = write_with_log(tmp_path, TOGETHER, entry(0.2, java(1)) + entry(0.2, java(2)))
    assert [way for _, way in joins(run)] == ["unsure"] * 2
    assert lines_by_seq(run) == {1: "status", 2: "status"}
    (row,) = rows("metrics", run)
    assert (row["fault_causes"], row["estimated_causes"]) == (2, 2)
    assert "unsure-joins" in [finding["check"] for finding in rows("check", run)]


def test_two_errors_of_one_cause_at_once_are_sure(tmp_path):
    run = write_with_log(tmp_path, TOGETHER, entry(0.2, java(1)) * 2)
    assert lines_by_seq(run) == {1: 1, 2: 1}


def test_an_error_that_a_handler_and_the_server_both_log_is_one_fault(tmp_path):
    requests = [Request(n, f"GET /pets/{n}", 500, BARE) for n in range(3)]
    log = "".join(entry(n + late, java(n + 1)) for n in range(3) for late in (0.2, 0.24))
    run = write_with_log(tmp_path, requests, log)
    assert lines_by_seq(run) == {1: 1, 2: 2, 3: 3}
    assert rows("faults", run, "--by", "logged") == []


def test_an_error_for_a_dropped_request_is_no_other_requests(tmp_path):
    requests = [Request(0, "GET /pets", None), Request(1, "GET /pets/1", 500, BARE)]
    run = write_with_log(tmp_path, requests, entry(0.1, java(1)) + entry(1.2, java(2)))
    assert lines_by_seq(run) == {2: 2}
    assert [row["first_seq"] for row in rows("faults", run, "--by", "logged")] == [1]


def busy_run(root, *, gap_s, jitter_s, clock, count=400, drift_s=0):
    """Three bugs, two on one operation, a handled error and a silent 503."""
    chance, requests, entries, truth = random.Random(7), [], [], {}
    for n in range(count):
        at = n * gap_s + chance.uniform(0, gap_s / 2) + 0.3 * (n // 50)
        line, status, bug = chance.choice(
            [
                (f"GET /pets/{n}?age=0", 500, 10),
                (f"GET /pets/{n}?age=old", 500, 20),
                ("POST /pets", 500, 30),
                ("GET /pets", 200, 99),
                ("GET /pets", 200, None),
                (f"DELETE /pets/{n}", 503, None),
            ]
        )
        requests.append(Request(at, line, status, BARE))
        entries += [(at + 0.245 - chance.uniform(0, jitter_s), bug)] if bug else []
        truth |= {n + 1: bug or "status"} if status >= 500 else {}
    log = "".join(
        entry(at + drift_s, java(bug)) if clock else java(bug) for at, bug in sorted(entries)
    )
    return write_with_log(root, requests, log), truth


@pytest.mark.parametrize(
    "traffic",
    [
        pytest.param({"gap_s": 0.6, "jitter_s": 0.2, "clock": True}, id="one client"),
        pytest.param({"gap_s": 0.6, "jitter_s": 0, "clock": False}, id="one client, by order"),
        pytest.param({"gap_s": 0.03, "jitter_s": 0.06, "clock": True}, id="eight, out of turn"),
        pytest.param({"gap_s": 0.03, "jitter_s": 0.03, "clock": False}, id="eight, by order"),
        pytest.param(
            {"gap_s": 0.6, "jitter_s": 0.002, "clock": True, "drift_s": 3600 - 41.3},
            id="another machine's clock",
        ),
    ],
)
def test_a_busy_run(tmp_path, traffic):
    run, truth = busy_run(tmp_path, **traffic)
    found = lines_by_seq(run)
    wrong = [seq for seq in truth if found[seq] not in (truth[seq], "status")]
    unsure = [seq for seq in truth if found[seq] != truth[seq]]
    assert (wrong, rows("metrics", run)[0]["fault_causes"]) == ([], 4)
    assert len(unsure) < 0.05 * len(truth)


def test_a_long_run_is_joined_in_pieces_without_a_seam(tmp_path, monkeypatch):
    monkeypatch.setattr(candidates, "_PIECE_ERRORS", 100)
    run, truth = busy_run(tmp_path, gap_s=0.03, jitter_s=0.01, clock=True, count=900)
    assert lines_by_seq(run) == truth


def with_ids(name):
    return [
        r._replace(request_headers=f"X-Request-Id: {name(n)}\r\n")
        for n, r in enumerate(REQUESTS, 1)
    ]


@pytest.mark.parametrize("word", ["error", "failed", "exec-1"])
def test_a_word_that_a_fuzzer_sent_as_an_id_joins_nothing(tmp_path, word):
    requests = with_ids(lambda n: word if n == 2 else "")
    assert (
        lines_by_seq(write_with_log(tmp_path, requests, LOG.replace("ERROR", "ERROR [exec-1]")))
        == LINES
    )


def test_ids_that_recur_in_another_run_join_nothing(tmp_path):
    log = "".join(entry(100_000 + n, java(n), f"[req-{n}] failed") for n in LINES)
    run = write_with_log(tmp_path, with_ids("req-{}".format), log)
    assert set(lines_by_seq(run).values()) == {"status"}
    assert "foreign-server-log" in [finding["check"] for finding in rows("check", run)]


def test_of_one_ids_errors_the_aftermath_is_not_the_reason(tmp_path):
    aftermath = java(1).replace("shop.", "org.apache.")
    log = entry(2.1, java(10), "[req-2] failed") + entry(
        2.2, aftermath, "[req-2] error page failed"
    )
    assert lines_by_seq(write_with_log(tmp_path, with_ids("req-{}".format)[:2], log)) == {2: 10}


def test_an_error_with_the_id_of_a_success_is_no_failures(tmp_path):
    log = entry(2.24, java(10), "[req-2] failed") + entry(4.24, java(99), "[req-1] failed")
    run = write_with_log(tmp_path, with_ids("req-{}".format)[:3], log)
    assert lines_by_seq(run) == {2: 10, 3: "status"}


def test_one_request_without_a_time_leaves_the_clock_in_use(tmp_path):
    run = write_with_log(tmp_path, REQUESTS, LOG)
    with closing(sqlite3.connect(run / "results.db")) as db, db:
        db.execute("update interactions set request_timestamp = null where id = 4")
    assert lines_by_seq(run) == LINES


@pytest.mark.parametrize("said", ['"{} {}?"', "{} {}?token=***", "{} /garbled{}x"])
def test_a_logger_may_spell_some_requests_its_own_way(tmp_path, said):
    requests = [Request(n, f"GET /pets/{n}" + "?a=1" * (n % 2), 500, BARE) for n in range(12)]
    log = "".join(
        entry(r.at + 0.24, java(1 + n % 2), r.line if n % 2 else said.format(*r.line.split()))
        for n, r in enumerate(requests)
    )
    assert list(lines_by_seq(write_with_log(tmp_path, requests, log)).values()) == [1, 2] * 6


def test_an_error_logged_after_a_400_is_not_the_next_requests(tmp_path):
    requests = [Request(n * 0.252, "POST /pets", (400, 500, 200)[n % 3], BARE) for n in range(18)]
    log = "".join(entry(r.at + 0.254, java(r.status)) for r in requests if r.status > 200)
    (row,) = rows("faults", write_with_log(tmp_path, requests, log), "--by", "logged")
    assert (row["errors"], row["statuses"]) == (6, [400])


def test_by_order_alone_one_error_too_many_makes_no_sure_join(tmp_path):
    run = write_with_log(tmp_path, REQUESTS, "".join(java(line) for _, line in ERRORS))
    assert set(lines_by_seq(run).values()) == {"status"}


@pytest.mark.parametrize("gap_s", [1, 0.03], ids=["one client", "eight"])
@pytest.mark.parametrize("warned_at", [0.23, 0.249], ids=["before", "after"])
@pytest.mark.parametrize("said", ["failed", "[req-{}] failed"], ids=["time", "id"])
def test_a_warning_beside_an_error_is_not_the_cause(tmp_path, gap_s, warned_at, said):
    requests = [
        Request(n * gap_s, "GET /pets", 500, BARE, request_headers=f"X-Request-Id: req-{n}\r\n")
        for n in range(24)
    ]
    entries = [
        entry(n * gap_s + at, java(line), said.format(n), level)
        for n in range(24)
        for at, line, level in ((0.24, 10 + n % 3, "ERROR"), (warned_at, 99, "WARN"))
    ]
    run = write_with_log(tmp_path, requests, "".join(sorted(entries)))
    found = [
        (row["frame"][-3:-1], row["responses"]) for row in rows("faults", run, "--by", "cause")
    ]
    assert sorted(found) == [("10", 8), ("11", 8), ("12", 8)]
    assert [row["errors"] for row in rows("faults", run, "--by", "logged")] == [24]


def test_a_warning_alone_is_the_cause(tmp_path):
    log = "".join(
        entry(at, java(line), level="WARN" if line == 20 else "ERROR") for at, line in ERRORS
    )
    assert lines_by_seq(write_with_log(tmp_path, REQUESTS, log)) == LINES


@pytest.mark.parametrize(
    ("header", "level"),
    [
        ("12:00:01 WARN no ERROR page", Level.WARNING),
        ("msg=an ERROR\nlevel=warn", Level.WARNING),
        ('time=1 level="info"', Level.INFO),
        ("warn: Shop.Alerts[0]", Level.WARNING),
        ("12:00:01:WARN :oejs.HttpChannel:qtp-1: /pets", Level.ERROR),
        ("it failed", Level.ERROR),
    ],
)
def test_levels(header, level):
    assert read_level(header) is level


def test_an_error_logged_after_a_refusal_is_not_given_to_a_request_still_under_way(tmp_path):
    requests = [Request(n, f"GET /pets/{n}", 500, BARE) for n in range(4)]
    requests += [Request(5, "POST /pets", 400), Request(5.1, "GET /pets", 200, "[]")]
    log = "".join(entry(n + 0.253, java(1)) for n in range(4))
    log += entry(5.253, java(2).rpartition("\tat")[0])
    assert joins(write_with_log(tmp_path, requests, log))[-1] == (None, "unsure")
