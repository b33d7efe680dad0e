"""Measures runs at an equal budget, and sets aside those that failed their audit."""

from collections import defaultdict
from statistics import median

from restmeter.errors import warn
from restmeter.metrics.advice import check_selection
from restmeter.metrics.comparison.columns import NAME, Row, join_names, name_of
from restmeter.metrics.session import Session

_SHORT = 0.5  # of the median run on the same API


def measure_at_equal_budget(session: Session, keep_failed: bool) -> list[Row]:
    """Every run's metrics. `left_out` marks those that must not count."""
    session.database()
    settings = session.current_settings()
    budget, until = settings.budget_s, settings.until_s
    if budget and (until is None or until > budget):
        with session.variables(until_s=budget):
            check_selection(session.database(), session.current_settings())
            return measure_at_equal_budget(session, keep_failed)
    rows: list[Row] = session.select("select * from main.run_metrics").to_pylist()
    failed = defaultdict(set)
    for row in session.select("select * from main.audit where severity = 'error'").to_pylist():
        failed[_run_key(row)].add(row["check"])
    if failed:
        warn(
            "%s, whose audit has errors: %s. For details, run: restmeter check%s",
            f"{'kept' if keep_failed else 'left out'} {len(failed)} of {len(rows)} runs",
            join_names(
                f"{'/'.join(key)} ({', '.join(sorted(failed[key]))})" for key in sorted(failed)
            ),
            "" if keep_failed else ". To count them, give compare or league --keep-failed",
        )
    for row in rows:
        row["left_out"] = not keep_failed and _run_key(row) in failed
    if settings.max_requests:
        whole = {_run_key(r): r["requests"] for r in session.select("from main.runs").to_pylist()}
        for api in sorted({row["api"] for row in rows if not row["left_out"]}):
            kept = [row for row in rows if row["api"] == api and not row["left_out"]]
            _settle_request_budget(session, kept, [whole[_run_key(row)] for row in kept])
    return rows


def _settle_request_budget(session: Session, rows: list[Row], sizes: list[int]) -> None:
    """Warn of one API's short runs and, under `smallest`, measure its rows again if need be.

    A run that is left out must not set the others' budget.
    """
    api, budget = rows[0]["api"], rows[0]["budget_requests"]
    if session.current_settings().max_requests != "smallest":
        if short := [name_of(row) for row, size in zip(rows, sizes, strict=True) if size < budget]:
            warn("these runs ended before request %d: %s.", budget, join_names(short))
        return
    if budget < min(sizes):
        with session.variables(max_requests=min(sizes)):
            again = {_run_key(r): r for r in session.select("from main.run_metrics").to_pylist()}
        for row in rows:
            row.update(again[_run_key(row)])
    if min(sizes) < _SHORT * median(sizes):
        warn(
            "%s sent only %d requests, which shrinks everyone's budget on %s, where the median "
            "run sent %d. To choose the budget, use --max-requests N.",
            *(name_of(rows[sizes.index(min(sizes))]), min(sizes), api, median(sizes)),
        )


def _run_key(row: Row) -> tuple[str, ...]:
    return tuple(row[key] for key in NAME)
