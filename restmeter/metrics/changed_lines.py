"""Which of the lines that a change added did the runs cover?"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from restmeter import queries
from restmeter.errors import warn
from restmeter.formats.diffs import ChangedFile, measured_name
from restmeter.store.database import Database

_MOST_NAMED = 20


def cover_changed_lines(database: Database, change: Sequence[ChangedFile]) -> pa.Table:
    """Each run's stretches of changed lines, with `covered`. The runs are of the changed code."""
    measured = listed_files(database)
    suffixes = {Path(name).suffix for name in measured}
    files, lines, unlisted = [], [], []
    for file in change:
        numbers = [number for edit in file.edits for number in edit.added]
        if name := measured_name(file.new_path, measured):
            if file.is_untracked:
                numbers = list(range(1, Path(file.path).read_bytes().count(b"\n") + 2))
            files += [name] * len(numbers)
            lines += numbers
        elif (numbers or file.is_untracked) and Path(file.path).suffix in suffixes:
            unlisted.append(file.path)
    if unlisted:
        warn("these changed files are not measured, and do not count: %s.", in_short(unlisted))
    return database.table(queries.read("select/changed_lines"), {"files": files, "lines": lines})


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


def in_short(names: Iterable[str]) -> str:
    listed = list(names)
    more = f" and {len(listed) - _MOST_NAMED} more" if listed[_MOST_NAMED:] else ""
    return ", ".join(listed[:_MOST_NAMED]) + more
