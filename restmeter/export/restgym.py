"""The files that RESTgym's own analysis writes: a summary per run, and two aggregate tables."""

import csv
import io
import json
import logging
import math
from collections.abc import Sequence
from pathlib import Path

from restmeter import queries
from restmeter.errors import RestmeterError, warn
from restmeter.export.destinations import Run, new_folder, require_empty, run_path, write_new_file
from restmeter.metrics.session import Session

log = logging.getLogger("restmeter")
_COUNTS = ("2XX", "4XX", "5XX", "401", "403", "covered_operations", "unique_5XX")
# An endless budget overrides one that was given to `ingest`.
_WHOLE_RUNS = {
    "definitions": "restgym",
    "budget_s": math.inf,
    "until_s": None,
    "max_requests": None,
}


def write(session: Session, out: Path) -> None:
    """Write RESTgym's files into the new folder `out`, by its definitions and its budgets."""
    require_empty(out)
    summary, aggregate = (queries.read(f"select/restgym_{n}") for n in ("summary", "aggregate"))
    database = session.database()
    settings = session.current_settings()
    if settings.budget_s or settings.until_s or settings.max_requests:
        warn("RESTgym's files have budgets of their own, so the one given is not used.")
    with session.variables(**_WHOLE_RUNS):
        runs = _runs_restgym_would_process(database.records(summary))
        by_time = database.records(aggregate)
        database.execute("set variable max_requests = 'smallest'")
        by_request = database.records(aggregate)
    with new_folder(out) as draft:
        write_new_file(draft / "time_budget.csv", [_aggregate_csv(by_time)])
        write_new_file(draft / "request_budget.csv", [_aggregate_csv(by_request)])
        for run in runs:
            write_new_file(draft / run_path(run) / "summary.json", [_summary_json(run)])
    log.info("%s: both aggregate files written, and a summary for each of their runs.", out)


def _runs_restgym_would_process(runs: Sequence[Run]) -> list[Run]:
    for run in runs:
        if run["lacks"]:
            warn("%s is left out, as in RESTgym: it has no %s.", run_path(run), run["lacks"])
    if kept := [run for run in runs if not run["lacks"]]:
        return kept
    raise RestmeterError(
        "RESTgym would process none of these runs: it needs verified.txt and code coverage. "
        "For their figures, try: restmeter metrics SOURCE --definitions restgym -o runs.csv"
    )


def _summary_json(run: Run) -> str:
    summary = {
        "interactions": {name: run[name] for name in ("count", *_COUNTS)},
        "final_code_coverage": {name: run[name] for name in ("branch", "line", "method")},
    }
    return json.dumps(summary, indent=4)


def _aggregate_csv(rows: Sequence[Run]) -> str:
    """An aggregate table as CSV.

    Names are written as paths are, so that none is read as a spreadsheet's formula.
    """
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow([*run_path(row).split("/"), *list(row.values())[3:]])
    return text.getvalue()
