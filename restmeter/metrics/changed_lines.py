"""Which of the lines that a change added did the runs cover?"""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from restmeter import queries
from restmeter.errors import warn
from restmeter.formats.diffs import ChangedFile
from restmeter.formats.source_text import classify_lines
from restmeter.metrics.measured_names import measured_name
from restmeter.output.text import in_short
from restmeter.store.database import Database


def cover_changed_lines(database: Database, change: Sequence[ChangedFile]) -> pa.Table:
    """Each run's stretches of changed lines, with `covered`. The runs are of the changed code."""
    measured = listed_files(database)
    suffixes = {Path(name).suffix for name in measured}
    files, lines, unlisted = [], [], []
    for file in change:
        numbers = _added_code(file) if Path(file.path).suffix in suffixes else []
        if name := measured_name(file.new_path, measured):
            files += [name] * len(numbers)
            lines += numbers
        elif numbers and Path(file.path).suffix in suffixes:
            unlisted.append(file.path)
    if unlisted:
        warn("these changed files are not measured, and do not count: %s.", in_short(unlisted))
    return database.table(queries.read("select/changed_lines"), {"files": files, "lines": lines})


def _added_code(file: ChangedFile) -> list[int]:
    """V8 and Go list every line of a block, also one that is a comment or only a bracket."""
    remarks = classify_lines(file.path, file.new_lines).remarks
    added = (line for edit in file.edits for line in edit.added.items())
    return [number for number, text in added if number not in remarks and re.search(r"\w", text)]


def listed_files(database: Database) -> set[str]:
    """The source files that count in any selected run."""
    query = "select list(distinct file) from _store.counted_code where file is not null"
    return set(database.value(query) or ())


def name_stretches(rows: Iterable[Mapping[str, Any]]) -> str:
    """Stretches of lines in words, such as `Cart.java:4-7, Cart.java:12`."""
    return in_short(
        f"{row['file']}:{row['first_line']}"
        + (f"-{row['last_line']}" if row["last_line"] > row["first_line"] else "")
        for row in rows
    )
