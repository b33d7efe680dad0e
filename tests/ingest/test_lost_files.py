"""Files of a run that were lost, swapped or put back: the audit and `ingest` must both notice."""

import json
import os
import shutil

import pytest
from builders import write_run
from proxy_harness import rows

from restmeter import RestmeterError, Study
from restmeter.ingest.fingerprints import FileMarks
from restmeter.proxy_addons import segments
from restmeter.proxy_addons.folder import RunFolder
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.log import Log


def record(run, count, start=100, *, killed=False):
    folder, log = RunFolder(run, {}), Log(run, 2)
    for n in range(start, start + count):
        log.append(Row(n + 0.5, method=b"GET", path=b"/a", status=200, outcome="answered"))
    if killed:
        log._sealer.shutdown()
        log._file.close()
        folder._lock.close()
    else:
        log.close()
        folder.close("stopped")
    return run / "interactions"


def damage_of(run):
    rows(run, notes=(notes := []))
    assert {note.code for note in notes} <= {"damaged-log"}
    return " ".join(note.message for note in notes)


@pytest.mark.parametrize(
    ("lost", "message"),
    [
        ("00000003.*", "00000003.parquet is missing"),
        ("0000000[23].*", "00000002.parquet and the 1 after it are missing"),
        ("*", "00000001.parquet and the 2 after it are missing"),
    ],
)
@pytest.mark.parametrize("killed", [False, True])
def test_lost_last_files_are_named_also_after_the_run_is_continued(tmp_path, lost, message, killed):
    files = record(tmp_path, 5, killed=killed)
    assert damage_of(tmp_path) == ""
    for path in files.glob(lost):
        path.unlink()
    assert message in damage_of(tmp_path)
    record(tmp_path, 1, start=200)
    assert message in damage_of(tmp_path)


def test_a_run_that_lost_its_whole_log_fails_the_audit(tmp_path):
    record(tmp_path / "results/pets/tool/1", 1)
    shutil.rmtree(record(tmp_path / "results/pets/tool/2", 1, start=200))
    audit = Study(tmp_path / "results").check().filter(check="damaged-log")
    assert audit["run"].to_list() == ["2"]


@pytest.mark.parametrize("killed", [False, True])
def test_a_cut_journal_is_noticed(tmp_path, monkeypatch, killed):
    monkeypatch.setattr(segments, "seal", lambda folder, number: None)
    path = record(tmp_path, 1 if killed else 2, killed=killed) / "00000001.journal"
    path.write_bytes(path.read_bytes()[:-1])
    expected = "holds 0 of the 1 rows" if killed else "holds 1 of the 2 rows"
    assert expected in damage_of(tmp_path)
    monkeypatch.undo()
    record(tmp_path, 1, start=200)
    assert expected in damage_of(tmp_path)


@pytest.mark.parametrize("source", ["a/interactions/00000001", "b/interactions/00000002"])
def test_another_segment_in_the_place_of_one_is_noticed(tmp_path, source):
    files = record(tmp_path / "a", 4)
    record(tmp_path / "b", 4, start=200)
    shutil.copy(tmp_path / f"{source}.parquet", files / "00000002.parquet")
    assert "00000002.parquet is not the file that was recorded" in damage_of(tmp_path / "a")


def test_a_run_without_notes_is_read_and_continued(tmp_path):
    record(tmp_path, 3)
    (tmp_path / "run.json").write_text('{"format": 1}')
    assert damage_of(tmp_path) == ""
    record(tmp_path, 1, start=200)
    assert (len(rows(tmp_path)), damage_of(tmp_path)) == (4, "")
    assert json.loads((tmp_path / "run.json").read_text())["interactions"] == {"3": [1, 200.5]}


@pytest.mark.parametrize("noted", [3, {"x": [1, None]}, {"1": 2}, {"1": ["2", None]}])
def test_bad_notes_are_refused(tmp_path, noted):
    (tmp_path / "run.json").write_text(json.dumps({"format": 1, "interactions": noted}))
    with pytest.raises(RestmeterError, match=r'run\.json: "interactions" must be like'):
        rows(tmp_path)


def test_an_anonymous_copy_notes_its_segments(tmp_path):
    Study(write_run(tmp_path / "source")).anonymize(tmp_path / "copy", mask=True)
    (segment,) = (tmp_path / "copy").rglob("*.parquet")
    run = segment.parents[1]
    assert damage_of(run) == ""
    assert sorted(path.name for path in run.iterdir()) == ["interactions", "run.json"]
    segment.unlink()
    assert "is missing" in damage_of(run)


def test_a_restored_segment_is_read_again_even_with_its_old_size_and_time(tmp_path):
    path, db = record(tmp_path / "run", 40) / "00000001.parquet", tmp_path / "s.duckdb"
    whole, status = path.read_bytes(), path.stat()
    for content, requests in [(whole[:-4] + b"????", 38), (whole, 40)]:
        path.write_bytes(content)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        with Study.ingest(tmp_path / "run", db=db) as study:
            assert study.metrics()["requests"].to_list() == [requests]


@pytest.mark.parametrize("name", ["00.xml", "39.xml", "module/00.xml"])
def test_every_file_of_a_folder_is_in_its_fingerprint(tmp_path, name):
    def content_digest():
        marks = FileMarks()
        marks.add(tmp_path, depth=2)
        return marks.digests().partition(":")[0]

    (tmp_path / "module").mkdir()
    for each in [*(f"{n:02}.xml" for n in range(40)), "module/00.xml"]:
        (tmp_path / each).write_text("a")
    before = content_digest()
    (tmp_path / name).write_text("ab")
    assert content_digest() != before
