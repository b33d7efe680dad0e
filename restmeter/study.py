"""The Python interface."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import duckdb
import pyarrow as pa

from restmeter import export
from restmeter.config.settings import Options, PathLike, Settings
from restmeter.errors import RestmeterError
from restmeter.formats.remote import is_url
from restmeter.ingest.discovery import find_runs
from restmeter.ingest.facts import Keep
from restmeter.ingest.loader import Loader
from restmeter.ingest.remote_runs import outline_source
from restmeter.metrics import audit, code_coverage
from restmeter.metrics.session import Session
from restmeter.store.database import Database, is_study
from restmeter.store.views import store_views

if TYPE_CHECKING:
    import polars as pl

log = logging.getLogger("restmeter")


class Study:
    """Runs to measure: study files, results trees, run folders or single logs.

    The keyword arguments are the command line's options. The sources are read when first needed,
    and never changed. Methods return polars frames.
    """

    def __init__(self, *sources: PathLike, **options: Unpack[Options]) -> None:
        if not sources:
            raise RestmeterError("no source was given. Name a study, a folder or a log.")
        settings = Settings(options)
        self._session = Session(_paths(sources, settings), settings)

    @classmethod
    def ingest(
        cls, *sources: PathLike, db: PathLike, bodies: bool = True, **options: Unpack[Options]
    ) -> Self:
        """Add what is new in the sources to the study file `db`, and return that study.

        Without sources, label the study's runs again under the given options.
        """
        path, settings = Path(db), Settings(options)
        paths = [s for s in _paths(sources, settings) if s.resolve() != path.resolve()]
        if not path.exists():
            if not paths:
                raise RestmeterError(f"{path} does not exist, and no source was given.")
            if len(paths) == 1 and not is_study(paths[0]):
                try:
                    find_runs(paths[0])  # a wrong source should leave no empty study behind
                except RestmeterError as error:
                    raise RestmeterError(settings.remotes.shown(str(error))) from None
        with closing(Database()) as database:
            database.open(path, write=True)
            try:
                store_views(database, settings.definitions)
                loader = Loader(database, settings, Keep.ALL if bodies else Keep.HEADERS)
                loader.update(paths)
            except duckdb.OperationalError as error:
                raise RestmeterError(
                    f"cannot write {path}: {error}\nThe runs stored so far are safe, and the same "
                    "command goes on from there."
                ) from None
        # Whatever labels runs has been applied, to the runs that it was meant for.
        study = cls(path)
        study._session.settings = settings.for_reading()
        study._session.report(loader)
        written = sum(loader.named.values())
        log.info(
            "%s: %d written, %d up to date, %d runs in all.",
            *(path, written, len(loader.named) - written, len(loader.writer.runs)),
        )
        return study

    @property
    def errors(self) -> list[str]:
        """Why each run that is missing from the results could not be read."""
        if not self._session.advised:  # nothing is loaded yet, and a CSV of results never is
            from restmeter.metrics.comparison.per_run_csv import is_csv

            if not any(map(is_csv, self._session.sources)):
                self._session.database([])
        return list(self._session.errors)

    def metrics(self) -> "pl.DataFrame":
        """One row per run: the view `run_metrics`."""
        rows = self._view("run_metrics")
        audit.mention_errors(self._session)
        return rows

    def operations(self, *, unmatched: bool = False) -> "pl.DataFrame":
        """What each operation got in each run or, with `unmatched`, the requests that fit none."""
        return self._view("unmatched_requests") if unmatched else self._view("operations", Keep.ALL)

    def faults(
        self, *, by: Literal["signature", "bucket"] = "signature", sensitivity: bool = False
    ) -> "pl.DataFrame":
        """One row per API and fault signature, or per run and Jaccard bucket.

        `sensitivity` instead shows how each run's count of buckets moves with the threshold.
        """
        from restmeter.metrics import faults

        return to_frame(faults.answer(self._session, by, sensitivity))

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
        from restmeter.metrics import spec_coverage

        rows = spec_coverage.answer(
            self._session,
            items=items,
            undocumented=undocumented,
            tag=_several(tag),
            path=_several(path),
            skip_deprecated=skip_deprecated,
        )
        return to_frame(rows)

    def check(self) -> "pl.DataFrame":
        """The audit: one row for each error or warning about a run."""
        return to_frame(audit.answer(self._session))

    def curves(self, *, by: Literal["time", "requests"] = "time") -> "pl.DataFrame":
        """Each run's progress, as steps."""
        if by not in ("time", "requests"):
            raise RestmeterError(f"by is {by!r}. Use time or requests.")
        return self._view("time_curves" if by == "time" else "request_curves")

    def code_coverage(
        self,
        *,
        by: Literal["package", "class"] | None = None,
        unreached: bool = False,
        only_one_tool: bool = False,
        line: str | None = None,
    ) -> "pl.DataFrame":
        """Each run's coverage by package or by class, or the answer to one other question.

        `unreached` lists the lines that no run covered, and `only_one_tool` those that a single
        tool did. `line="FILE:LINE"` lists the requests that came just before it was first covered.
        """
        select = self._session.select
        return to_frame(code_coverage.answer(select, by, unreached, only_one_tool, line))

    def sql(
        self, query: str, params: Sequence[Any] | Mapping[str, Any] | None = None
    ) -> "pl.DataFrame":
        """Any DuckDB query over the views, with values for its `?` or `$name` parameters."""
        return to_frame(self._session.ask(query, params))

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

        return to_frame(compare(self._session, _several(metric), table, keep_failed, seed))

    def league(
        self,
        *,
        baseline: str | Sequence[str] = (),
        missing: str | None = None,
        keep_failed: bool = False,
    ) -> "pl.DataFrame":
        """Each tool's REST League scores. `missing` says how to count a tool that lacks an API."""
        from restmeter.metrics.comparison import league

        return to_frame(league(self._session, _several(baseline), missing, keep_failed))

    def report(
        self,
        out: PathLike,
        *,
        figures: PathLike | None = None,
        baseline: str | Sequence[str] = (),
        missing: str | None = None,
    ) -> None:
        """Write one HTML page and, into the folder `figures`, its figures and LaTeX tables."""
        from restmeter import report

        report.write(self._session, Path(out), _maybe(figures), _several(baseline), missing)

    def gate(
        self,
        *,
        minimum: Mapping[str, float | str] | None = None,
        baseline: PathLike | None = None,
        save_baseline: PathLike | None = None,
        junit: PathLike | None = None,
        summary: PathLike | None = None,
    ) -> "pl.DataFrame":
        """One row per check, with `passed`. `minimum` is as in `{"line_coverage": "80%"}`."""
        from restmeter import gate

        paths = map(_maybe, (baseline, save_baseline, junit, summary))
        return to_frame(gate.run(self._session, minimum or {}, *paths))

    def export(self, *, to: str, out: PathLike) -> None:
        """Write the study for other programs: as `parquet`, `restgym`, `har` or `wfc`."""
        export.write(self._session, to, Path(out))

    def anonymize(
        self, out: PathLike, *, mask: bool = False, key_file: PathLike | None = None
    ) -> None:
        """Copy the runs into the new folder `out`, without their sensitive values."""
        from restmeter import anonymize

        anonymize.write(self._session, Path(out), mask=mask, key_file=_maybe(key_file))

    def scenarios(
        self, *, identity: str | Sequence[str] = (), gap: str | None = None, graph: bool = False
    ) -> "pl.DataFrame":
        """One row per step of each common sequence of calls or, with `graph`, per dependency."""
        from restmeter.suites.scenarios import finding

        return to_frame(finding.answer(self._session, identity, gap, graph))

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
    ) -> None:
        """Write a test suite made from the traffic. `values` and `patterns` are by field."""
        from restmeter.suites.generation import builder

        builder.generate(
            self._session,
            Path(out),
            seed=seed,
            max_values=max_values,
            values=values,
            patterns=patterns,
            operations=_several(operations),
            changed_since=_maybe(changed_since),
            identity=_several(identity),
            gap=gap,
        )

    def close(self) -> None:
        """Release the study file. A later call opens it again."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _view(self, name: str, keep: Keep = Keep.FAULTS) -> "pl.DataFrame":
        return to_frame(self._session.select(f"select * from main.{name}", keep=keep))


def to_frame(rows: pa.Table) -> "pl.DataFrame":
    import polars as pl

    return pl.DataFrame(rows)


def _several(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _maybe(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def _paths(sources: Sequence[PathLike], settings: Settings) -> list[Path]:
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        raise RestmeterError("each source must be a path. For a list, write Study(*paths).")
    paths = [outline_source(settings.remotes, str(s)) if is_url(s) else Path(s) for s in sources]
    for path in paths:
        if not path.exists():
            raise RestmeterError(f"{path} does not exist.")
    return paths
