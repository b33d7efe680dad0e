"""Runs tools against APIs, repeatedly and unattended."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path


@dataclass(frozen=True)
class Outcome:
    """Where an experiment stands. A pair is (API, tool)."""

    missing: list[tuple[str, str]]  # a pair for each run that is still to do, in order
    failures: dict[tuple[str, str], str] = field(default_factory=dict)  # why it was given up
    study: Path | None = None
    report: Path | None = None


def run(
    path: str | PathLike[str],
    *,
    repetitions: int | None = None,
    budget: str | None = None,
    api: str | Sequence[str] = (),
    tool: str | Sequence[str] = (),
    scheduler: str | None = None,
    dry_run: bool = False,
) -> Outcome:
    """Do the runs that an experiment.toml or a RESTgym checkout still lacks, and report on all.

    The keyword arguments are the options of `restmeter run`. After Ctrl-C or SIGTERM, this stops
    the runs under way and raises KeyboardInterrupt.
    """
    from restmeter.experiment import loading, plan, runner

    experiment = plan.narrowed(loading.load(Path(path)), repetitions, budget, api, tool)
    return runner.preview(experiment) if dry_run else runner.complete(experiment, scheduler)
