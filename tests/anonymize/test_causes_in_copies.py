import html
import json
import sqlite3
from contextlib import closing

import pytest
from builders import T0, Request, restmeter, rows, write_run
from logged_runs import Bug, write_logged_run

from restmeter import Study
from restmeter.faults.traces import trace_in_body
from restmeter.proxy_addons.redaction.rules import Rules
from restmeter.proxy_addons.redaction.text import Scrubber

CAUSES = "select status, fault_cause, fault_evidence from interactions order by api, tool, run, seq"
ERRORS = "select seq, status, is_fault, joined_by, fault_cause, description from logged_errors"
BUGS = [
    Bug(10, "KeyError: 'Zq-hush-1'", sent='{"password": "Zq-hush-1"}'),
    Bug(0, None, "GET /pets/7"),
    Bug(50, "OSError: Zq-unknown", "GET /pets/1", "show_pet", 200, "{}"),
    Bug(20, function="checkout", sent='{"password": "checkout"}'),
]


def copy_of(run, out):
    result = restmeter("anonymize", run, "-o", out)
    assert result.exit_code == 0, result.output
    return "".join(path.read_text() for path in out.glob("results/*/*/*/logs/*"))


def test_a_copy_has_the_causes_and_no_word_of_the_log(tmp_path):
    run, out = write_logged_run(tmp_path, BUGS, "/home/alice/pets"), tmp_path / "out"
    logs = copy_of(run, out)
    assert "/home/user/pets/views.py" in logs
    assert not any(word in logs for word in ("Zq", "alice", "colour", "listening"))
    for query in (CAUSES, ERRORS):
        assert rows("sql", out, query) == rows("sql", run, query) != []


def test_a_cut_that_leaves_a_gap_keeps_the_joins(tmp_path):
    run = write_logged_run(tmp_path, BUGS)
    with closing(sqlite3.connect(run / "results.db")) as log, log:
        log.execute("update interactions set request_timestamp = ? where id = 3", [T0 + 9.9])
        log.execute("update interactions set response_timestamp = ? where id = 3", [T0 + 9.95])
    with Study(run, until="9s") as study:
        study.anonymize(tmp_path / "out")
        causes = study.sql(CAUSES).to_dicts()
    assert rows("sql", tmp_path / "out", CAUSES) == causes
    assert [row["seq"] for row in rows("sql", tmp_path / "out", ERRORS)] == [2, 3, 4]


@pytest.mark.parametrize(
    ("error", "secret"),
    [
        ("Zqhushhush: denied", "Zqhushhush"),
        ("ZqHushError: denied", "ZqHushError"),
        ("Zq123", "Zq123"),
        ('KeyError: x\n  File "/Zq-hush-1/a.py", line 1, in Zq-hush-1', "Zq-hush-1"),
        ("Error: x\n    at Zq1hush (/a/Zq1hush.js:1:2)", "Zq1hush"),
    ],
)
def test_a_secret_that_looks_like_code_stays_in(tmp_path, error, secret):
    bug = Bug(10, error, sent=json.dumps({"password": secret}), body=error)
    run, out = write_logged_run(tmp_path, [BUGS[0], bug]), tmp_path / "out"
    assert "Zq" not in copy_of(run, out)


NODE = "TypeError: no\n    at checkout (/home/alice/checkout/index.js:12:3)"
JAVA = "java.lang.IllegalStateException: no\n\tat com.checkout.Cart.checkout(Cart.java:7)"
FRAME = {"className": "a.checkout.Cart", "methodName": "checkout", "lineNumber": 7}
BODIES = {
    "node": NODE,
    "node-json": json.dumps({"stack": NODE}),
    "express": "<pre>" + NODE.replace("\n    ", "<br> &nbsp; &nbsp;") + "</pre>",
    "node-named": "TypeError: no\n    at login (/app/session.js:12:3)",
    "java": JAVA,
    "tomcat": "<html><pre>" + JAVA.replace("at ", "") + "</pre>",
    "throwable": json.dumps({"type": "Oops", "stackTrace": [FRAME]}),
    "go": "panic: no\n\ngoroutine 1 [running]:\nmain.checkout(0x1)\n\t/app/checkout.go:9 +0x1\n",
    "python": "<pre>"
    + html.escape(
        'Traceback (most recent call last):\n  File "/a/checkout.py", line 3, in checkout\nKeyError'
    ),
    "dotnet": "System.Exception: no\n   at Shop.checkout.Run(Int32 n) in /a/checkout.cs:line 4",
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_frames_in_a_body_outlast_a_password_that_is_one_of_their_words(body):
    scrubber = Scrubber(Rules(), None)
    scrubber.hide("checkout")
    assert trace_in_body(scrubber.text(body)) == trace_in_body(body.replace("alice", "user"))
    assert trace_in_body(body).root.frames
    assert scrubber.text('{"name": "checkout", "line": 1}') == '{"name": "***", "line": 1}'


def test_a_body_cannot_pass_a_secret_off_as_a_frame():
    scrubber = Scrubber(Rules(), None)
    scrubber.hide("Zq12hush")
    assert "Zq" not in scrubber.text('Zq12hushError a.Zq12hush(B.java:1) File "Zq12hush", line 1')


def test_a_logged_exception_without_a_type_keeps_its_cause(tmp_path):
    run = write_run(tmp_path, [Request(0, "GET /pets", 500), Request(2, "POST /pets", 500)])
    frames = [FRAME | {"fileName": "Cart.java"}]
    entries = ({"message": text, "stackTrace": frames} for text in ("no stock", "bad coupon"))
    (run / "logs").mkdir()
    (run / "logs/api.log").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    assert "stock" not in copy_of(run, tmp_path / "out")
    causes = rows("sql", run, CAUSES)
    assert [row["fault_evidence"] for row in causes] == ["server-log"] * 2
    assert rows("sql", tmp_path / "out", CAUSES) == causes


def test_a_setting_that_the_copy_lacks_is_pointed_out(tmp_path):
    config = tmp_path / "rules.toml"
    config.write_text('application_code = ["pets"]')
    run = write_logged_run(tmp_path, BUGS)
    result = restmeter("anonymize", run, "-o", tmp_path / "out", "--config", config)
    assert 'application_code = ["pets"]' in result.stderr
