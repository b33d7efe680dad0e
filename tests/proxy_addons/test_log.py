"""The journal, sealing and the reader, under crashes and damage."""

import subprocess
import sys
import threading
from itertools import accumulate

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from places import FIXTURES
from proxy_harness import rows

from restmeter.errors import RestmeterError
from restmeter.ingest.facts import EXCHANGES, Keep, RunInfo
from restmeter.ingest.traffic.recorded import read_exchanges, read_info
from restmeter.proxy_addons import journal, log, segments
from restmeter.proxy_addons.folder import RecordingError, RunFolder
from restmeter.proxy_addons.journal import Row

BYTES = st.none() | st.binary(max_size=12) | st.just(journal.MAGIC)
NUMBER = st.none() | st.integers(0, 999)
ROWS = st.lists(
    st.builds(
        Row,
        started_at=st.floats(0, 2e9),
        responded_at=st.none() | st.floats(0, 2e9),
        method=BYTES,
        path=BYTES,
        request_headers=BYTES,
        response_headers=BYTES,
        outcome=st.none() | st.just("cut"),
        request_body=BYTES,
        request_size=NUMBER,
        response_size=NUMBER,
        seq=st.integers(0, 2**62),
        status=NUMBER,
        response_body=BYTES,
        error=st.none() | st.text(max_size=5),
    ),
    min_size=1,
    max_size=4,
)


def write(folder, count, segment_rows=2, start=0):
    writer = log.Log(folder, segment_rows)
    for n in range(start, start + count):
        writer.append(Row(n, status=200))
    writer.close()


def starts(folder, notes=None):
    return [row["started_at"] for row in rows(folder, notes=notes)]


@pytest.fixture
def unsealed(monkeypatch):
    monkeypatch.setattr(segments, "seal", lambda folder, number: None)
    return monkeypatch


@settings(max_examples=25)
@given(ROWS)
def test_a_journal_cut_at_any_byte_keeps_its_whole_rows(written):
    frames = [journal.encode(row) for row in written]
    data, ends = b"".join(frames), list(accumulate(map(len, frames)))
    for cut in range(len(data) + 1):
        assert journal.decode(data[:cut]) == (written[: sum(end <= cut for end in ends)], [])


@settings(max_examples=25)
@given(ROWS)
def test_any_damaged_byte_is_noticed_and_costs_one_row(written):
    frames = [journal.encode(row) for row in written]
    data, ends = b"".join(frames), list(accumulate(map(len, frames)))
    for at in range(len(data)):
        hit = sum(end <= at for end in ends)
        read, damaged = journal.decode(data[:at] + bytes([data[at] ^ 0x41]) + data[at + 1 :])
        assert read == written[:hit] + written[hit + 1 :]
        assert damaged


@settings(max_examples=30)
@given(st.lists(st.none() | st.integers(0, 9), max_size=16), st.integers(1, 4))
def test_a_later_version_of_a_row_takes_the_place_of_the_first(tmp_path_factory, steps, size):
    folder, seqs, expected = tmp_path_factory.mktemp("run"), [], []
    writer = log.Log(folder, size)
    for n, index in enumerate(steps):
        if index is None or not seqs:
            seqs.append(writer.append(Row(n)))
            expected.append(n)
        else:
            writer.append(Row(n, seq=seqs[index % len(seqs)]))
            expected[index % len(seqs)] = n
    assert starts(folder) == expected
    writer.close()
    assert starts(folder) == expected


@pytest.mark.parametrize("left", ["part of a segment", "a whole segment", "a torn tail"])
def test_a_crash_neither_loses_nor_doubles_a_row(tmp_path, unsealed, left):
    write(tmp_path, 3)
    unsealed.undo()
    folder = tmp_path / "interactions"
    first = segments.journal_path(folder, 1)
    data = first.read_bytes()
    if left == "part of a segment":
        (folder / ".00000001.parquet.partial").write_bytes(b"PAR1")
    elif left == "a whole segment":
        segments.seal(folder, 1)
        first.write_bytes(data)
    else:
        first.write_bytes(data + data[:30])
    assert starts(tmp_path) == [0, 1, 2]
    write(tmp_path, 1, start=3)
    assert starts(tmp_path) == [0, 1, 2, 3]
    assert sorted(file.name for file in folder.iterdir()) == [f"{n:08}.parquet" for n in (1, 2, 3)]


