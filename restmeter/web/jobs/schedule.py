"""Tells when jobs are due. A schedule is five cron fields, in local time."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime

from croniter import croniter

from restmeter.errors import RestmeterError, warn

Clock = Callable[[], float]

_TICK_S = 0.25
_MOST_LATE_S = 60  # a time that passed longer ago, as while the machine slept, is missed


def next_time(schedule: str, after: float) -> datetime:
    """The first time of a schedule after this one, as the wall clock shows it."""
    minute = datetime.fromtimestamp(after).replace(second=0, microsecond=0)
    return croniter(schedule, minute).get_next(datetime)


@contextmanager
def calling_when_due(
    schedules: Mapping[str, str], on_due: Callable[[str, datetime], None], clock: Clock
) -> Iterator[None]:
    """While the block lasts, a thread calls `on_due` with each job whose time has just come."""
    ended = threading.Event()

    def watch(looked_at: float) -> None:
        while not ended.wait(_TICK_S):
            now = clock()
            for name, schedule in schedules.items():
                due = next_time(schedule, max(looked_at, now - _MOST_LATE_S))
                try:
                    if due <= datetime.fromtimestamp(now):
                        on_due(name, due)
                except RestmeterError as error:
                    warn("the job %s was due, but did not start: %s", name, error)
            looked_at = now

    thread = threading.Thread(target=watch, args=(clock(),), name="restmeter-jobs", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
