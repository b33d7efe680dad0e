"""The numbered files of `interactions/`. Each is a journal first, and a Parquet segment later."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from . import journal
from .folder import write_atomically

FOLDER = "interactions"

# A row's seq is its file's number times this, plus its place there. So a recording continues
# without reading earlier files, and a row that replaces one of an earlier file is plain to see.
SEQS_PER_FILE = 1_000_000


def file_numbers(folder: Path) -> set[int]:
    """The numbers that have a journal or a segment in the folder."""
    found = (re.fullmatch(r"([0-9]{8})\.(journal|parquet)", file.name) for file in folder.iterdir())
    return {int(match[1]) for match in found if match}


def journal_path(folder: Path, number: int) -> Path:
    return folder / f"{number:08}.journal"


def segment_path(folder: Path, number: int) -> Path:
    return folder / f"{number:08}.parquet"


def schema() -> Any:
    """The Arrow schema of a segment, whose columns are the fields of `journal.Row`."""
    import pyarrow as pa

    types = {"status": pa.int32(), "outcome": pa.string(), "error": pa.string()}
    types.update(dict.fromkeys(["started_at", "responded_at"], pa.float64()))
    types.update(dict.fromkeys(["request_size", "response_size", "seq"], pa.int64()))
    return pa.schema([(name, types.get(name, pa.binary())) for name in journal.Row._fields])


def to_table(rows: list[journal.Row]) -> Any:
    """The last version of each row, in the place of its first."""
    import pyarrow as pa

    latest = {row.seq: row for row in rows}.values()
    if not latest:
        return schema().empty_table()
    return pa.table([list(column) for column in zip(*latest)], schema=schema())


def seal(folder: Path, number: int) -> None:
    """Turn a closed journal into a segment. Until the journal is gone, both hold the same rows."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    source = journal_path(folder, number)
    rows, damaged = journal.decode(source.read_bytes())
    if damaged:
        return  # left as it is, for ingest to report
    sink = pa.BufferOutputStream()
    pq.write_table(
        to_table(rows),
        sink,
        compression="zstd",
        use_dictionary=["method", "status", "outcome"],
        column_encoding={"seq": "DELTA_BINARY_PACKED"},
        write_statistics=["seq", "started_at", "status"],
        write_page_checksum=True,
    )
    write_atomically(segment_path(folder, number), sink.getvalue().to_pybytes())
    source.unlink()
