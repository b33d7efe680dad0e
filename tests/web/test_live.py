import errno
import shutil
import subprocess
import sys
import threading

import pytest
from builders import WORKED, snapshot, write_log, write_run
from experiments import until
from measured_runs import run_in
from pages import column, serving, text_of

from restmeter import Study
from restmeter.web import live

WRITER = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1])
connection.execute("update _store.runs set tool = 'renamed'; begin; delete from _store.runs")
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def _no_rest(monkeypatch):
    monkeypatch.setattr(live, "_LEAST_REST_S", 0.05)
    monkeypatch.setattr(live, "_REST_SHARE", 0)


def await_runs(site, heading, expected):
    until(lambda: column(site.page("/runs"), "Runs", heading) == expected)


def test_runs_come_grow_are_replaced_and_go(tmp_path):
    (results := tmp_path / "results").mkdir()
    with serving(results) as site:
        assert "holds no runs" in text_of(site.page("/"))
        first = write_run(tmp_path, name="pets/a/1")
        await_runs(site, "requests", ["5"])
        stamp = site.get("/news").json()["study"]
        write_log(first / "results.db", [request._replace(at=20) for request in WORKED])
        write_run(tmp_path, WORKED[:2], name="pets/b/1")
        await_runs(site, "requests", ["10", "2"])
        assert site.get("/news").json()["study"] != stamp
        (first / "results.db").unlink()
        write_run(tmp_path, WORKED[:3], name="pets/a/1")
        await_runs(site, "requests", ["3", "2"])
        shutil.rmtree(first)
        await_runs(site, "tool", ["b"])
        before = snapshot(tmp_path)
        site.page("/conformance")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("others", [0, 1], ids=["alone", "beside a folder"])
def test_a_served_study_can_be_ingested_into(tmp_path, others):
    study = tmp_path / "study.duckdb"
    Study.ingest(write_run(tmp_path, name="pets/a/1"), db=study).close()
    beside = [write_run(tmp_path / "other", WORKED[:1], name="pets/z/1")] * others
    with serving(study, *beside) as site:
        site.page("/sql", q="from runs")
        ingest = run_in(tmp_path, "ingest", write_run(tmp_path, name="pets/b/1"), "--db", study)
        assert ingest.returncode == 0, ingest.stderr
        await_runs(site, "tool", ["a", "b", *"z" * others])


def test_a_study_that_a_writer_holds_is_shown_as_far_as_it_is_committed(tmp_path):
    Study.ingest(write_run(tmp_path), db=(study := tmp_path / "study.duckdb")).close()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, study], **pipes) as writer:
        writer.stdout.readline()
        with serving(study) as site:
            assert column(site.page("/runs"), "Runs", "tool") == ["renamed"]


def test_after_a_failed_reading_the_last_runs_stay_with_the_reason(tmp_path):
    Study.ingest(write_run(tmp_path), db=(study := tmp_path / "study.duckdb")).close()
    with serving(study) as site:
        site.page("/")
        study.write_bytes(study.read_bytes()[:5000])
        until(lambda: "could not be read again" in text_of(site.page("/runs")))
        page = site.page("/runs")
        assert f"the study {study} is damaged" in text_of(page)
        assert column(page, "Runs", "requests") == ["5"]


def test_a_reading_that_failed_is_tried_again_though_nothing_changed(tmp_path, monkeypatch):
    Study.ingest(write_run(tmp_path), db=(study := tmp_path / "study.duckdb")).close()

    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", fill_the_disk)
        with serving(study) as site:
            assert "Set TMPDIR to a folder with room." in text_of(site.page("/"))
            patch.undo()
            await_runs(site, "requests", ["5"])


def test_a_page_that_may_be_behind_says_so(tmp_path, monkeypatch):
    write_run(tmp_path, name="pets/a/1")
    with serving(tmp_path / "results") as site:
        assert "looked at again" not in text_of(site.page("/runs"))
        may_read, make_study = threading.Event(), live.make_study
        monkeypatch.setattr(
            live, "make_study", lambda *given: may_read.wait() and make_study(*given)
        )
        monkeypatch.setattr(live, "_BEHIND_AFTER_S", 0.5)
        write_run(tmp_path, name="pets/b/1")
        until(lambda: "looked at again" in text_of(site.page("/runs")))
        may_read.set()
        await_runs(site, "tool", ["a", "b"])
