"""The live table of the runs under way. Without a terminal, the log's lines are all there is."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from restmeter.errors import muting_this_thread
from restmeter.experiment import ledger
from restmeter.experiment.plan import format_duration
from restmeter.experiment.schedule import Job, Schedule
from restmeter.output.text import one_line
from restmeter.study import Study

_COUNTS = {
    "requests": "requests",
    "operations": "operations_covered",
    "causes": "fault_causes",
    "buckets": "unique_faults",
}
_CPU_SHARE = 0.02  # of one core, for counting: the rest belongs to the tools
_LEAST_PAUSE_S = 2


class StatusTable:
    """Draws a schedule's jobs while it works, with the latest counts read from their logs."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._counts: dict[str, list[str]] = {}

    def table(self) -> Table:
        schedule = self._schedule
        caption = f"{schedule.done} of {schedule.total} done"
        if schedule.given_up:
            caption += f", {len(schedule.given_up)} given up"
        caption += f", about {format_duration(schedule.seconds_left())} left"
        table = Table("api", "tool", "phase", box=None, caption=caption, caption_justify="left")
        for heading in ("time", *_COUNTS):
            table.add_column(heading, justify="right")
        for job in list(schedule.jobs):
            age = format_duration(time.monotonic() - job.began)
            cells = (*job.wanted.pair, job.phase, age, *self._counts.get(job.name, ()))
            table.add_row(*(Text(one_line(cell)) for cell in cells))
        return table

    def count(self, job: Job) -> None:
        """Count a job's requests, operations and faults, by the same SQL as the final figures.

        A `~` marks a count of causes that includes estimates.
        """
        options = ledger.study_options(self._schedule.experiment, job.attempt.api)
        # A log that is being written may be missing or torn. The next look will do.
        with (
            muting_this_thread(),
            suppress(Exception),
            Study(job.attempt.folder, **options) as study,
        ):
            row = study.metrics().row(0, named=True)
            cells = {
                name: "" if row[name] is None else f"{row[name]:,}" for name in _COUNTS.values()
            }
            if row["estimated_causes"]:
                cells["fault_causes"] = "~" + cells["fault_causes"]
            self._counts[job.name] = list(cells.values())

    def keep_counting(self, over: threading.Event) -> None:
        """Count the jobs in turn until `over` is set.

        The longer the logs, the more rarely they are read.
        """
        pause_s: float = _LEAST_PAUSE_S
        looked: dict[str, float] = {}
        while not over.wait(pause_s):
            pause_s = _LEAST_PAUSE_S
            jobs = [job for job in list(self._schedule.jobs) if _has_traffic(job)]
            if job := min(jobs, key=lambda job: looked.get(job.name, 0), default=None):
                looked[job.name], before = time.monotonic(), time.process_time()
                self.count(job)
                pause_s = max(pause_s, (time.process_time() - before) / _CPU_SHARE)


@contextmanager
def showing_progress(schedule: Schedule) -> Iterator[None]:
    """Show the table while the block lasts, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    status, over = StatusTable(schedule), threading.Event()
    counter = threading.Thread(target=status.keep_counting, args=[over], daemon=True)
    console = Console(stderr=True)
    with Live(get_renderable=status.table, console=console, refresh_per_second=1, transient=True):
        counter.start()
        try:
            yield
        finally:
            over.set()
            counter.join()


def _has_traffic(job: Job) -> bool:
    """Whether a job's log is worth a look.

    The pause after a look is long, so none is spent on a run that has nothing to show.
    """
    folder = job.attempt.folder
    with suppress(OSError):
        logs = [*folder.glob("interactions/*"), *folder.glob("results.db")]
        return job.phase != "auditing" and any(path.stat().st_size for path in logs)
    return False
