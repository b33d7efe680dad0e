"""Which runs are still to do, in which order, and how many fit on a machine at once."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import psutil

from restmeter.config.durations import parse_duration
from restmeter.errors import RestmeterError
from restmeter.experiment.definition import Api, Experiment, Program, Tool

Pair = tuple[str, str]
P = TypeVar("P", bound=Program)


@dataclass(frozen=True)
class PendingRun:
    """A run that is still to do."""

    api: Api
    tool: Tool
    failures: int = 0

    @property
    def pair(self) -> Pair:
        return self.api.name, self.tool.name


@dataclass(frozen=True)
class MachineSize:
    """The CPUs and the memory that a machine has."""

    cpus: float
    memory_gb: float

    @classmethod
    def here(cls) -> "MachineSize":
        """The size of this machine, counting only the CPUs that this process may use."""
        process = psutil.Process()
        cpus = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else None
        return cls(cpus or psutil.cpu_count() or 1, psutil.virtual_memory().total / 2**30)

    def holds(self, runs: Sequence[PendingRun], experiment: Experiment) -> bool:
        """Whether these runs fit at once in the experiment's share of the machine.

        A lone run always fits, or a small machine could do nothing.
        """
        programs = [program for run in runs for program in (run.api, run.tool)]
        share = experiment.machine_share + 1e-9
        return len(runs) == 1 or (
            len(runs) <= (experiment.parallel or len(runs))
            and sum(program.cpus for program in programs) <= self.cpus * share
            and sum(program.memory_gb for program in programs) <= self.memory_gb * share
        )


def apply_options(
    experiment: Experiment,
    repetitions: int | None,
    budget: str | None,
    apis: str | Sequence[str],
    tools: str | Sequence[str],
) -> Experiment:
    """The experiment under the command line's options."""
    if repetitions is not None and (type(repetitions) is not int or repetitions < 1):
        raise RestmeterError(f"--repetitions is {repetitions!r}. Write a whole number above 0.")
    return replace(
        experiment,
        repetitions=repetitions or experiment.repetitions,
        budget_s=experiment.budget_s if budget is None else parse_duration(budget, "--budget"),
        apis=_select_by_name(experiment.apis, apis, "--api"),
        tools=_select_by_name(experiment.tools, tools, "--tool"),
    )


def pairs(experiment: Experiment) -> list[PendingRun]:
    """One run for each pair of an API and a tool that is not skipped, sorted by name."""
    every = (PendingRun(api, tool) for api in experiment.apis for tool in experiment.tools)
    return sorted((run for run in every if run.pair not in experiment.skip), key=lambda r: r.pair)


def total_runs(experiment: Experiment) -> int:
    return len(pairs(experiment)) * experiment.repetitions


def still_to_do(experiment: Experiment, done: Mapping[Pair, int]) -> list[PendingRun]:
    """List the runs that are missing, in the order in which to do them.

    Each repetition is shuffled apart, so an experiment that is cut short stays balanced.
    """
    runs = []
    for repetition in range(experiment.repetitions):
        batch = pairs(experiment)
        random.Random(f"{experiment.seed}/{repetition}").shuffle(batch)
        runs += [run for run in batch if done.get(run.pair, 0) <= repetition]
    return runs


def needed_for(experiment: Experiment, runs: Sequence[PendingRun]) -> Experiment:
    """Narrow the experiment to the APIs and tools of these runs. The rest need no image."""
    apis, tools = {run.api.name for run in runs}, {run.tool.name for run in runs}
    return replace(
        experiment,
        apis=tuple(api for api in experiment.apis if api.name in apis),
        tools=tuple(tool for tool in experiment.tools if tool.name in tools),
    )


def duration_s(
    experiment: Experiment,
    waiting: Sequence[PendingRun],
    machines: Sequence[tuple[MachineSize, Sequence[tuple[float, PendingRun]]]],
    each_s: float,
) -> float:
    """Estimate how long the runs will take, by playing the schedule through.

    Each machine comes with its runs, and their seconds left.
    """
    busy = [(size, list(runs)) for size, runs in machines]
    now = 0.0
    for run in waiting if busy else ():
        while True:
            fitting = [
                held
                for size, held in busy
                if size.holds([run, *(other for end, other in held if end > now)], experiment)
            ]
            if fitting:
                break
            now = min(end for _, held in busy for end, _ in held if end > now)
        held = fitting[0]
        held[:] = [*(entry for entry in held if entry[0] > now), (now + each_s, run)]
    return max((end for _, held in busy for end, _ in held), default=0.0)


def format_duration(seconds: float) -> str:
    """A duration as in `1h 5m` or `2m 30s`. From an hour on, the seconds are left out."""
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, "h"), (minutes, "m"), (0 if hours else rest, "s")]
    return " ".join(f"{number}{unit}" for number, unit in parts if number) or "0s"


def _select_by_name(
    programs: tuple[P, ...], names: str | Sequence[str], option: str
) -> tuple[P, ...]:
    names = [names] if isinstance(names, str) else names
    known = [program.name for program in programs]
    for name in names:
        if name not in known:
            raise RestmeterError(
                f"{option} is {name!r}. The experiment has: {', '.join(known)}. "
                "Those that are not enabled do not count."
            )
    return tuple(program for program in programs if not names or program.name in names)
