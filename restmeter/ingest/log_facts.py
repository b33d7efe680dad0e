"""What a study keeps of a run's server logs, so that it can be labelled again without them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from restmeter.faults.ids import storable
from restmeter.faults.traces import Trace, render
from restmeter.store.database import Database
from restmeter.store.writer import Part

# How an error was found to be a request's. The last is only the likeliest join.
JOINS = ("id", "request", "time", "order", "unsure")
UNSURE = JOINS[-1]
ERRORS = pa.schema(
    {
        "error_id": pa.int64(),  # its position
        "file": pa.string(),
        "line": pa.int64(),
        "logged_at": pa.float64(),
        "trace_id": pa.string(),
        "messages": pa.list_(pa.string()),
        "seq": pa.int64(),
        "joined_by": pa.string(),
    }
)
REASONS = pa.schema({"seq": pa.int64(), "error_id": pa.int64(), "joined_by": pa.string()})
_PART_ROWS = 50_000


@dataclass
class LogFacts:
    """One run's rows of `_store.traces`, `logged_errors` and `reasons`, the last by `seq`."""

    traces: dict[str, Trace] = field(default_factory=dict)
    errors: pa.Table = field(default_factory=ERRORS.empty_table)
    reasons: pa.Table = field(default_factory=REASONS.empty_table)

    def parts(self) -> Iterator[Part]:
        """The rows to store."""
        if self.traces:
            traces = self.traces.values()
            texts = [storable(render(trace)) for trace in traces]
            links = [trace.to_json() for trace in traces]
            yield "traces", pa.table({"trace_id": [*self.traces], "links": links, "text": texts})
        for name, rows in (("logged_errors", self.errors), ("reasons", self.reasons)):
            yield from (
                (name, rows.slice(at, _PART_ROWS)) for at in range(0, len(rows), _PART_ROWS)
            )

    def explanations(self) -> Iterator[tuple[int, bool, str | None, list[str]]]:
        """Each failure that the log speaks of: its seq, if that is sure, and what was logged."""
        for batch in self.reasons.to_batches(10_000):
            errors = self.errors.select(["trace_id", "messages"]).take(batch["error_id"])
            columns = batch["seq"], batch["joined_by"], *errors.columns
            for seq, how, trace_id, messages in zip(*(c.to_pylist() for c in columns), strict=True):
                yield seq, how != UNSURE, trace_id, messages or []


def stored_log_facts(database: Database, run_id: int) -> LogFacts:
    """Undo `LogFacts.parts`."""

    def rows(table: str, schema: pa.Schema) -> pa.Table:
        query = f"select {', '.join(schema.names)} from _store.{table} where run_id = ? order by 1"
        return database.table(query, [run_id])

    traces = database.records(
        "from _store.traces semi join (from _store.trace_labels where run_id = ?) using (trace_id)",
        [run_id],
    )
    return LogFacts(
        {row["trace_id"]: Trace.from_json(row["links"]) for row in traces},
        rows("logged_errors", ERRORS),
        rows("reasons", REASONS),
    )
