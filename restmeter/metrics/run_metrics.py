"""How much did each run reach? One row per run, with every metric of the registry."""

import pyarrow as pa

from restmeter.metrics.audit import warn_of_failed_runs
from restmeter.metrics.bodiless import warn_if_bodiless
from restmeter.metrics.session import Session


def measure_runs(session: Session) -> pa.Table:
    """The view `run_metrics`, with a warning if some of its runs failed their audit."""
    rows = session.select("from main.run_metrics")
    warn_if_bodiless(session.database(), "unique_faults is unknown")
    warn_of_failed_runs(session)
    return rows