def test_reading_while_recording_gives_a_prefix(tmp_path):
    writer = threading.Thread(target=write, args=(tmp_path, 300, 10))
    writer.start()
    while writer.is_alive():
        read = starts(tmp_path)
        assert read == list(range(len(read)))
    assert starts(tmp_path) == list(range(300))


def test_a_stream_that_ends_during_the_reading_is_not_doubled(tmp_path, monkeypatch):
    monkeypatch.setattr("restmeter.ingest.traffic.recorded.BATCH_BYTES", 0)
    writer = log.Log(tmp_path, 2)
    seq, *_ = [writer.append(Row(n)) for n in range(3)]
    batches = read_exchanges(tmp_path, Keep.ALL, [])
    first = next(batches)
    writer.append(Row(0, seq=seq))
    writer.close()
    assert sum(map(len, [first, *batches])) == 3


def test_large_rows_close_a_segment_early(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "SEGMENT_BYTES", 1)
    write(tmp_path, 3, segment_rows=100)
    files = list((tmp_path / "interactions").iterdir())
    assert [pq.read_metadata(f).row_group(0).column(0).compression for f in files] == ["ZSTD"] * 3


@pytest.mark.parametrize("damage", ["missing", "cut", "overwritten"])
def test_a_damaged_segment_is_noted_and_the_rest_is_read(tmp_path, damage):
    write(tmp_path, 6)
    path, notes = tmp_path / "interactions/00000002.parquet", []
    data = path.read_bytes()
    path.unlink()
    if damage != "missing":
        path.write_bytes(data[:-9] if damage == "cut" else data[:50] + b"\xff" * 40 + data[90:])
    assert starts(tmp_path, notes) == [0, 1, 4, 5]
    assert [(note.code, str(path) in note.message) for note in notes] == [("damaged-log", True)]


def test_a_damaged_journal_is_noted_and_never_sealed(tmp_path, unsealed):
    write(tmp_path, 2)
    unsealed.undo()
    path, notes = tmp_path / "interactions/00000001.journal", []
    path.write_bytes(b"?" + path.read_bytes()[1:])
    write(tmp_path, 1, start=2)
    assert starts(tmp_path, notes) == [1, 2]
    assert [note.message for note in notes] == [
        f"{path} is damaged at byte 0; its 1 whole rows were read."
    ]


@pytest.mark.parametrize("keep", Keep)
def test_the_first_format_stays_readable(keep):
    folder = FIXTURES / "run-v1"
    assert read_info(folder) == RunInfo("pets", "by-script", "1", budget_s=60)
    assert {batch.schema for batch in read_exchanges(folder, keep, [])} == {EXCHANGES}
    read = rows(folder, keep)
    assert [(row["path"], row["status"], row["outcome"]) for row in read] == [
        (b"/pets", 200, "answered"),
        (b"/events", 200, "answered"),
        (b"/pets/1", 500, "answered"),
        (b"/pets/2", 404, "answered"),
        (b"/pets/3", None, "refused"),
    ]
    assert read[2]["response_body"] == b"\xffboom"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2}', "format 2.*Upgrade"),
        ('{"format": 1', "not valid JSON"),
        ("[]", 'no "format"'),
        ('{"format": 1, "api": 3}', '"api" is 3'),
        ('{"format": 1, "budget_s": "1h"}', "must be seconds"),
    ],
)
def test_a_bad_manifest_is_refused_and_left_alone(tmp_path, text, message):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(RestmeterError, match=f"run.json.*{message}"):
        read_info(tmp_path)
    with pytest.raises(RecordingError, match=message):
        RunFolder(tmp_path, {})
    assert (tmp_path / "run.json").read_text() == text


def test_a_run_is_not_continued_under_another_name(tmp_path):
    RunFolder(tmp_path, {"api": "a"}).close("stopped")
    with pytest.raises(RecordingError, match="is 'a', not 'b'"):
        RunFolder(tmp_path, {"api": "b"})


def test_the_reader_does_not_load_mitmproxy():
    program = "import sys, restmeter.ingest.traffic.recorded; sys.exit('mitmproxy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
