"""What ingest makes of a runner's files."""

import json

import pytest
from builders import T0, Request, restmeter, write_run
from places import FIXTURES

from restmeter.errors import RestmeterError
from restmeter.ingest import runner_file
from restmeter.ingest.facts import Keep, RunInfo
from restmeter.ingest.traffic import restgym

FIXTURE = FIXTURES / "runner-v1.json"
PROBE = Request(0, "GET /probe", 404, request_headers="Host: a\r\nX-Restmeter-Probe: 1\r\n")
REAL = Request(5, "GET /pets", 200)


@pytest.mark.parametrize(
    ("requests", "kept"),
    [
        pytest.param([PROBE, PROBE, REAL], [b"/pets"], id="leading probes are dropped"),
        pytest.param([REAL, PROBE], [b"/pets", b"/probe"], id="a tool cannot hide requests"),
        pytest.param([PROBE], [], id="probes alone are no traffic"),
        pytest.param([REAL._replace(request_headers=None)], [b"/pets"], id="no headers"),
    ],
)
def test_probes_in_restgyms_log(tmp_path, requests, kept):
    batches = restgym.read_exchanges(write_run(tmp_path, requests) / "results.db", Keep.ALL, [])
    assert [path for batch in batches for path in batch["path"].to_pylist()] == kept


def test_the_runner_gives_time_zero_and_the_budget(tmp_path):
    folder = write_run(tmp_path, [REAL])
    (folder / "time-budget.txt").write_text("Time budget: 2 minutes.\n")
    facts = json.loads(FIXTURE.read_text()) | {"tool_started_at": T0 + 1}
    (folder / "runner.json").write_text(json.dumps(facts))
    query = (
        "select (tool_started_at, recorded_budget_s) = (1800000001, 90) as same from _store.runs"
    )
    result = restmeter("sql", tmp_path / "results", query, "--format", "json")
    assert json.loads(result.stdout) == [{"same": True}]


def test_format_1_is_read(tmp_path):
    (tmp_path / "runner.json").write_bytes(FIXTURE.read_bytes())
    info = runner_file.with_runner_times(RunInfo(api="pets", budget_s=120), tmp_path)
    assert info == RunInfo(api="pets", tool_started_at=1700000000.5, budget_s=90)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "not valid JSON"),
        ("[]", 'no "format"'),
        ('{"format": 2}', "Upgrade"),
        ('{"format": 1, "budget_s": "1h"}', "seconds above zero"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, words):
    (tmp_path / "runner.json").write_text(text)
    with pytest.raises(RestmeterError, match=words):
        runner_file.with_runner_times(RunInfo(), tmp_path)
