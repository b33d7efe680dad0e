"""Turns a job's table into the commands of one execution."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from restmeter.config.job_tables import ExperimentJobTable, JobTable, ReplayJobTable
from restmeter.errors import RestmeterError
from restmeter.web.jobs.model import CHECKS, REPORT, TESTS

Chosen = Mapping[str, list[str]]

_NO_OPTIONS = ("replay", "experiment", "command", "schedule", "gate")


class Steps(NamedTuple):
    """The arguments of each `restmeter` command, in the order in which they run."""

    main: list[str]  # replay or run
    report: list[str] | None = None
    gate: list[str] | None = None
    report_to_copy: str | None = None  # an experiment writes its own, and the next replaces it


def plan_steps(table: JobTable, chosen: Chosen, config: Path, folder: Path, run: Path) -> Steps:
    """`folder` is the execution's own, and `run` is where a replay records."""
    options = {key: value for key, value in table.given().items() if key not in _NO_OPTIONS}
    options |= chosen
    if isinstance(table, ExperimentJobTable):
        return _experiment_steps(table, options, {"config": config, **chosen}, folder)
    return _replay_steps(table, options, {"config": config}, folder, run)


def _replay_steps(
    table: ReplayJobTable, options: dict[str, Any], reading: dict[str, Any], folder: Path, run: Path
) -> Steps:
    replay = _arguments("replay", table.replay, options | {"out": run, "output": folder / TESTS})
    return Steps(
        [*replay, "--", *table.command] if table.command else replay,
        _arguments("report", run, reading | {"output": folder / REPORT}),
        _gate_arguments(table, run, reading, folder),
    )


def _experiment_steps(
    table: ExperimentJobTable, options: dict[str, Any], reading: dict[str, Any], folder: Path
) -> Steps:
    from restmeter.experiment.loading import load

    run = _arguments("run", table.experiment, options)
    try:
        experiment = load(table.experiment)
    except RestmeterError:
        return Steps(run)  # which says the same, where the history keeps it
    gate = _gate_arguments(table, experiment.results / "study.duckdb", reading, folder)
    return Steps(run, gate=gate, report_to_copy=str(experiment.results / "report.html"))


def _gate_arguments(
    table: JobTable, source: Path, reading: dict[str, Any], folder: Path
) -> list[str] | None:
    if table.gate is None:
        return None
    options = table.gate.given() | reading | {"output": folder / CHECKS}
    if not any(map(options.get, ("min", "baseline", "save_baseline", "fail_on_logged"))):
        # The gate refuses to run for nothing. With this, it checks that the runs are sound.
        options["save_baseline"] = folder / "baseline.json"
    return _arguments("gate", source, options)


def _arguments(command: str, source: Path, options: Mapping[str, Any]) -> list[str]:
    """A value is one word with its option, and `source` is absolute, so neither is an option."""
    words = [command, str(source)]
    for key, value in options.items():
        option = f"--{key.replace('_', '-')}"
        if isinstance(value, bool):
            words += [option] * value
        elif isinstance(value, dict):
            words += [f"{option}={name}={each}" for name, each in value.items()]
        else:
            values = value if isinstance(value, list | tuple) else [value]
            words += [f"{option}={each}" for each in values]
    return words
