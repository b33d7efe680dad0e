"""The runs to compare, from logs or from CSV files, once they are known to be comparable."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import pyarrow as pa

from restmeter import queries
from restmeter.config.settings import Settings
from restmeter.errors import RestmeterError, warn
from restmeter.metrics.comparison.columns import (
    BUDGETS,
    METRICS,
    NAME,
    USUAL,
    Row,
    join_names,
    name_of,
)
from restmeter.metrics.comparison.measuring import measure_at_equal_budget, skipped_pairs
from restmeter.metrics.comparison.per_run_csv import is_csv, read_runs
from restmeter.metrics.session import Session
from restmeter.store.database import Database

_SAME_BUDGET = 0.01  # budgets this close to each other count as equal
_PAIRS = pa.schema({"api": pa.string(), "tool": pa.string()})
_VALUES = pa.schema([*((key, pa.string()) for key in (*NAME, "metric")), ("value", pa.float64())])


@dataclass(frozen=True)
class Results:
    """The runs that count, one row each, from which every table and score is made.

    `apis` and `tools` include those whose runs all failed. `skipped` has each API and tool among
    them that their experiment skips, and so has no run here.
    """

    rows: list[Row]
    apis: list[str]
    tools: list[str]
    skipped: tuple[tuple[str, str], ...] = ()

    def choose(self, metrics: Sequence[str] = ()) -> tuple[str, ...]:
        """The metrics asked for, or else the usual ones that some run has."""
        known = [m for m in METRICS if any(row[m] is not None for row in self.rows)]
        for metric in metrics:
            if metric not in known:
                raise RestmeterError(f"no run has the metric {metric!r}. Use: {', '.join(known)}.")
        return tuple(dict.fromkeys(metrics or [m for m in known if m in USUAL] or known))

    def missing_pairs(self) -> list[str]:
        """Each tool and API without a run that counts, but for those that are skipped."""
        known = {(row["api"], row["tool"]) for row in self.rows}.union(self.skipped)
        return [f"{t} on {a}" for a in self.apis for t in self.tools if (a, t) not in known]

    @cached_property
    def _database(self) -> Database:
        """An empty one, which ends with these results. Each query connects to it by itself."""
        return Database()

    def select(self, query: str, metrics: Sequence[str], **params: object) -> pa.Table:
        """Run a query of `select/` over `run_values`, a row per run and metric, and `skipped`."""
        values = [
            {key: row[key] for key in NAME} | {"metric": metric, "value": row[metric]}
            for row in self.rows
            for metric in metrics
        ]
        skipped = [{"api": api, "tool": tool} for api, tool in self.skipped]
        with self._database.second_connection("memory") as database:
            database.connection.register("skipped", pa.Table.from_pylist(skipped, _PAIRS))
            database.connection.register("run_values", pa.Table.from_pylist(values, _VALUES))
            return database.table(queries.read(f"select/{query}"), {"tools": self.tools, **params})


def load_results(session: Session, keep_failed: bool = False) -> Results:
    """Measure the session's runs, or read them from its CSV files.

    Runs of skipped pairs are left out. So are those whose audit has errors, unless `keep_failed`.
    """
    files = [source for source in session.sources if is_csv(source)]
    if files and len(files) < len(session.sources):
        raise RestmeterError(
            f"{files[0]} cannot be compared with logs. Make a CSV of those too: "
            "restmeter metrics SOURCE -o runs.csv"
        )
    rows = (
        _read_csv_files(files, session.settings)
        if files
        else measure_at_equal_budget(session, keep_failed)
    )
    kept = [row for row in rows if not row.get("left_out")]
    if not kept:
        raise RestmeterError(
            "no run is left to compare. To count runs whose audit has errors, add --keep-failed."
        )
    _warn_of_budgets(kept, "Write the CSV with --until" if files else "Use --budget")
    apis, tools = (sorted({row[key] for row in rows}) for key in ("api", "tool"))
    skipped = {} if files else skipped_pairs(session)
    return Results(kept, apis, tools, tuple(p for p in product(apis, tools) if p in skipped))


def _read_csv_files(files: list[Path], settings: Settings) -> list[Row]:
    """The selected runs of these files. They must be distinct, and measured in one way."""
    rows: list[Row] = [
        row | {"file": path} for path in dict.fromkeys(files) for row in read_runs(path)
    ]
    for key, wanted in (("api", settings.apis), ("tool", settings.tools)):
        known = sorted({row[key] for row in rows})
        if unknown := [name for name in wanted if name not in known]:
            raise RestmeterError(f"no run has the {key} {unknown[0]!r}. Use: {join_names(known)}.")
    if not (rows := [row for row in rows if settings.selects(row["api"], row["tool"])]):
        raise RestmeterError("no run has both that --api and that --tool.")
    for row in rows:
        kind = "requests" if row["budget_requests"] else "time" if row["budget_s"] else None
        row.setdefault("budget_kind", kind)
    for key, what in (("definitions", "definitions"), ("budget_kind", "kinds of budget")):
        kinds = {row[key]: row["file"] for row in rows if row[key]}
        if key == "definitions" and kinds and settings.definitions:
            kinds.setdefault(settings.definitions, "the settings")
        if len(kinds) > 1:
            found = " and ".join(f"{kind} in {file}" for kind, file in kinds.items())
            raise RestmeterError(f"cannot mix {what}: {found}. Measure all runs in one way.")
    for name, count in Counter(tuple(row[key] for key in NAME) for row in rows).items():
        if count > 1:
            raise RestmeterError(
                f"{join_names(map(str, files))}: the run {'/'.join(name)} is there {count} times. "
                "Remove or rename the repeats."
            )
    _refuse_other_budget(rows, settings)
    return rows


def _refuse_other_budget(rows: list[Row], settings: Settings) -> None:
    """Refuse a budget other than the CSV's own, since a CSV has no curves to cut."""
    asked = [("budget_s", settings.budget_s), ("budget_s", settings.until_s)]
    for key, budget in (*asked, ("budget_requests", settings.max_requests)):
        for row in rows if budget else ():
            if not row[key] or budget not in (row[key], "smallest"):
                raise RestmeterError(
                    f"{row['file']} has only final values, so {name_of(row)} cannot be cut at "
                    "another budget. Give the logs, or drop --budget, --until and --max-requests."
                )
    if settings.budget_s or settings.until_s:
        warn("a CSV's totals end at the budget only if it was written with --until.")


def _warn_of_budgets(rows: list[Row], advice: str) -> None:
    budgets = defaultdict(list)
    for row in rows:
        for key, unit in zip(BUDGETS, ("s", "requests"), strict=True):
            if row[key] is not None:
                budgets[row["api"], unit].append(row[key])
    if unequal := [
        f"{api} ({min(sizes):g} to {max(sizes):g} {unit})"
        for (api, unit), sizes in sorted(budgets.items())
        if min(sizes) < (1 - _SAME_BUDGET) * max(sizes)
    ]:
        warn(
            "budgets differ, which favours the longer runs, on %s. %s TIME or --max-requests N.",
            *(join_names(unequal), advice),
        )
