"""Reads runs ahead of the writer, in other processes, and hands them over in their order."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Protocol

from restmeter.config.settings import Settings
from restmeter.errors import RestmeterError, warn
from restmeter.formats.scratch import ScratchFolder
from restmeter.ingest.workers import cluster, spool
from restmeter.ingest.workers.dask_pool import DaskPool
from restmeter.ingest.workers.process_pool import ProcessPool, WorkerDied, default_size
from restmeter.ingest.workers.spool import Task
from restmeter.store.writer import Part

_ATTEMPTS = 3


class Pool(Protocol):
    """Workers that read runs into spool files: a `ProcessPool` or a `DaskPool`."""

    def submit(self, task: Task, path: Path, *, alone: bool = False) -> Any:
        """Begin to spool the run. `alone` keeps it apart from runs that might kill its worker."""

    def collect(self, future: Any, path: Path) -> None:
        """Wait until the spool is at `path`, or raise WorkerDied."""


def read_all(tasks: Sequence[Task], settings: Settings) -> Generator[Iterator[Part], None, None]:
    """The parts of each task. What is wrong with a run is raised as its parts are read."""
    size = min(settings.jobs or default_size(tasks), len(tasks))
    if not tasks or (size == 1 and not settings.scheduler):
        yield from map(spool.read_task, tasks)
        return
    with ExitStack() as stack:
        folder = stack.enter_context(ScratchFolder())
        pool: DaskPool | ProcessPool
        if settings.scheduler:
            pool = DaskPool(stack.enter_context(cluster.connect(settings.scheduler)), settings.jobs)
        else:
            pool = ProcessPool(size)
        stack.callback(pool.close)
        ahead: deque[Any] = deque()
        for number, task in enumerate(tasks):
            for later in range(number + len(ahead), min(number + 2 * pool.size, len(tasks))):
                ahead.append(pool.submit(tasks[later], folder / str(later)))
            path = folder / str(number)
            yield _collect_parts(pool, task, ahead.popleft(), path)
            with suppress(OSError):
                path.unlink()


def _collect_parts(pool: Pool, task: Task, future: Any, path: Path) -> Iterator[Part]:
    """Wait for a run's spool and yield its parts. If its worker dies, the run is read again."""
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            pool.collect(future, path)
            break
        except WorkerDied:
            if attempt == _ATTEMPTS:
                raise RestmeterError(
                    f"{task.job.run['source']}: its worker died {_ATTEMPTS} times, perhaps for "
                    "lack of memory. Try it with --jobs 1, and without --scheduler."
                ) from None
            warn("%s: a worker died, so the run is read again.", task.name)
            future = pool.submit(task, path, alone=True)
    yield from spool.read_spool(path)
