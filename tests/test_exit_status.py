"""A damaged study, a lack of memory or a bug ends in a message, and never as a failed gate does."""

import click
import duckdb
import pytest
from builders import restmeter, write_run

from restmeter import RestmeterError, Study

HEADERS, BLOCK = 3 * 4096, 256 << 10  # of a DuckDB file
ADVICE = r"s\.duckdb is damaged or cut short.*restmeter ingest SOURCE"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    root = tmp_path_factory.mktemp("whole")
    Study.ingest(write_run(root), db=root / "s.duckdb").close()
    return (root / "s.duckdb").read_bytes()


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]


def requests_or_error(path):
    try:
        with Study(path) as study:
            return study.sql("from interactions order by seq").rows()
    except RestmeterError as error:
        return error


def test_a_flipped_bit_or_a_cut_gives_the_same_rows_or_advice(whole, tmp_path):
    path = tmp_path / "s.duckdb"
    path.write_bytes(whole)
    expected, blocks = requests_or_error(path), range(HEADERS + 100, len(whole), BLOCK)
    damaged = [flipped(whole, at) for at in (0, 9, 12, 20, 4200, 8300, *blocks)]
    errors = 0
    for data in damaged + [whole[:size] for size in (12, 5000, HEADERS, len(whole) // 2)]:
        path.write_bytes(data)
        if (found := requests_or_error(path)) != expected:
            errors += 1
            with pytest.raises(RestmeterError, match=ADVICE):
                raise found
    assert errors > 10


@pytest.mark.parametrize(
    "command",
    [
        ("gate", "s.duckdb", "--min", "spec_paths=1%"),
        ("export", "s.duckdb", "--to", "har", "-o", "out"),
        ("ingest", "s.duckdb", "--db", "other.duckdb"),
        ("ingest", "--db", "s.duckdb", "--base-path", "/v2"),
    ],
)
def test_commands_name_the_study_whose_rows_are_damaged(whole, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "s.duckdb").write_bytes(whole)
    with duckdb.connect(path, read_only=True) as connection:
        blocks = "select distinct block_id from pragma_storage_info(?) where block_id >= 0"
        for (block,) in connection.execute(blocks, ["_store.requests"]).fetchall():
            whole = flipped(whole, HEADERS + block * BLOCK + 100)
    path.write_bytes(whole)
    result = restmeter(*command)
    assert (result.exit_code, "s.duckdb is damaged" in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (KeyError("x"), 2, "unexpected KeyError at study.py:"),
        (MemoryError(), 2, "out of memory. Free some"),
        (PermissionError(13, "Permission denied", "a.txt"), 2, "a.txt: Permission denied."),
        (click.FileError("a.txt"), 2, "a.txt"),
        (KeyboardInterrupt(), 130, "Aborted!"),
    ],
)
def test_no_exception_passes_for_a_failed_audit(tmp_path, monkeypatch, error, status, message):
    def fail(*_):
        raise error

    monkeypatch.setattr("restmeter.study.list_curves", fail)
    result = restmeter("curves", tmp_path)
    assert (result.exit_code, message in result.stderr) == (status, True), result.stderr


def test_a_source_that_cannot_be_opened_is_blamed_and_not_the_new_study(whole, tmp_path):
    (tmp_path / "s.duckdb").write_bytes(flipped(whole, 0))
    with pytest.raises(RestmeterError, match=ADVICE):
        Study.ingest(tmp_path / "s.duckdb", db=tmp_path / "new.duckdb")


def test_a_query_that_runs_out_of_memory_says_so(tmp_path):
    with Study(write_run(tmp_path)) as study:
        study.sql("set memory_limit = '30MB'")
        with pytest.raises(RestmeterError, match=r"^out of memory"):
            study.sql("select list(range) from range(100000000)")
