"""How did each run progress, by time or by request?"""

import pyarrow as pa

from restmeter.errors import RestmeterError
from restmeter.metrics.session import Session

_VIEWS = {"time": "main.time_curves", "requests": "main.request_curves"}


def list_curves(session: Session, by: str) -> pa.Table:
    """Each run's curves as steps: a row holds until the run's next one."""
    if by not in _VIEWS:
        raise RestmeterError(f"by is {by!r}. Use time or requests.")
    return session.select(f"from {_VIEWS[by]}")
