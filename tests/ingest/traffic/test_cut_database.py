"""A results.db that was cut or overwritten gives its whole rows, a note, and no other row."""

import gzip
import shutil
import sqlite3
from contextlib import closing

import pytest
from builders import Request, write_log

from restmeter import RestmeterError, Study
from restmeter.ingest.facts import Keep
from restmeter.ingest.traffic import restgym

# Every tenth body spills into pages of its own.
REQUESTS = [Request(n, f"GET /{n}", 200, "x" * (9000 if n % 10 == 9 else 200)) for n in range(40)]


def read(path):
    batches = restgym.read_exchanges(path, Keep.ALL, notes := [])
    return [row for batch in batches for row in batch.to_pylist()], [note.code for note in notes]


@pytest.fixture
def log(tmp_path):
    write_log(tmp_path / "results.db", REQUESTS)
    return tmp_path / "results.db"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_any_cut_is_noted_and_no_row_is_misread(log, pack):
    data, (whole, notes) = log.read_bytes(), read(log)
    assert (len(whole), notes) == (40, [])
    counts = []
    for size in sorted({*range(4096, len(data), 2048), len(data) - 1}):
        log.write_bytes(pack(data[:size]))
        rows, notes = read(log)
        assert notes == ["damaged-log"], size
        assert rows == [row for row in whole if row in rows], size
        counts.append(len(rows))
    assert counts == sorted(counts)
    assert counts[-1] >= 30


@pytest.mark.parametrize("size", [1, 16, 99, 100, 4095])
def test_a_log_that_is_cut_before_its_first_table_is_refused(log, size):
    log.write_bytes(log.read_bytes()[:size])
    with pytest.raises(RestmeterError, match=f"cut short after {size:,} bytes"):
        read(log)


@pytest.mark.parametrize("lost", [slice(-2000, None), slice(-4096, None), slice(8192, 12288)])
def test_rows_around_zeros_are_read(tmp_path, lost):
    log = tmp_path / "results.db"
    write_log(log, [request._replace(body="x" * 200) for request in REQUESTS] * 2)
    data, (whole, _) = bytearray(log.read_bytes()), read(log)
    data[lost] = bytes(len(data[lost]))
    log.write_bytes(data)
    rows, notes = read(log)
    assert notes == ["damaged-log"]
    assert 60 <= len(rows) < 80
    assert all(row in whole for row in rows)


@pytest.mark.parametrize(("lost", "notes"), [(0, []), (5000, ["damaged-log"])])
def test_a_cut_is_told_from_a_commit_that_was_killed(log, tmp_path, lost, notes):
    size, (whole, _), copy = log.stat().st_size, read(log), tmp_path / "copy.db"
    with closing(sqlite3.connect(log)) as database:
        database.execute("pragma cache_size = 1")
        database.execute("insert into interactions (request_content) values (zeroblob(200000))")
        shutil.copy(f"{log}-journal", f"{copy}-journal")
        copy.write_bytes(log.read_bytes()[: size - lost if lost else None])
    rows, found = read(copy)
    assert found == notes
    assert len(rows) >= (30 if lost else 40)
    assert all(row in whole for row in rows)


def test_the_audit_of_a_cut_log_fails(log):
    log.write_bytes(log.read_bytes()[:-2000])
    with Study(log) as study:
        assert "damaged-log" in study.check().filter(severity="error")["check"]
        assert study.sql("select distinct outcome from interactions").rows() == [("answered",)]
