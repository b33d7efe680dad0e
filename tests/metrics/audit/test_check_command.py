"""`restmeter check`: what it prints, how it exits and what can be set."""

import json
import re

import pytest
from builders import WORKED, restmeter, rows, snapshot, write_run
from places import ROOT

from restmeter import queries
from restmeter.config import audit

ANSWERED = [request for request in WORKED if request.status]


def findings(*args):
    result = restmeter("check", *args, "--format", "json")
    columns = ("api", "tool", "run", "severity", "check")
    return result.exit_code, [" ".join(map(row.get, columns)) for row in json.loads(result.stdout)]


@pytest.fixture
def failed(tmp_path):
    """A run of 12 s and 4 requests that had an hour, and never completed."""
    (write_run(tmp_path, ANSWERED) / "started.txt").touch()
    return tmp_path / "results"


def test_sound_runs_pass_and_the_lost_rows_are_mentioned_once(tmp_path):
    write_run(tmp_path, ANSWERED)
    write_run(tmp_path, ANSWERED[:3], name="pets/fuzzer/2")
    result = restmeter("check", tmp_path)
    assert (result.exit_code, result.stdout) == (0, "All is well: no errors and no warnings.\n")
    assert result.stderr.count("99 final rows") == 1
    assert rows("check", tmp_path) == []
    assert "audit" not in restmeter("metrics", tmp_path).stderr


def test_an_error_fails_the_check_and_metrics_mentions_it(failed):
    before = snapshot(failed)
    result = restmeter("check", failed)
    assert result.exit_code == 1
    assert "incomplete" in result.stdout
    assert "Errors: 1. Warnings: 2." in result.stderr
    assert snapshot(failed) == before
    result = restmeter("metrics", failed)
    assert result.exit_code == 0
    assert "errors in pets/fuzzer/1 (incomplete)" in result.stderr


def test_an_unreadable_log_is_an_error_alone_or_among_others(tmp_path):
    write_run(tmp_path, ANSWERED)
    folder = write_run(tmp_path, name="pets/fuzzer/10")
    log = folder / "results.db"
    log.write_bytes(log.read_bytes()[:200])
    for source in (tmp_path, folder, log):
        assert findings(source) == (1, ["pets fuzzer 10 error unreadable"])
    (tmp_path / "empty.db").touch()
    assert findings(tmp_path / "empty.db") == (1, ["unknown unknown empty.db error unreadable"])


def test_a_har_needs_no_markers_but_must_be_whole(tmp_path):
    entry = {
        "startedDateTime": "2026-01-31T14:05:00Z",
        "request": {"method": "GET", "url": "http://api/pets"},
        "response": {"status": 200},
    }
    har, text = tmp_path / "a.har", json.dumps({"log": {"entries": [entry, entry]}})
    har.write_text(text)
    result = restmeter("check", har)
    assert result.stdout.startswith("All is well")
    assert "RESTgym" not in result.stderr
    har.write_text(text[:-30])
    status, found = findings(har)
    assert (status, [finding.split()[3] for finding in found]) == (1, ["error"])


def test_bad_usage_is_not_a_finding(failed, tmp_path):
    (tmp_path / "nothing").mkdir()
    (tmp_path / "spec.json").write_text("{")
    for args in (
        [tmp_path / "missing"],
        [tmp_path / "nothing"],
        [failed, "--api", "cats"],
        [failed, "--spec", tmp_path / "spec.json"],
    ):
        result = restmeter("check", *args)
        assert (result.exit_code, result.stdout) == (2, ""), args


def test_bounds_and_severities_are_settable(failed, tmp_path):
    config = tmp_path / "restmeter.toml"
    config.write_text('[check]\nmin_span_share = 0\n[check.severity]\nincomplete = "warning"')
    assert findings(failed, "--config", config) == (
        0,
        ["pets fuzzer 1 warning few-requests", "pets fuzzer 1 warning incomplete"],
    )
    config.write_text(
        '[check]\ngrace = "1m"\nmin_requests_per_minute = 0.01\n'
        'severity = {incomplete = "off", short-run = "error"}'
    )
    assert findings(failed, "--config", config) == (1, ["pets fuzzer 1 error short-run"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("check = 1", "must be a table"),
        ("check.min_span = 0.5", "Did you mean min_span_share?"),
        ("check.min_span_share = 80", "a share from 0 to 1"),
        ("check.min_requests_per_minute = true", "a number from 0 up"),
        ("check.min_requests_per_minute = nan", "a number from 0 up"),
        ("check.grace = 5", "with a unit"),
        ("check.severity.short_run = 'off'", "Did you mean short-run?"),
        ("check.severity.short-run = ['off']", '"error", "warning" or "off"'),
    ],
)
def test_bad_settings(failed, tmp_path, text, words):
    (tmp_path / "bad.toml").write_text(text)
    result = restmeter("check", failed, "--config", tmp_path / "bad.toml")
    assert result.exit_code == 2
    assert words in result.stderr
    assert "bad.toml" in result.stderr


def test_the_audit_needs_neither_requests_nor_single_lines():
    assert not queries.reads_lines(["main.audit"])
    assert not any("_store.requests" in view.sql for view in queries.in_order(["main.audit"]))


def test_the_manual_has_every_check_and_bound():
    manual = (ROOT / "docs/audit.md").read_text()
    assert set(re.findall(r"^\| `([\w-]+)`", manual, re.MULTILINE)) == {
        *audit.CHECKS,
        *audit.BOUNDS,
        "unreadable",
    }


def test_the_corpus_has_three_warnings_and_no_error(corpus_study):
    assert findings(corpus_study) == (
        0,
        [
            "kinto schemathesis run-20261225-033622 warning degenerate-buckets",
            "scs fuzz-lightyear run-20261225-033828 warning short-run",
            "scs fuzz-lightyear run-20261225-040024 warning short-run",
        ],
    )
