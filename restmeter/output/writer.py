"""Picks the format and the destination."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from restmeter.errors import RestmeterError
from restmeter.output import progress
from restmeter.output.files import replacing
from restmeter.output.layouts import Layout

if TYPE_CHECKING:
    import pyarrow as pa

FORMATS = ("table", "csv", "json", "markdown", "latex", "parquet")
_BY_SUFFIX = {f".{name}": name for name in FORMATS} | {".md": "markdown", ".tex": "latex"}
_PIPED_WIDTH = 100


def write_rows(
    rows: pa.Table, fmt: str | None, path: Path | None, layout: Layout | None = None
) -> None:
    """Write to `path`, else to standard output. Without `fmt`, the path's suffix decides."""
    fmt = fmt or _BY_SUFFIX.get(path.suffix.lower() if path else "", "table")
    if fmt not in FORMATS:
        raise RestmeterError(f"there is no format {fmt!r}. Use one of: {', '.join(FORMATS)}.")
    if path and str(path) != "-":
        _refuse_database(path)
        with replacing(path) as file:
            _write(rows, fmt, file, layout or Layout(), "utf-8")
        return
    sys.stdout.flush()
    encoding = sys.stdout.encoding if fmt == "table" else "utf-8"
    try:
        with progress.hidden():  # a pipe may end on the terminal too
            _write(rows, fmt, sys.stdout.buffer, layout or Layout(), encoding)
            sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # click ends quietly on this, as `| head` expects
    except OSError as error:
        raise RestmeterError(f"cannot write to standard output: {error.strerror}.") from error


def _write(rows: pa.Table, fmt: str, file: BinaryIO, layout: Layout, encoding: str) -> None:
    if fmt == "parquet":
        _write_parquet(rows, file)
        return
    room = shutil.get_terminal_size().columns if file.isatty() else _PIPED_WIDTH
    lines = _formatted_lines(rows, fmt, layout, room)
    while batch := list(islice(lines, 1000)):
        file.write(("\n".join(batch) + "\n").encode(encoding, "backslashreplace"))


def _formatted_lines(rows: pa.Table, fmt: str, layout: Layout, room: int) -> Iterator[str]:
    from restmeter.output import formats, table, values

    columns = values.columns_of(rows)
    if fmt == "table":
        return table.table_lines(columns, layout, room)
    return {
        "csv": formats.csv_lines,
        "json": formats.json_lines,
        "markdown": formats.markdown_lines,
        "latex": formats.latex_lines,
    }[fmt](columns)


def _write_parquet(rows: pa.Table, file: BinaryIO) -> None:
    if file.isatty():
        raise RestmeterError(
            "Parquet is binary and would garble the terminal. Add: -o rows.parquet"
        )
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        pq.write_table(rows, file, compression="zstd")
    except pa.ArrowNotImplementedError as error:
        raise RestmeterError(
            f"Parquet cannot hold one of these columns ({error}). "
            "Cast it to text in the query, or use --format json."
        ) from error


def _refuse_database(path: Path) -> None:
    """Refuse to write rows over a database.

    `-o study.duckdb` is an easy slip for `--db study.duckdb`, and would destroy the study.
    """
    if not path.is_file():
        return
    with suppress(OSError), path.open("rb") as file:
        start = file.read(16)
        if start == b"SQLite format 3\0" or (start[8:12] == b"DUCK" and b"\0" in start):
            raise RestmeterError(f"{path} is a database, so it was kept. Give -o another name.")
