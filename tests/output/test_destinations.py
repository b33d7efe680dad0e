import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from restmeter.errors import RestmeterError
from restmeter.output import write_rows

ROWS = pa.table({"a": [1]})


@pytest.mark.parametrize(
    ("name", "fmt", "start"),
    [
        ("rows.CSV", None, "a\n1\n"),
        ("rows.json", None, "[\n"),
        ("rows.md", None, "| a |"),
        ("rows.tex", None, "\\begin"),
        ("rows.txt", None, "a\n-\n"),
        ("rows.json", "csv", "a\n1\n"),
    ],
)
def test_the_suffix_picks_the_format_unless_one_is_given(tmp_path, name, fmt, start):
    write_rows(ROWS, fmt, tmp_path / name)
    assert (tmp_path / name).read_text().startswith(start)


def test_parquet_keeps_bytes(tmp_path):
    rows = pa.table({"body": [b"\xff=\x1b"]})
    write_rows(rows, None, tmp_path / "rows.parquet")
    assert pq.read_table(tmp_path / "rows.parquet") == rows


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "rows.parquet"
    path.write_text("old")
    with pytest.raises(RestmeterError, match="Cast it to text"):
        write_rows(pa.table({"a": [pa.MonthDayNano([1, 2, 3])]}), None, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_links_and_permissions_survive(tmp_path):
    target, link = tmp_path / "private", tmp_path / "link.csv"
    target.touch(0o600)
    link.symlink_to(target)
    write_rows(ROWS, None, link)
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("a\n1\n", 0o600)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(RestmeterError, match=r"cannot write .*absent/rows.csv: No such file"):
        write_rows(ROWS, None, tmp_path / "absent/rows.csv")


def test_a_study_is_not_overwritten(tmp_path):
    duckdb.connect(tmp_path / "study.duckdb").close()
    with pytest.raises(RestmeterError, match="is a database"):
        write_rows(ROWS, "csv", tmp_path / "study.duckdb")


def test_parquet_is_not_sent_to_a_terminal():
    ours, terminal = os.openpty()
    with pytest.raises(RestmeterError, match=r"-o rows\.parquet"):
        write_rows(ROWS, "parquet", Path(os.ttyname(terminal)))
    os.close(ours)
    os.close(terminal)


def test_importing_loads_no_large_library():
    code = "import sys, restmeter.output; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pyarrow", "numpy", "polars", "duckdb", "rich"} & set(loaded)
