"""An experiment from its plan to its report."""

import logging
import signal
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from restmeter.errors import RestmeterError, warn
from restmeter.experiment import attempt, plan, remote, status_table
from restmeter.experiment.definition import Experiment
from restmeter.experiment.experiment_record import write_record
from restmeter.experiment.ledger import Ledger
from restmeter.experiment.locks import sole_runner
from restmeter.experiment.machines import Machine
from restmeter.experiment.outcome import Outcome
from restmeter.experiment.preparing import prepare
from restmeter.experiment.schedule import Schedule
from restmeter.experiment.variables import exported_to
from restmeter.ingest.workers import cluster
from restmeter.metrics.comparison.power import too_few_runs

log = logging.getLogger("restmeter")


def preview(experiment: Experiment) -> Outcome:
    """List the runs that are still to do. This needs no engine, and writes nothing."""
    runs = _plan_and_announce(experiment, Ledger(experiment, write=False))
    return Outcome([run.pair for run in runs])


def do_missing_runs(experiment: Experiment, whole: Experiment, scheduler: str | None) -> Outcome:
    """Do the runs that are missing, here or on a Dask cluster, and write the study and report.

    `experiment` is the part of the `whole` that was asked for.
    """
    ledger = Ledger(experiment, write=True)
    with sole_runner(experiment.results), _stopped_by_signals(None):
        write_record(whole)
        runs = _plan_and_announce(experiment, ledger)
        schedule = Schedule(experiment, runs, ledger)
        if runs:
            _work_through(schedule, scheduler)
        elif not scheduler:
            with suppress(RestmeterError):  # a report needs no engine
                attempt.remove_leftovers(experiment)
        if schedule.stop.is_set():
            raise KeyboardInterrupt
        for (api, tool), cause in schedule.failures.items():
            log.error("gave up on %s against %s. %s", tool, api, cause)
        study = report = None
        if schedule.done or len(runs) < plan.total_runs(experiment):
            study, report = ledger.publish()
        return Outcome(schedule.given_up, schedule.failures, study, report)


def _plan_and_announce(experiment: Experiment, ledger: Ledger) -> list[plan.PendingRun]:
    runs = plan.still_to_do(experiment, ledger.done())
    seconds = plan.duration_s(
        experiment, runs, [(plan.MachineSize.here(), [])], experiment.budget_s
    )
    log.info("Runs to do: %d of %d.", len(runs), plan.total_runs(experiment))
    if runs:
        log.info(
            "At %s each, they take %s on this machine, plus the time to build and start.",
            *(plan.format_duration(experiment.budget_s), plan.format_duration(seconds)),
        )
    if exported := {name for tool in experiment.tools for name in exported_to(tool)}:
        warn(
            "plain tools get %s from your environment, and not from the run. Unset it if you did "
            "not mean that.",
            " and ".join(sorted(exported)),
        )
    tools_by_api = Counter(run.api.name for run in plan.pairs(experiment))
    if remark := too_few_runs([experiment.repetitions] * max(tools_by_api.values(), default=0)):
        warn("%s", remark)
    return runs


def _work_through(schedule: Schedule, scheduler: str | None) -> None:
    needed = plan.needed_for(schedule.experiment, schedule.waiting)
    with ExitStack() as stack:
        if scheduler:
            machines = remote.ClusterHosts(
                stack.enter_context(cluster.connect(scheduler)), needed
            ).ready
        else:
            attempt.remove_leftovers(schedule.experiment)
            here = Machine(plan.MachineSize.here(), prepare(needed), attempt.carry_out)
            for key, cause in here.broken.items():
                warn("%s will not run: %s", key.removeprefix("pairs/"), cause)

            def machines() -> Sequence[Machine]:
                return [here]

        with _stopped_by_signals(schedule.stop), status_table.showing_progress(schedule):
            schedule.work(machines)


@contextmanager
def _stopped_by_signals(stop: threading.Event | None) -> Iterator[None]:
    """Handle Ctrl-C, SIGTERM and SIGHUP while the block lasts.

    The first signal sets `stop`, if there is one. Any other interrupts at once.
    """

    def handle(*_: object) -> None:
        if stop is None or stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                    stack.callback(signal.signal, number, signal.signal(number, handle))
        yield
