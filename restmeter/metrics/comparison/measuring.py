"""Measures runs at an equal budget, and sets aside those that failed or are skipped."""

from collections import defaultdict
from statistics import median

from restmeter import queries
from restmeter.errors import warn
from restmeter.metrics.advice import check_selection
from restmeter.metrics.comparison.columns import NAME, Row, join_names, name_of
from restmeter.metrics.session import Session
from restmeter.output.text import count_with_noun
from restmeter.queries.checks import PROVENANCE_CHECKS

_SHORT = 0.5  # of the median run on the same API


def measure_at_equal_budget(session: Session, keep_failed: bool) -> list[Row]:
    """Every run's metrics, less those of skipped pairs. `left_out` marks the failed ones."""
    session.database()
    settings = session.current_settings()
    budget, until = settings.budget_s, settings.until_s
    if budget and (until is None or until > budget):
        with session.variables(until_s=budget):
            check_selection(session.database(), session.current_settings())
            return measure_at_equal_budget(session, keep_failed)
    rows = _without_skipped(session, session.select("from main.run_metrics").to_pylist())
    compared = set(map(_run_key, rows))
    findings = [r for r in session.select("from main.audit").to_pylist() if _run_key(r) in compared]
    failed = defaultdict(set)
    for row in findings:
        if row["severity"] == "error":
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
    _warn_of_unlike_runs([row for row in findings if row["severity"] == "warning"])
    if settings.max_requests:
        whole = {_run_key(r): r["requests"] for r in session.select("from main.runs").to_pylist()}
        for api in sorted({row["api"] for row in rows if not row["left_out"]}):
            kept = [row for row in rows if row["api"] == api and not row["left_out"]]
            _settle_request_budget(session, kept, [whole[_run_key(row)] for row in kept])
    return rows


def skipped_pairs(session: Session) -> dict[tuple[str, str], list[str]]:
    """Each API and tool that is left out because an experiment skips it, with any runs it has."""
    rows = session.select(queries.read("select/skipped_pairs")).to_pylist()
    return {(row["api"], row["tool"]): row["runs"] for row in rows}


def _without_skipped(session: Session, rows: list[Row]) -> list[Row]:
    skipped = set(map(_run_key, session.select("from _store.skipped_runs").to_pylist()))
    if skipped:
        warn(
            "left out %s of pairs that the experiment skips: %s.",
            count_with_noun(len(skipped), "run"),
            join_names(sorted({f"{tool} on {api}" for api, tool, _ in skipped})),
        )
    return [row for row in rows if _run_key(row) not in skipped]


def _warn_of_unlike_runs(findings: list[Row]) -> None:
    if unlike := [row for row in findings if row["check"] in PROVENANCE_CHECKS]:
        warn(
            "the runs on %s were not all made alike (%s). For details, run: restmeter check",
            *(join_names(sorted({row[key] for row in unlike})) for key in ("api", "check")),
        )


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
