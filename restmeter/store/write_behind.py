"""Lets DuckDB take in one part of a run on another thread, while the caller makes the next."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

import pyarrow as pa

_SMALL_PART_BYTES, _MOST_WAITING = 1 << 20, 16  # a larger part waits until all others are stored


def write_behind(
    parts: Iterable[tuple[str, pa.Table]], write: Callable[[str, pa.Table], None]
) -> None:
    """Call `write` for each part, in order. No call is under way once this returns or raises."""
    pending: deque[Future[None]] = deque()
    thread = ThreadPoolExecutor(1)
    try:
        for table, rows in parts:
            _wait_for(pending, _MOST_WAITING if rows.nbytes <= _SMALL_PART_BYTES else 0)
            pending.append(thread.submit(write, table, rows))
        _wait_for(pending, 0)
    finally:
        thread.shutdown(wait=False, cancel_futures=True)
        # Even a second Ctrl-C must wait: a part that came after the rollback would stay.
        while running := [each for each in pending if not each.done()]:
            with suppress(KeyboardInterrupt):
                wait(running)


def _wait_for(pending: deque[Future[None]], most_left: int) -> None:
    """Wait for the oldest until few enough are left, and raise what went wrong with them."""
    while len(pending) > most_left:
        pending[0].result()
        pending.popleft()
