"""Errors are joined to the right requests, or the join says that it is unsure."""

import random

import pytest
from builders import Request, rows
from java_logs import BARE, entry, java, lines_by_seq, write_with_log

from restmeter.ingest.server_logs import candidates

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
