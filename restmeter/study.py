"""The Python interface. Each method is one question to `metrics/` or to a package above it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, Self, TypeVar, Unpack

import pyarrow as pa

from restmeter.config.settings import Options, PathLike, Settings
from restmeter.errors import RestmeterError, collecting_warnings
from restmeter.export import write_export
from restmeter.ingest.failures import NothingRead
from restmeter.ingest.study_file import log_progress, update_study
from restmeter.metrics.audit import audit_runs
from restmeter.metrics.code_coverage import measure_code_coverage
from restmeter.metrics.curves import list_curves
from restmeter.metrics.operations import list_operations, list_unmatched_requests
from restmeter.metrics.run_metrics import measure_runs
from restmeter.metrics.session import Session

if TYPE_CHECKING:
    import polars as pl

P = ParamSpec("P")
T = TypeVar("T")


class Study:
    """Runs to measure: study files, results trees, run folders or single logs.

    The keyword arguments are the command line's options. The sources are read when first needed,
    and never changed. Methods return polars frames. Threads may share a study, and take turns.
    """

    def __init__(self, *sources: PathLike, **options: Unpack[Options]) -> None:
        self._session = Session.for_sources(sources, options)

    @classmethod
    def ingest(
        cls, *sources: PathLike, db: PathLike, bodies: bool = True, **options: Unpack[Options]
    ) -> Self:
        """Add what is new in the sources to the study file `db`, and return that study.

        Without sources, label the study's runs again under the given options.
        """
        with collecting_warnings(warnings := list[str]()):
            settings = Settings(options)
            loader = update_study(Path(db), sources, settings, bodies=bodies)
        study = cls(db)
        # Whatever labels runs has been applied, to the runs that it was meant for.
        study._session.settings, study._session.warnings = settings.for_reading(), warnings
        study._session.ingest_failures = study._session.report_failures(loader)
        log_progress(Path(db), loader)
        return study

    @property
    def errors(self) -> list[str]:
        """Why each run that is missing from the results could not be read."""
        with self._session.question() as session:
            _read_once(session)
            return session.errors

    @property
    def warnings(self) -> list[str]:
        """Each distinct warning so far: about the sources, and from each method called."""
        with self._session.question() as session:
            with suppress(NothingRead):  # the methods raise that
                _read_once(session)
            return list(session.warnings)

    def metrics(self) -> "pl.DataFrame":
        """One row per run: the view `run_metrics`."""
        return self._rows(measure_runs)

    def operations(self, *, unmatched: bool = False) -> "pl.DataFrame":
        """What each operation got in each run or, with `unmatched`, the requests that fit none."""
        return self._rows(list_unmatched_requests if unmatched else list_operations)

    def faults(
        self,
        *,
        by: Literal["cause", "signature", "bucket", "logged"] = "signature",
        sensitivity: bool = False,
    ) -> "pl.DataFrame":
        """One row per API and fault cause or signature, or per run and Jaccard bucket.

        `by="logged"` lists the other errors in the server's log, which are no faults.
        `sensitivity` instead shows how each run's count of buckets moves with the threshold.
        """
        from restmeter.metrics.faults import list_faults

        return self._rows(list_faults, by, sensitivity)

    def spec_coverage(
        self,
        *,
        items: bool = False,
        undocumented: bool = False,
        tag: str | Sequence[str] = (),
        path: str | Sequence[str] = (),
        skip_deprecated: bool = False,
    ) -> "pl.DataFrame":
        """How much of the specification each run tested, by criterion.

        `items` lists each documented item, and `undocumented` what was seen but is not documented.
        """
        from restmeter.metrics.spec_coverage import measure_spec_coverage

        return self._rows(
            measure_spec_coverage,
            items=items,
            undocumented=undocumented,
            tag=_as_tuple(tag),
            path=_as_tuple(path),
            skip_deprecated=skip_deprecated,
        )

    def conformance(self) -> "pl.DataFrame":
        """What breaks the specification or HTTP, by operation and field, each with an example."""
        from restmeter.metrics.conformance import list_findings

        return self._rows(list_findings)

    def check(self) -> "pl.DataFrame":
        """The audit: one row for each error or warning about a run."""
        return self._rows(audit_runs)

    def curves(self, *, by: Literal["time", "requests"] = "time") -> "pl.DataFrame":
        """Each run's progress, as steps."""
        return self._rows(list_curves, by)

    def code_coverage(
        self,
        *,
        by: Literal["package", "class"] | None = None,
        unreached: bool = False,
        only_one_tool: bool = False,
        line: str | None = None,
        operation: str | None = None,
        suspects: bool = False,
        diff: PathLike | None = None,
    ) -> "pl.DataFrame":
        """Each run's coverage by package or by class, or the answer to one other question.

        `unreached` lists the lines that no run covered, and `only_one_tool` those that a single
        tool did. `line="FILE:LINE"` lists the request that first ran it, or those that may have.
        `diff`, a file or a git revision, lists the changed lines. For runs with `--per-request`,
        `operation` lists the code behind one, and `suspects` ranks lines for faults with no trace.
        """
        return self._rows(
            measure_code_coverage,
            by=by,
            unreached=unreached,
            only_one_tool=only_one_tool,
            line=line,
            operation=operation,
            suspects=suspects,
            diff=diff,
        )

    def sql(
        self, query: str, params: Sequence[Any] | Mapping[str, Any] | None = None
    ) -> "pl.DataFrame":
        """Any DuckDB query over the views, with values for its `?` or `$name` parameters.

        What it sets or creates lasts until `close`, and the other methods follow its variables.
        """
        return self._rows(Session.run_user_sql, query, params)

    def compare(
        self,
        *,
        metric: str | Sequence[str] = (),
        table: Literal["pairs", "medians", "ranks"] = "pairs",
        keep_failed: bool = False,
        seed: int = 0,
    ) -> "pl.DataFrame":
        """Statistics on the tools: each pair on each API, each one's median, or ranks across APIs.

        Here and in `league`, a source may also be a CSV file with one row per run.
        """
        from restmeter.metrics.comparison import compare

        return self._rows(compare, _as_tuple(metric), table, keep_failed, seed)

    def league(
        self,
        *,
        baseline: str | Sequence[str] = (),
        missing: str | None = None,
        keep_failed: bool = False,
        faults: Literal["causes", "buckets"] = "buckets",
    ) -> "pl.DataFrame":
        """Each tool's REST League scores. `missing` says how to count a tool that lacks an API.

        With `faults="causes"`, fault causes stand in for the competition's Jaccard buckets.
        """
        from restmeter.metrics.comparison import league

        return self._rows(league, _as_tuple(baseline), missing, keep_failed, faults)

    def report(
        self,
        out: PathLike,
        *,
        figures: PathLike | None = None,
        baseline: str | Sequence[str] = (),
        missing: str | None = None,
    ) -> None:
        """Write one HTML page and, into the folder `figures`, its figures and LaTeX tables."""
        from restmeter.report import write_report

        self._ask(write_report, Path(out), _optional_path(figures), _as_tuple(baseline), missing)

    def gate(
        self,
        *,
        min: Mapping[str, float | str] | None = None,
        minimum: Mapping[str, float | str] | None = None,
        baseline: PathLike | None = None,
        save_baseline: PathLike | None = None,
        junit: PathLike | None = None,
        summary: PathLike | None = None,
        fail_on_logged: bool = False,
        diff: PathLike | None = None,
        skip: str | Sequence[str] = (),
        accept: str | Sequence[str] = (),
        max_slowdown: str | None = None,
    ) -> "pl.DataFrame":
        """One row per check, with `passed`. `min` is as in `{"line_coverage": "80%"}`.

        `minimum` is another name for `min`. With `fail_on_logged`, any other error in the
        server's log fails too, unless the baseline knows it. `diff` is the file or the git revision
        that the minimum `changed_lines` is about.

        `skip` turns checks off by their `kind`, and `accept` lets changes pass by their `id`.
        `max_slowdown`, such as "500ms", is how much slower an operation may have become.
        """
        from restmeter.config.gate import gate_choices
        from restmeter.gate import run_gate

        if min and minimum:
            raise RestmeterError("min and minimum are one argument. Give only min.")
        least = min or minimum or {}
        if not isinstance(least, Mapping):
            raise RestmeterError(f'min is {least!r}. Write it as {{"line_coverage": "80%"}}.')
        paths = map(_optional_path, (baseline, save_baseline, junit, summary))
        choices = gate_choices(self._session.settings, skip, accept, max_slowdown)
        return self._rows(
            run_gate, least, *paths, fail_on_logged=fail_on_logged, diff=diff, choices=choices
        )

    def export(
        self,
        *,
        to: str,
        out: PathLike,
        baseline: str | Sequence[str] = (),
        missing: str | None = None,
    ) -> None:
        """Write the study as `parquet`, `restgym`, `har` or `wfc`, or an `openapi` draft of it.

        `package` is a replication package, whose report takes `baseline` and `missing`.
        """
        self._ask(write_export, to, Path(out), _as_tuple(baseline), missing)

    def anonymize(
        self, out: PathLike, *, mask: bool = False, key_file: PathLike | None = None
    ) -> None:
        """Copy the runs into the new folder `out`, without their sensitive values."""
        from restmeter.anonymize.results_tree import write_anonymous_copy

        self._ask(write_anonymous_copy, Path(out), mask, _optional_path(key_file))

    def scenarios(
        self, *, identity: str | Sequence[str] = (), gap: str | None = None, graph: bool = False
    ) -> "pl.DataFrame":
        """One row per step of each common sequence of calls or, with `graph`, per dependency."""
        from restmeter.suites.scenarios.finding import list_scenarios

        return self._rows(list_scenarios, identity, gap, graph)

    def generate(
        self,
        out: PathLike,
        *,
        seed: int = 0,
        max_values: int | None = None,
        values: Mapping[str, Sequence[Any]] | None = None,
        patterns: Mapping[str, str] | None = None,
        operations: str | Sequence[str] = (),
        changed_since: PathLike | None = None,
        identity: str | Sequence[str] = (),
        gap: str | None = None,
        max_tests: int | None = None,
        exclude: str | Sequence[str] = (),
    ) -> None:
        """Write a test suite made from the traffic. `values` and `patterns` are by field.

        No test calls an operation in `exclude`, where `*` stands for any text.
        """
        from restmeter.suites.generation import builder

        self._ask(
            builder.generate,
            Path(out),
            seed=seed,
            max_values=max_values,
            values=values,
            patterns=patterns,
            operations=_as_tuple(operations),
            changed_since=_optional_path(changed_since),
            identity=_as_tuple(identity),
            gap=gap,
            max_tests=max_tests,
            exclude=_as_tuple(exclude),
        )

    def close(self) -> None:
        """Release the study file, and what `sql` set or created. A later call opens it again."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(
        self, question: Callable[Concatenate[Session, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with self._session.question() as session:
            return question(session, *args, **kwargs)

    def _rows(
        self,
        question: Callable[Concatenate[Session, P], pa.Table],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self._ask(question, *args, **kwargs))


def _read_once(session: Session) -> None:
    """Read the sources if no question has. A CSV of results is read only by `compare`."""
    if not session.has_read:
        from restmeter.metrics.comparison.per_run_csv import is_csv

        if not any(map(is_csv, session.sources)):
            session.database()


def _as_tuple(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _optional_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
