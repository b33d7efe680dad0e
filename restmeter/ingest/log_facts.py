"""What a study keeps of a run's server logs, so that it can be labelled again without them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from restmeter.faults.signatures.signing import storable
from restmeter.faults.traces import Trace, render
from restmeter.store.database import Database
from restmeter.store.writer import Part

_BATCH_ROWS = 20_000


class LoggedError(NamedTuple):
    """One row of `_store.logged_errors`."""

    file: str
    line: int
    logged_at: float | None
    trace_id: str
    messages: tuple[str, ...]
    seq: int | None
    joined_by: str


_ERRORS = pa.schema(
    {
        "error_id": pa.int64(),
        "file": pa.string(),
        "line": pa.int64(),
        "logged_at": pa.float64(),
        "trace_id": pa.string(),
        "messages": pa.list_(pa.string()),
        "seq": pa.int64(),
        "joined_by": pa.string(),
    }
)
_REASONS = pa.schema({"seq": pa.int64(), "error_id": pa.int64(), "joined_by": pa.string()})


@dataclass
class LogFacts:
    """One run's logged errors, and the one that explains each failure."""

    traces: dict[str, Trace] = field(default_factory=dict)
    errors: list[LoggedError] = field(default_factory=list)  # an error's id is its position
    reasons: dict[int, tuple[int | None, str]] = field(default_factory=dict)  # as `_store.reasons`

    def parts(self) -> Iterator[Part]:
        """The rows to store."""
        if self.traces:
            traces = self.traces.values()
            texts = [storable(render(trace)) for trace in traces]
            links = [trace.to_json() for trace in traces]
            yield "traces", pa.table({"trace_id": [*self.traces], "links": links, "text": texts})
        for first in range(0, len(self.errors), _BATCH_ROWS):
            batch = self.errors[first : first + _BATCH_ROWS]
            columns = [range(first, first + len(batch)), *zip(*batch, strict=True)]
            yield "logged_errors", pa.table(columns, schema=_ERRORS)
        if self.reasons:
            columns = [[*self.reasons], *zip(*self.reasons.values(), strict=True)]
            yield "reasons", pa.table(columns, schema=_REASONS)


def stored_log_facts(database: Database, run_id: int) -> LogFacts:
    """Undo `LogFacts.parts`."""

    def rows(query: str) -> list[tuple[object, ...]]:
        return database.connection.execute(query, [run_id]).fetchall()

    errors = f"select {', '.join(LoggedError._fields)} from _store.logged_errors where run_id = ?"
    traces = database.records(f"from _store.traces semi join ({errors}) using (trace_id)", [run_id])
    reasons = database.records("from _store.reasons where run_id = ?", [run_id])
    return LogFacts(
        {row["trace_id"]: Trace.from_lists(json.loads(row["links"])) for row in traces},
        list(map(LoggedError._make, rows(f"{errors} order by error_id"))),
        {row["seq"]: (row["error_id"], row["joined_by"]) for row in reasons},
    )
