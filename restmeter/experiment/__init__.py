"""Runs tools against APIs, repeatedly and unattended."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from restmeter.experiment.outcome import Outcome

__all__ = ["Outcome", "run"]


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

    whole = loading.load(Path(path))
    chosen = plan.apply_options(whole, repetitions, budget, api, tool)
    return runner.preview(chosen) if dry_run else runner.do_missing_runs(chosen, whole, scheduler)
