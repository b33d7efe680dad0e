"""Which operations did each run cover, and which requests fit none?"""

import pyarrow as pa

from restmeter import queries
from restmeter.ingest.facts import Keep
from restmeter.metrics.secrets import with_masked_columns
from restmeter.metrics.session import Session


def list_operations(session: Session) -> pa.Table:
    """One row per run and operation. For a missed one, a body tells what stood in the way."""
    rows = session.select(queries.read("select/operations_with_requests"), keep=Keep.ALL)
    return with_masked_columns(session, rows, "message")


def list_unmatched_requests(session: Session) -> pa.Table:
    """One row per run, method and path that matches no operation."""
    return session.select("from main.unmatched_requests")
