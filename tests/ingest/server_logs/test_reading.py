"""A server's log gives the same causes however it was stored, and a bad one gets a warning."""

import gzip
import json
import lzma
import random
from datetime import datetime, timedelta, timezone

import pytest
from builders import T0, Request, restmeter, rows, write_run
from java_logs import BARE, ERRORS, LINES, LOG, REQUESTS, entry, java, lines_by_seq, write_with_log
from places import FIXTURES

from restmeter import Study
from restmeter.ingest.server_logs import reading
from restmeter.proxy_addons.api_output import TimedLog

FROM_BODIES = dict.fromkeys(LINES, "status")


def at(seconds, hours=0):
    return datetime.fromtimestamp(T0 + seconds, timezone(timedelta(hours=hours)))


def log_with(header):
    return "".join(f"{header(seconds)}\n{java(line)}" for seconds, line in ERRORS)


def with_margin(margin):
    lines = ((s, text) for s, line in ERRORS for text in f"failed\n{java(line)}".splitlines())
    return "".join(f"{margin(seconds, text)}\n" for seconds, text in lines)


def warnings_of(run):
    return [row["check"] for row in rows("check", run) if "server-log" in row["check"]]


FORMS = {
    "gzip": gzip.compress(LOG.encode()),
    "xz": lzma.compress(LOG.encode()),
    "utf-16": LOG.encode("utf-16"),
    "crlf": LOG.replace("\n", "\r\n"),
    "copied from a page": LOG.replace("\n", "  \n").replace("\t", "\xa0" * 4),
    "no last line feed": LOG.rstrip(),
    "colours": LOG.replace("ERROR", "\x1b[31mERROR\x1b[0m"),
    "stray bytes": LOG.encode().replace(b": no", b": \xff\0"),
    "truncated under its writer": "\0" * 5000 + "\n" + LOG,
    "a zone that is not named": log_with(lambda s: f"{at(s, 5.75):%Y-%m-%d %H:%M:%S,%f} ERROR"),
    "a zone that is": log_with(lambda s: f"{at(s, -8).isoformat()} ERROR"),
    "times of day": log_with(lambda s: f"{at(s, -11):%H:%M:%S.%f} [main] ERROR"),
    "whole seconds": log_with(lambda s: f"{at(s):%Y/%m/%d %H:%M:%S} panic"),
    "tomcat": log_with(lambda s: f"{at(s, 1):%d-%b-%Y %H:%M:%S.%f} SEVERE"),
    "java.util.logging": log_with(lambda s: f"{at(s, 9):%b %d, %Y %I:%M:%S %p} a.B c\nSEVERE: no"),
    "json": "".join(
        json.dumps({"level": 50, "time": round((T0 + s) * 1000), "err": {"stack": java(n)}}) + "\n"
        for s, n in ERRORS
    ),
    "docker": with_margin(lambda s, text: f"{at(s):%Y-%m-%dT%H:%M:%S.%f}Z {text}"),
    "compose": with_margin(lambda s, text: f"api-1  | {at(s):%Y-%m-%dT%H:%M:%S.%f}Z {text}"),
    "kubernetes": with_margin(lambda s, text: f"{at(s).isoformat()} stderr F {text}"),
    "journald": with_margin(lambda s, text: f"{at(s):%b %d %H:%M:%S} host java[7]: {text}"),
    "docker's own file": with_margin(
        lambda s, text: json.dumps(
            {"log": text + "\n", "stream": "stderr", "time": at(s).isoformat()}, separators=",:"
        )
    ),
    "among other runs": entry(-900, java(1)) + entry(-3, java(2)) + LOG + entry(77, java(3)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_causes(tmp_path, form):
    run = write_with_log(tmp_path, REQUESTS, FORMS[form])
    assert (lines_by_seq(run), warnings_of(run)) == (LINES, [])
    assert rows("sql", run, "select seq from logged_errors where not is_fault") == [{"seq": 4}]


@pytest.mark.parametrize("file", ["api.log.gz", "server.log", "pets-stdout.log", "pets-stderr.log"])
def test_the_logs_of_a_run_folder_are_found(tmp_path, file):
    run = write_with_log(tmp_path, REQUESTS, LOG, file=file)
    (run / "logs/fuzzer-stderr.log").write_text(entry(2.24, java(77)))
    assert lines_by_seq(run) == LINES


def test_one_error_in_two_logs_counts_once(tmp_path):
    write_with_log(tmp_path, [], LOG, file="server.log")
    run = write_with_log(tmp_path, REQUESTS, LOG)
    assert lines_by_seq(run) == LINES
    assert [row["first_seq"] for row in rows("faults", run, "--by", "logged")] == [4]


def test_the_option_gives_a_single_log_its_server_log(tmp_path, write):
    run, log = write_run(tmp_path, REQUESTS), write(LOG, "given.log")
    assert lines_by_seq(run / "results.db", "--server-log", log) == LINES
    write_run(tmp_path, REQUESTS, name="pets/fuzzer/2")
    for source, given, said in (
        (tmp_path / "results", log, "--server-log is for one log"),
        (run, tmp_path, "must be a file"),
        (run, tmp_path / "none", "does not exist"),
    ):
        result = restmeter("metrics", source, "--server-log", given)
        assert (result.exit_code, said in result.stderr) == (2, True)


def test_a_trace_file_of_format_1_opens(tmp_path):
    stored = (FIXTURES / "traces-v1.jsonl").read_bytes()
    run = write_with_log(tmp_path, REQUESTS[:3], stored, file="traces.jsonl")
    assert (lines_by_seq(run), warnings_of(run)) == ({2: 10, 3: "status"}, [])
    assert rows("metrics", run)[0]["fault_causes"] == 2


def recorded(tmp_path, arrivals):
    run = write_run(tmp_path, REQUESTS)
    log = TimedLog(run / "logs/api.log")
    for seconds, line in arrivals:
        log.write(java(line).encode(), T0 + seconds)
    log.close()
    return run


def test_the_recorders_times_place_a_log_that_has_none(tmp_path):
    assert lines_by_seq(recorded(tmp_path, ERRORS)) == LINES


def test_a_trace_does_not_take_the_time_of_an_unrelated_line_above_it(tmp_path):
    run = write_run(tmp_path, REQUESTS)
    log = TimedLog(run / "logs/api.log")
    for seconds, line in ERRORS:
        log.write(b"GET /errors 200 1.5 ms\n", T0 + seconds - 0.7)
        log.write(java(line).encode(), T0 + seconds)
    log.close()
    assert lines_by_seq(run) == LINES


def test_output_that_was_buffered_until_the_end_goes_by_order(tmp_path):
    assert lines_by_seq(recorded(tmp_path, [(8.9, line) for line in LINES.values()])) == LINES


def test_the_recorders_times_show_a_cut_between_two_traces(tmp_path):
    run = recorded(tmp_path, ERRORS)
    (run / "logs/api.log").write_text("".join(java(line) for _, line in ERRORS[:3]))
    assert lines_by_seq(run) == LINES | {5: "status", 6: "status"}
    assert warnings_of(run) == ["damaged-server-log"]


@pytest.mark.parametrize(
    ("log", "check"),
    [
        (random.Random(1).randbytes(5000), "damaged-server-log"),
        (gzip.compress(LOG.encode())[:30], "damaged-server-log"),
        ("", "empty-server-log"),
        ("ERROR it broke\n", "empty-server-log"),
        ("".join(entry(s + 400, java(n)) for s, n in ERRORS), "foreign-server-log"),
        ("".join(entry(s + 1.1, java(n)) for s, n in ERRORS), "foreign-server-log"),
        ("".join(f"ERROR at PUT /vets/{n}\n{java(n)}" for n in range(4)), "foreign-server-log"),
        (java(1) + java(2), "foreign-server-log"),
    ],
    ids=[
        "binary",
        "cut archive",
        "empty",
        "no trace",
        "later",
        "shifted",
        "other paths",
        "too few",
    ],
)
def test_a_bad_log_gets_a_warning_and_the_bodies_decide(tmp_path, log, check):
    run = write_with_log(tmp_path, REQUESTS, log)
    assert (lines_by_seq(run), warnings_of(run)) == (FROM_BODIES, [check])
    with Study(run) as study:
        assert "api.log" in study.warnings[0]


@pytest.mark.parametrize("cut", ["mid-line", "end", "start"])
def test_a_cut_log_counts_where_it_reaches_and_adds_no_cause(tmp_path, cut):
    requests = [Request(n, f"GET /pets/{n}", 500, BARE) for n in range(20)]
    entries = [entry(n + 0.24, f"{java(5)}Caused by: {java(10)}") for n in range(20)]
    log = {
        "mid-line": "".join(entries[:10]) + entries[10][:110],
        "end": "".join(entries[:10]) + entry(10.24, java(5)),
        "start": java(5) + "".join(entries[10:]),
    }[cut]
    run = write_with_log(tmp_path, requests, log)
    assert warnings_of(run) == ["damaged-server-log"]
    assert list(lines_by_seq(run).values()).count(10) == 10
    assert rows("metrics", run)[0]["fault_causes"] == 1


IN_TURN = [Request(n, ("GET /pets", "POST /pets")[n // 10], 500, BARE) for n in range(20)]


@pytest.mark.parametrize("kept", [range(10), range(10, 20)], ids=["start", "end"])
def test_a_cut_that_takes_all_of_an_operation_is_noticed(tmp_path, kept):
    log = "".join(entry(n + 0.24, java(5)) for n in kept)
    assert warnings_of(write_with_log(tmp_path, IN_TURN, log)) == ["damaged-server-log"]


@pytest.mark.parametrize(
    ("body", "last_line"),
    [(BARE, entry(21, "", "stopping", "INFO")), ("The shop is closed", "")],
    ids=["the log goes on", "other words"],
)
def test_an_operation_that_fails_without_a_trace_is_no_cut(tmp_path, body, last_line):
    requests = [*IN_TURN[:10], *(request._replace(body=body) for request in IN_TURN[10:])]
    log = "".join(entry(n + 0.24, java(5)) for n in range(10)) + last_line
    assert warnings_of(write_with_log(tmp_path, requests, log)) == []


@pytest.mark.parametrize("form", ["crlf", "docker", "json"])
def test_traces_across_the_ends_of_chunks_are_read_whole_and_once(tmp_path, monkeypatch, form):
    monkeypatch.setattr(reading, "_CHUNK", 20_000)
    monkeypatch.setattr(reading, "_LOOKAHEAD", 3000)
    (path := tmp_path / "api.log").write_text(FORMS[form] * 200, newline="")
    errors = reading.read_log(path, {}, [])
    step = FORMS[form].count("\n") // len(ERRORS)
    assert list(errors.lines) == list(range(min(step, 2), 1000 * step + 1, step))
    assert len(errors.traces) == 4
    assert [time - T0 for time in errors.seconds] == pytest.approx(
        [s for s, _ in ERRORS] * 200, abs=0.002
    )
