"""Starts runs as machines have room for them, and tries failed ones again."""

import logging
import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count

from restmeter.errors import RestmeterError, warn
from restmeter.experiment import plan
from restmeter.experiment.definition import Attempt, Experiment
from restmeter.experiment.ledger import Ledger
from restmeter.experiment.machines import Machine
from restmeter.experiment.plan import Pair, PendingRun
from restmeter.experiment.seeds import next_seed

log = logging.getLogger("restmeter")


@dataclass(eq=False)
class Job:
    """A run under way."""

    wanted: PendingRun
    attempt: Attempt
    machine: Machine
    began: float = field(default_factory=time.monotonic)
    phase: str = "starting"
    cause: str | None = None
    fatal: Exception | None = None  # no fault of the run's, and the end of the experiment

    @property
    def name(self) -> str:
        return "/".join([*self.wanted.pair, self.attempt.run])


class Schedule:
    """The runs that are waiting, under way and given up, for one call of `restmeter.run`.

    The status table reads it from other threads.
    """

    def __init__(self, experiment: Experiment, runs: Sequence[PendingRun], ledger: Ledger) -> None:
        self.experiment, self._ledger = experiment, ledger
        self.waiting, self.total, self.done = list(runs), len(runs), 0
        self.jobs: list[Job] = []
        self.given_up: list[Pair] = []
        self.failures: dict[Pair, str] = {}
        self.stop = threading.Event()
        self._machines: Sequence[Machine] = ()
        self._ended: queue.SimpleQueue[Job] = queue.SimpleQueue()
        self._failures_in_a_row: Counter[Pair] = Counter()
        self._names: set[str] = set()
        self._took_s = 0.0

    def work(self, machines: Callable[[], Sequence[Machine]]) -> None:
        """Do runs until all are done or given up, or `stop` is set. No run outlasts this call."""
        try:
            while (self.waiting or self.jobs) and not self.stop.is_set():
                if self.waiting:
                    self._machines = machines()
                    self._start_what_fits()
                with suppress(queue.Empty):
                    self._settle(self._ended.get(timeout=0.5 if self.jobs or self.waiting else 0))
        finally:
            if self.jobs:
                log.info("Stopping the runs under way.")
                self.stop.set()
            while self.jobs:
                self.jobs.remove(self._ended.get())

    def seconds_left(self) -> float:
        """Estimate the time left from how long runs have taken, with their start and audit."""
        each_s = self._took_s / self.done if self.done else self.experiment.budget_s
        now, jobs = time.monotonic(), list(self.jobs)
        busy = [
            (m.size, [(max(job.began + each_s - now, 1), job.wanted) for job in _jobs_on(m, jobs)])
            for m in self._machines
        ]
        return plan.duration_s(self.experiment, list(self.waiting), busy, each_s)

    def _start_what_fits(self) -> None:
        """Start waiting runs while there is room.

        They go strictly in order, so that small runs never keep a large one waiting.
        """
        while self.waiting and self._machines and not self.stop.is_set():
            run = self.waiting[0]
            able = [machine for machine in self._machines if not machine.obstacle(run)]
            if not able:
                self._give_up(run.pair, self._machines[0].obstacle(run) or "")
                continue
            for machine in sorted(able, key=lambda machine: len(_jobs_on(machine, self.jobs))):
                beside = [job.wanted for job in _jobs_on(machine, self.jobs)]
                if machine.size.holds([run, *beside], self.experiment):
                    self._start(self.waiting.pop(0), machine)
                    break
            else:
                return

    def _start(self, run: PendingRun, machine: Machine) -> None:
        # Names are times, as RESTgym's are. One that is taken gives way to the next second's.
        for second in count(int(time.time())):
            name = time.strftime("run-%Y%m%d-%H%M%S", time.localtime(second))
            attempt = Attempt(self.experiment, run.api, run.tool, name)
            if name not in self._names and not attempt.folder.exists():
                break
        self._names.add(name)
        under_way = [job.attempt.seed for job in self.jobs]
        attempt = replace(attempt, seed=next_seed(self.experiment, *run.pair, under_way))
        job = Job(run, attempt, machine)
        log.info("%s: started%s", job.name, f" on {machine.name}" if machine.name else "")
        threading.Thread(target=self._carry_out, args=[job], daemon=True).start()
        self.jobs.append(job)

    def _carry_out(self, job: Job) -> None:
        """Do and audit one run, in a thread of its own.

        The audit is part of the job, so that it uses this run's CPUs and not another's.
        """
        try:
            try:
                cause = job.machine.carry_out(
                    job.attempt, self.stop, lambda phase: setattr(job, "phase", phase)
                )
            except (RestmeterError, OSError) as error:
                cause = str(error)
            job.phase = "auditing"
            job.cause = self._ledger.judge(job.attempt, cause)
        except Exception as error:
            job.fatal = error
        finally:
            self._ended.put(job)

    def _settle(self, job: Job) -> None:
        """Count a job that has ended as done, or queue it again, or give it up."""
        self.jobs.remove(job)
        run, retries = job.wanted, self.experiment.retries
        if job.fatal:
            raise job.fatal
        if job.cause is None:
            self.done += 1
            self._took_s += time.monotonic() - job.began
            self._failures_in_a_row[run.pair] = 0
            left = (
                f", about {plan.format_duration(self.seconds_left())} left" if self.waiting else ""
            )
            log.info("%s: done (%d of %d%s)", job.name, self.done, self.total, left)
        elif not self.stop.is_set():
            warn("%s failed. %s", job.name, job.cause)
            self._failures_in_a_row[run.pair] += 1
            self.waiting.append(replace(run, failures=run.failures + 1))
            cause = f"{job.cause}\nThe last try is in {job.attempt.folder}"
            if self._failures_in_a_row[run.pair] > retries:
                self._give_up(run.pair, cause)
            elif run.failures >= retries:
                self.given_up.append(self.waiting.pop().pair)
                self.failures[run.pair] = cause

    def _give_up(self, pair: Pair, cause: str) -> None:
        self.given_up += [run.pair for run in self.waiting if run.pair == pair]
        self.waiting = [run for run in self.waiting if run.pair != pair]
        self.failures[pair] = cause


def _jobs_on(machine: Machine, jobs: Sequence[Job]) -> list[Job]:
    return [job for job in jobs if job.machine is machine]
