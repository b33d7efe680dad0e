"""Executions as they are read from disk."""

import json
import time
from pathlib import Path

import pytest
from pages import serving

from restmeter import RestmeterError

FORMAT_1 = (Path(__file__).parents[2] / "fixtures/job-v1.json").read_text()
OLD, NEW = "20270115-080000-250000", "20270116-080000-000000"


@pytest.fixture
def keep(write):
    return lambda name, text: write(text, f"restmeter-jobs/history/shop/{name}")


def test_format_1_is_read(open_jobs, keep):
    keep(f"{OLD}/job.json", FORMAT_1)
    keep(f"{OLD}/output.log", "one\ntwo\n")
    keep(f"{OLD}/tests.json", '[{"test": "cut')
    keep("notes.txt", "")
    (found,) = open_jobs().history("shop")
    assert (found.id, found.trigger, found.state, found.gate) == (
        OLD,
        "schedule",
        "failed",
        "passed",
    )
    assert (found.started_at, found.ended_at) == (1800000000.25, 1800000042.5)
    assert found.chosen == {"operation": ["GET /pets/{id}"]}
    assert (found.run_folder, found.report, found.tests(), found.checks()) == (None, None, [], [])
    assert (found.output(), found.output(4), found.output(99)) == (
        "one\ntwo\n",
        "two\n",
        "one\ntwo\n",
    )


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("job.json", FORMAT_1[:40], "is not valid JSON"),
        ("job.json", '{"format": 2}', "Upgrade to a newer restmeter"),
        ("job.json", FORMAT_1.replace("1800000042.5", '"late"'), "ended_at is 'late'"),
        ("job.json", FORMAT_1.replace('"passed"', "[]"), "gate is []"),
        ("output.log", "", "No such file"),
    ],
)
def test_a_damaged_record_leaves_the_others(open_jobs, keep, name, text, reason):
    keep(f"{OLD}/job.json", FORMAT_1)
    keep(f"{NEW}/{name}", text)
    damaged, sound = open_jobs().history("shop")
    assert (damaged.state, sound.state) == ("unreadable", "failed")
    assert reason in damaged.summary
    assert damaged.started_at == 1800086400


@pytest.mark.parametrize("id", [NEW, "", "..", f"../shop/{OLD}", f"{OLD}/", f"{OLD}\0", "a" * 999])
def test_an_id_leads_nowhere_else(open_jobs, keep, id):
    keep(f"{OLD}/job.json", FORMAT_1)
    with pytest.raises(RestmeterError, match="has no execution"):
        open_jobs().execution("shop", id)


def test_a_long_history_is_quick_to_read(open_jobs, keep):
    for number in range(1000):
        keep(f"20270115-080000-{number:06}/job.json", FORMAT_1)
    jobs, before = open_jobs(), time.process_time()
    assert len(jobs.history("shop")) == 1000
    assert jobs.stamp() == jobs.stamp()
    assert time.process_time() - before < 1


def test_the_page_has_a_reproducer_for_every_failure(open_jobs, keep, tmp_path):
    open_jobs()
    keep(f"{OLD}/job.json", FORMAT_1)
    blank = {"result": "failed", "step": 1, "status": 500, "request": "GET /", "curl": "curl"}
    tests = [blank | {"test": str(n), "error": f"error {n}"} for n in range(30)]
    keep(f"{OLD}/tests.json", json.dumps(tests))
    options = {"config": tmp_path / "ours.toml"}
    with serving(tmp_path / "restmeter-jobs/runs", options=options) as site:
        assert len(site.page("/execution", name="shop", id=OLD).xpath("//textarea")) == 30
