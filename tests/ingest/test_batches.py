"""Long logs are read and stored a batch at a time."""

import pyarrow as pa
from builders import Request, write_log

from restmeter.ingest.facts import Keep
from restmeter.ingest.traffic import restgym
from restmeter.store.database import Database

# Nothing in the first rows shows the type of the status or of the kept body.
LATE_ANSWER = [Request(n, f"GET /{n}", None) for n in range(3000)] + [
    Request(3000, "GET /3000", 500, b"\xff\0")
]


def test_batches_keep_every_row_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(restgym, "BATCH_BYTES", 50_000)
    write_log(tmp_path / "results.db", LATE_ANSWER)
    batches = list(restgym.read_exchanges(tmp_path / "results.db", Keep.FAULTS, []))
    log = pa.Table.from_batches(batches)
    assert len(batches) > 2
    assert log["path"].to_pylist() == [b"/%d" % n for n in range(3001)]
    assert log["status"].to_pylist() == [None] * 3000 + [500]
    assert log["response_body"].to_pylist() == [None] * 3000 + [b"\xff\0"]


def test_damage_late_in_a_log_is_not_taken_for_its_end(tmp_path):
    path = tmp_path / "results.db"
    write_log(path, LATE_ANSWER)
    path.write_bytes(path.read_bytes()[:-8192] + b"\xff" * 8192)
    log = pa.Table.from_batches(restgym.read_exchanges(path, Keep.ALL, notes := []))
    assert 2800 < len(log) < 3000
    assert [(note.code, "malformed" in note.message) for note in notes] == [("damaged-log", True)]


def test_inserted_rows_are_not_held_until_the_commit():
    database = Database()
    database.execute("create schema _store; create table _store.numbers (n bigint)")
    with database.transaction():
        before = pa.total_allocated_bytes()
        database.insert("numbers", pa.table({"n": pa.arange(0, 1 << 17)}))
        assert pa.total_allocated_bytes() - before < 1 << 19
    assert database.value("select count(*) from _store.numbers") == 1 << 17
    database.close()
