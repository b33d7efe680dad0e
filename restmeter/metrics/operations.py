"""Which operations did each run cover, and which requests fit none?"""

import pyarrow as pa

from restmeter.ingest.facts import Keep
from restmeter.metrics.session import Session


def list_operations(session: Session) -> pa.Table:
    """One row per run and operation. For a missed one, a body tells what stood in the way."""
    return session.select("from main.operations", keep=Keep.ALL)


def list_unmatched_requests(session: Session) -> pa.Table:
    """One row per run, method and path that matches no operation."""
    return session.select("from main.unmatched_requests")
