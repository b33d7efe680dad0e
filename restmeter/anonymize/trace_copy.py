"""Writes what a run's server logged as a `traces.jsonl` that is already joined."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from restmeter import queries
from restmeter.anonymize.traces import redact_frames, redact_types, with_stand_in_type
from restmeter.export.destinations import Run, write_new_file
from restmeter.faults.traces import Trace
from restmeter.ingest.server_logs import trace_file
from restmeter.ingest.server_logs.files import TRACE_FILE, find_server_logs
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.redaction.text import Scrubber
from restmeter.store.database import Database

_TRACES = (
    "select trace_id, links from _store.traces "
    "semi join (from _store.logged_errors where run_id = ?) using (trace_id)"
)
_SILENT = "select seq from _store.reasons where run_id = ? and error_id is null order by seq"
_NOTES = "select code from _store.notes where run_id = ?"


class TraceCopy:
    """The logged errors of one run. It sees the run's rows pass, and is then written."""

    def __init__(self, database: Database, run: Run, scrubber: Scrubber) -> None:
        self._scrubber, key = scrubber, [run["run_id"]]
        scrubber.next_exchange()
        self._traces = {
            row["trace_id"]: redact_frames(Trace.from_json(row["links"]), scrubber)
            for row in database.records(_TRACES, key)
        }
        self._errors = database.records(queries.read("select/anonymize_errors"), key)
        self._silent = [row["seq"] for row in database.records(_SILENT, key)]
        self._new_seqs: dict[int, int] = {}  # a cut by time may leave gaps
        codes = {row["code"] for row in database.records(_NOTES, key)}
        self._was_damaged = "damaged-server-log" in codes
        # A log without traces says something too.
        logs = find_server_logs(Path(run["source"]), run["api"])
        self._had_log = bool(logs) and "foreign-server-log" not in codes

    def following(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Pass on rows that were just redacted, while the scrubber knows their short secrets."""
        errors_of = defaultdict(list)
        for error in self._errors:
            errors_of[error["seq"]].append(error)
        named = errors_of.keys() | self._silent
        for position, row in enumerate(rows, 1):
            if row.seq in named:
                self._new_seqs[row.seq] = position
                for error in errors_of[row.seq]:
                    error["trace"] = self._redacted(error)
            yield row

    def write(self, folder: Path) -> None:
        if self._errors or self._silent or self._had_log or self._was_damaged:
            write_new_file(folder / TRACE_FILE, self._lines())

    def _lines(self) -> Iterator[str]:
        self._scrubber.next_exchange()
        seqs = self._new_seqs
        silent = [seqs[seq] for seq in self._silent if seq in seqs]
        yield trace_file.first_line(silent=silent, was_damaged=self._was_damaged)
        for error in self._errors:
            yield trace_file.error_line(
                (error.get("trace") or self._redacted(error)).to_json(),
                time=error["logged_at"],
                seq=seqs.get(error["seq"]),
                joined_by=error["joined_by"],
                is_reason=error["is_reason"],
            )

    def _redacted(self, error: dict[str, Any]) -> Trace:
        trace = redact_types(self._traces[error["trace_id"]], self._scrubber)
        if error["messages"] and not trace.root.kind:
            return with_stand_in_type(trace, trace.with_messages(error["messages"]))
        return trace
