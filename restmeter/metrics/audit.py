"""Can these runs be trusted? The view `audit`, and the runs that could not be read at all."""

import logging
from collections.abc import Iterable

import pyarrow as pa

from restmeter.config.audit import audit_variables
from restmeter.errors import warn
from restmeter.ingest.failures import Failure, NothingRead
from restmeter.ingest.jobs import as_text
from restmeter.metrics.session import Session

log = logging.getLogger("restmeter")

UNREADABLE = "unreadable"  # the one check that is not in the view, whose runs were all read
_SCHEMA = pa.schema(
    (name, pa.string()) for name in ("api", "tool", "run", "severity", "check", "message")
)
_MOST_NAMED = 3


def audit_runs(session: Session) -> pa.Table:
    """One row per finding. An unreadable run is a finding, even if no run could be read."""
    audit_variables(session.settings)  # a slip in the settings should not wait for the logs
    try:
        rows = session.select("from main.audit").to_pylist()
    except NothingRead as error:
        if not any(failure.run for failure in error.failures):  # the command line is at fault
            raise
        return pa.Table.from_pylist(_unreadable_findings(error.failures), _SCHEMA)
    for remark in lost_rows(session):
        log.info("%s", remark)
    return pa.Table.from_pylist(_unreadable_findings(session.failures) + rows, _SCHEMA)


def lost_rows(session: Session) -> list[str]:
    """What is known to be missing from the logs, though no check can find it."""
    if session.select("select 1 from _store.scope where log_format = 'restgym' limit 1"):
        return ["RESTgym writes requests 100 at a time, so its logs lack up to 99 final rows."]
    return []


def warn_of_failed_runs(session: Session) -> None:
    """Warn that some of the numbers about to be shown come from failed runs."""
    rows = session.select(
        """select concat_ws('/', api, tool, run) || ' (' || string_agg(distinct "check", ', '
            order by "check") || ')' as run
        from main.audit where severity = 'error' group by api, tool, audit.run order by all"""
    )
    if runs := rows["run"].to_pylist():
        more = f" and {len(runs) - _MOST_NAMED} more" if len(runs) > _MOST_NAMED else ""
        warn(
            "the audit finds errors in %s%s. For details, run: restmeter check",
            *(", ".join(runs[:_MOST_NAMED]), more),
        )


def _unreadable_findings(failures: Iterable[Failure]) -> list[dict[str, str | None]]:
    rows = ((*(run or (None, None, None)), "error", UNREADABLE, text) for text, run in failures)
    return [
        {name: value and as_text(value) for name, value in zip(_SCHEMA.names, row, strict=True)}
        for row in rows
    ]
