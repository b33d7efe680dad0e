"""Writes runs into a study, one transaction each."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from restmeter import queries
from restmeter.config.names import RunName
from restmeter.errors import RestmeterError
from restmeter.openapi import Specification
from restmeter.store.bulk import pages_of_run
from restmeter.store.database import Database
from restmeter.store.specs import SpecWriter
from restmeter.store.write_behind import write_behind

Row = Mapping[str, Any]
# Rows for one of the store's tables, without their run_id. Runs share `code` and `traces`.
Part = tuple[str, pa.Table]

# What comes from coverage dumps. It outlives them, if a run is read again once they are gone.
_COVERAGE_TABLES = (
    "samples",
    "samplings",
    "class_rises",
    "line_parts",
    "line_sets",
    "request_sets",
)


def name_of(run: Row) -> RunName:
    """The name of the run in a row of `_store.runs`."""
    return RunName(run["api"], run["tool"], run["run"])


class Writer:
    """Changes the runs of one database, during one load. `runs` mirrors `_store.runs`."""

    def __init__(self, database: Database) -> None:
        self._db = database
        stored = database.records("select * from _store.runs order by run_id")
        self.runs: dict[RunName, Row] = {name_of(run): run for run in stored}
        self.specs = SpecWriter(database)

    @cached_property
    def _run_tables(self) -> list[str]:
        """The tables whose rows belong to a run, and are copied and deleted with it."""
        # Not from duckdb_columns(), which would bind every view.
        return [
            name
            for name in self._db.store_tables()
            if "run_id" in self._db.table(f"from _store.{name} limit 0").column_names
        ]

    def bound_memory(self) -> None:
        """Limit DuckDB's memory while it writes a file.

        It would otherwise keep all that it wrote, while memory lasts.
        """
        self._db.execute("set memory_limit = '1GB'")
        # Each checkpoint compresses the last rows again, so there should not be one a run.
        self._db.execute("set checkpoint_threshold = '200MB'")
        # By default, five full row groups of a long run wait in memory to be written together.
        self._db.execute("set write_buffer_row_group_count = 1")

    def add(self, run: Row, spec: Specification | None, parts: Iterable[Part]) -> None:
        """Store a run with its specification and rows, in place of its earlier version if any."""
        with self._storing_run(run) as run_id:
            self.specs.add(spec)
            self._db.insert("runs", pa.Table.from_pylist([run]), run_id=run_id)
            write_behind(parts, partial(self._add_part, run_id=run_id))
            self._db.execute(queries.read("load/finish_run"))

    def _add_part(self, table: str, rows: pa.Table, run_id: int) -> None:
        if table == "traces":
            self._add_traces(rows)
        elif table != "code":
            self._db.insert(table, rows, run_id=run_id)
        elif not self._has_build(rows["build_id"][0].as_py()):
            self._db.insert(table, rows)

    def copy(self, catalog: str, run: Row, keep: int, dropped: Iterable[str]) -> None:
        """Take a run from an attached study, with `dropped` columns only for 5XX exchanges."""
        changes = {"runs": f", {min(keep, run['keep']):d} as keep"}
        with self._storing_run(run) as run_id:
            self.specs.copy(catalog, run["spec_id"] or run.get("inferred_id"))
            build_id = self._db.value(
                f"select build_id from {catalog}._store.samplings where run_id = ?", [run["run_id"]]
            )
            if build_id and not self._has_build(build_id):
                self._db.execute(
                    "insert into _store.code by name "
                    f"select * from {catalog}._store.code where build_id = ?",
                    [build_id],
                )
            tables = self._db.store_tables(catalog)  # a study of format 1 has fewer
            if "traces" in tables:
                self._add_traces(
                    self._db.table(
                        f"from {catalog}._store.traces where trace_id in "
                        f"(select trace_id from {catalog}._store.trace_labels where run_id = ?)",
                        [run["run_id"]],
                    )
                )
            for table in filter(tables.__contains__, self._run_tables):
                if table == "requests":
                    self._copy_requests(catalog, run, run_id, dropped)
                    continue
                self._db.execute(
                    f"insert into _store.{table} by name "
                    f"select * replace ({run_id:d} as run_id {changes.get(table, '')}) "
                    f"from (from {catalog}._store.{table} where run_id = {run['run_id']:d})"
                )

    def _copy_requests(self, catalog: str, run: Row, run_id: int, dropped: Iterable[str]) -> None:
        with self._db.second_connection(catalog) as source:
            stored = source.table("from _store.requests limit 0").column_names  # fewer in format 1
            changes = "".join(
                f", if(status >= 500, {c}, null) as {c}" for c in dropped if c in stored
            )
            select = f"select * replace (seq as seq {changes}) from _store.requests"
            for page in pages_of_run(source, select, run["run_id"]):
                self._db.insert("requests", page.drop_columns("run_id"), run_id=run_id)

    @contextmanager
    def relabelling(self, run: Row, changes: Row, spec: Specification | None) -> Iterator[None]:
        """A transaction in which a stored run gets other labels, and these `changes` to its row."""
        with self._db.transaction():
            self.specs.add(spec)
            yield
            self.update(run, changes)
            self._db.execute(f"set variable loading = {run['run_id']:d}")
            self._db.execute(queries.read("load/finish_run"))

    def replace_parts(self, run: Row, parts: Iterable[Part]) -> None:
        """While `relabelling`, replace what a run has in the tables that `parts` names."""
        cleared = set()
        for table, rows in parts:
            if table not in cleared:
                self._delete_rows(table, run["run_id"])
                cleared.add(table)
            self._db.insert(table, rows, run_id=run["run_id"])

    def set_labels(self, run: Row, labels: pa.Table) -> None:
        """While `relabelling`, set some columns of the requests whose `seq` is among `labels`."""
        span = pc.min_max(labels["seq"]).as_py()
        rows = (
            f"run_id = {run['run_id']:d} and requests.seq between {span['min']} and {span['max']}"
        )
        self._db.update("requests", labels, key="seq", where=rows)

    def update(self, run: Row, changes: Row) -> None:
        """Set some columns of a run's row in `_store.runs`."""
        assignments = ", ".join(f"{column} = ?" for column in changes)
        self._db.execute(
            f"update _store.runs set {assignments} where run_id = ?",
            [*changes.values(), run["run_id"]],
        )
        self._reload_run(run["run_id"])

    def set_skipped_tools(self, names: Iterable[RunName], tools: list[str]) -> None:
        """Note which tools the experiment of these stored runs skips on their API."""
        if stale := [name for name in names if self.runs[name]["skipped_tools"] != tools]:
            self._db.execute(
                "update _store.runs set skipped_tools = ? where run_id in ?",
                [tools, [self.runs[name]["run_id"] for name in stale]],
            )
            self.runs |= {name: {**self.runs[name], "skipped_tools": tools} for name in stale}

    @contextmanager
    def _storing_run(self, run: Row) -> Iterator[int]:
        """A transaction that gives a run its id, and at the end replaces its earlier version."""
        run_id: int = self._db.value("select coalesce(max(run_id), 0) + 1 from _store.runs")
        with self._db.transaction():
            self._db.execute(f"set variable loading = {run_id:d}")
            yield run_id
            if old := self.runs.get(name_of(run)):
                self._refuse_another_log(old, run_id, run)
            else:
                old = self._unnamed_twin(run, run_id)
            if old:
                self._supersede(old, run_id)
            if self._has_samples(run_id):
                self._db.execute(queries.read("load/place_samples"))
        if old:
            del self.runs[name_of(old)]
        self._reload_run(run_id)

    def _count_lost_requests(self, old_id: int, new_id: int) -> int:
        ids = {"old": old_id, "new": new_id}
        return int(self._db.value(queries.read("load/lost_requests"), ids))

    def _unnamed_twin(self, run: Row, run_id: int) -> Row | None:
        """The same log, stored before it had a name. Keeping both would count it twice."""
        twins = (
            old
            for old in self.runs.values()
            if (old["source"], old["tool"]) == (run["source"], "unknown")
        )
        whole = (old for old in twins if not self._count_lost_requests(old["run_id"], run_id))
        return next(whole, None)

    def _refuse_another_log(self, old: Row, run_id: int, run: Row) -> None:
        """Refuse to replace a run by a log that lacks some of its requests."""
        source = run["source"]
        (old_files, *old_hosts), (files, *hosts) = (r["fingerprint"].split() for r in (old, run))
        if old["source"] == source:  # the same files may be read again, for other hosts
            if old_files.partition(":")[0] == files.partition(":")[0]:
                return
            # Their fingerprint has changed if an earlier version stored them.
            if old_hosts != hosts and not self._count_lost_requests(run_id, old["run_id"]):
                return
        if lost := self._count_lost_requests(old["run_id"], run_id):
            first = "what it held before" if source == old["source"] else old["source"]
            shared = old["requests"] - lost
            twice = f" The {shared:,} requests that they share then count twice." * bool(shared)
            raise RestmeterError(
                f"{source} and {first} are different logs, both named {'/'.join(name_of(old))}. "
                f"The earlier one stays, since the later lacks {lost:,} of its requests. "
                f"To keep both, ingest the later one alone with --name API/TOOL/RUN.{twice}"
            )

    def _supersede(self, old: Row, run_id: int) -> None:
        """Delete a run's earlier version.

        The new one takes over its budget, its skipped tools and, if it has none, its coverage.
        """
        ids = {"old": old["run_id"], "new": run_id}
        if not self._has_samples(run_id):
            for table in _COVERAGE_TABLES:
                self._db.execute(
                    f"update _store.{table} set run_id = $new where run_id = $old", ids
                )
        for column in ("ingest_budget_s", "skipped_tools"):
            if old[column] is not None:
                self._db.execute(
                    f"update _store.runs set {column} = ? where run_id = ?", [old[column], run_id]
                )
        for table in self._run_tables:
            self._delete_rows(table, old["run_id"])
        self._db.execute(
            "delete from _store.code where build_id not in "
            "(select build_id from _store.samplings where build_id is not null)"
        )
        self._db.execute(
            "delete from _store.traces "
            "where trace_id not in (select trace_id from _store.trace_labels)"
        )

    def _delete_rows(self, table: str, run_id: int) -> None:
        """Delete a run's rows, with their spacers."""
        self._db.execute(f"delete from _store.{table} where run_id in ({run_id:d}, {-run_id:d})")

    def _add_traces(self, traces: pa.Table) -> None:
        """Store those that no other run has."""
        ids = traces["trace_id"].to_pylist()
        query = "select list(trace_id) from _store.traces where trace_id in ?"
        stored = set(self._db.value(query, [ids]) or ()) if ids else set()
        if len(stored) < len(ids):
            self._db.insert("traces", traces.filter([name not in stored for name in ids]))

    def _has_build(self, build_id: str) -> bool:
        query = "select 1 from _store.code where build_id = ? limit 1"
        return bool(self._db.value(query, [build_id]))

    def _has_samples(self, run_id: int) -> bool:
        return bool(
            self._db.value("select count(*) from _store.samples where run_id = ?", [run_id])
        )

    def _reload_run(self, run_id: int) -> None:
        (run,) = self._db.records("select * from _store.runs where run_id = ?", [run_id])
        self.runs[name_of(run)] = run
