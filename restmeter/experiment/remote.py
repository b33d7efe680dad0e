"""Carries out runs on a Dask cluster, through one worker of each host.

The work is not given to Dask as tasks. It would start a dead worker's task again in the same run
folder, and leave a task running for its whole budget after the runner is gone.
"""

import socket
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from restmeter.errors import RestmeterError, warn
from restmeter.experiment import attempt
from restmeter.experiment.definition import Attempt, Experiment
from restmeter.experiment.machines import Machine, OnPhase
from restmeter.experiment.plan import MachineSize
from restmeter.experiment.preparing import prepare
from restmeter.ingest.workers import cluster

_POLL_S = 0.5
_ORPHANED_AFTER_S = 120
_WORKERLESS_S = 120


class ClusterHosts:
    """The runner's view of a cluster, for one experiment. Workers may come and go at any time."""

    def __init__(self, client: Any, experiment: Experiment) -> None:
        self._client, self._experiment = client, experiment
        self._hosts: dict[str, str] = {}  # by worker, as are the next two
        self._machines: dict[str, Future[Machine]] = {}
        self._refusals: dict[str, str] = {}
        self._last_seen = time.monotonic()

    def ready(self) -> Sequence[Machine]:
        """The machines that have their images. A new host starts to prepare."""
        workers = self._workers()
        self._machines = {w: machine for w, machine in self._machines.items() if w in workers}
        for worker in workers:
            try:
                if worker not in self._refusals:
                    self._enlist(worker)
            except RestmeterError as error:
                self._machines.pop(worker, None)
                self._refusals[worker] = f"worker {worker}: {error}"
                warn("leaving out %s", self._refusals[worker])
        if workers and all(worker in self._refusals for worker in workers):
            raise RestmeterError(f"no worker can do runs. See {self._refusals[workers[0]]}")
        if workers:
            self._last_seen = time.monotonic()
        elif time.monotonic() - self._last_seen > _WORKERLESS_S:
            raise RestmeterError(
                "the cluster has no workers. Start some with `dask worker`, and run this again."
            )
        return [m.result() for m in self._machines.values() if m.done() and not m.exception()]

    def _enlist(self, worker: str) -> None:
        """Have a worker prepare its host, unless another does. Raises what preparing raised."""
        if worker not in self._hosts:
            self._hosts[worker] = self._call(worker, socket.gethostname)
        if worker in self._machines:
            if self._machines[worker].done():
                self._machines[worker].result()
        elif self._hosts[worker] not in map(self._hosts.get, self._machines):
            self._machines[worker] = _in_thread(partial(self._prepare, worker))

    def _prepare(self, worker: str) -> Machine:
        self._call(worker, cluster.require_same_code, cluster.code_digest())
        size, broken = self._run_on_worker(
            worker, _prepare_host, self._experiment, threading.Event(), len
        )
        return Machine(size, broken, partial(self._carry_out, worker), self._hosts[worker])

    def _carry_out(
        self, worker: str, run: Attempt, stop: threading.Event, on_phase: OnPhase
    ) -> str | None:
        cause: str | None = self._run_on_worker(worker, attempt.carry_out, run, stop, on_phase)
        return cause

    def _run_on_worker(
        self,
        worker: str,
        work: Callable[..., Any],
        subject: object,
        stop: threading.Event,
        on_phase: Callable[[str], object],
    ) -> Any:
        """Start `work` in a thread of the worker, and poll it until it has a result."""
        key = uuid.uuid4().hex
        self._call(worker, _begin_job, key, str(self._experiment.results), work, subject)
        while True:
            ended, value = self._call(worker, _poll_job, key, stop.is_set())
            if ended:
                return value
            on_phase(value)
            time.sleep(_POLL_S)

    def _call(self, worker: str, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            if worker in self._workers():
                return self._client.run(function, *arguments, workers=[worker])[worker]
        except OSError as error:
            raise RestmeterError(f"The Dask worker {worker} was lost ({error}).") from None
        raise RestmeterError(f"The Dask worker {worker} was lost.")

    def _workers(self) -> list[str]:
        try:
            return sorted(self._client.nthreads())
        except Exception as error:  # Dask has many ways to say that it is not connected
            raise RestmeterError(
                f"the Dask scheduler was lost ({error}). Start it, and run this again."
            ) from None


@dataclass
class _WorkerJob:
    """One piece of work on a worker, kept until the runner has fetched its result."""

    results: str
    stop: threading.Event = field(default_factory=threading.Event)
    looked_at: float = field(default_factory=time.monotonic)
    phase: str = "starting"
    future: Future[Any] = field(default_factory=Future)


_under_way: dict[str, _WorkerJob] = {}


def _begin_job(key: str, results: str, function: Callable[..., Any], subject: object) -> None:
    """On a worker, start a job in a thread. It is stopped if the runner ceases to poll it."""
    work = _under_way[key] = _WorkerJob(results)
    work.future = _in_thread(partial(function, subject, work.stop, partial(setattr, work, "phase")))

    def stop_once_orphaned() -> None:
        while not work.future.done() and time.monotonic() - work.looked_at < _ORPHANED_AFTER_S:
            time.sleep(_POLL_S)
        work.stop.set()

    _in_thread(stop_once_orphaned)


def _poll_job(key: str, stop: bool) -> tuple[bool, Any]:
    """On a worker, say whether a job has ended, with its result or else its phase."""
    work = _under_way[key]
    work.looked_at = time.monotonic()
    if stop:
        work.stop.set()
    if not work.future.done():
        return False, work.phase
    del _under_way[key]
    if isinstance(error := work.future.exception(), OSError):  # not to pass for a lost worker
        raise RestmeterError(str(error))
    return True, work.future.result()


def _prepare_host(
    experiment: Experiment, stop: threading.Event, _: OnPhase
) -> tuple[MachineSize, dict[str, str]]:
    """On a worker, clear away what a killed runner left, and get the images."""
    if not (experiment.results / ".runner.lock").exists():
        raise RestmeterError(
            f"it does not see the runner's {experiment.results}. Mount that folder and the "
            "experiment's at the same paths on every host."
        )
    for work in list(_under_way.values()):
        if work.results == str(experiment.results) and work.stop is not stop:
            work.stop.set()  # a killed runner's
            work.future.exception()
    attempt.remove_leftovers(experiment)
    return MachineSize.here(), prepare(experiment)


def _in_thread(function: Callable[[], Any]) -> Future[Any]:
    """Call a function in a daemon thread.

    Unlike an executor's, this thread does not keep its process from ending.
    """
    future: Future[Any] = Future()

    def call() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future
