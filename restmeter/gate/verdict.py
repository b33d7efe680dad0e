"""Runs a gate's checks and writes its files."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from restmeter.config.settings import PathLike
from restmeter.errors import RestmeterError, warn
from restmeter.gate import (
    baseline_file,
    changed_lines,
    check_formats,
    measuring,
    minimums,
    new_faults,
    regressions,
    server_logs,
)
from restmeter.gate.model import Check
from restmeter.metrics.session import Session
from restmeter.output.files import replacing

log = logging.getLogger("restmeter")
_SCHEMA = pa.schema({k: pa.bool_() if k == "passed" else pa.string() for k in Check._fields})


def run_gate(
    session: Session,
    minimum: Mapping[str, float | str],
    baseline: Path | None = None,
    save_baseline: Path | None = None,
    junit: Path | None = None,
    summary: Path | None = None,
    *,
    fail_on_logged: bool = False,
    diff: PathLike | None = None,
) -> pa.Table:
    """Run the checks, write the files that were asked for, and return one row per check.

    The baseline is saved only if all of them passed.
    """
    least = {metric: minimums.parse_minimum(metric, value) for metric, value in minimum.items()}
    if not (least or baseline or save_baseline or fail_on_logged):
        raise RestmeterError(
            "there is nothing to check. "
            "Give --min, --baseline, --save-baseline or --fail-on-logged."
        )
    if (diff is None) == (changed_lines.METRIC in least):
        raise RestmeterError(
            "--diff and the minimum changed_lines go together: --diff main --min changed_lines=80%"
        )
    inputs = [*session.sources]
    if baseline and not (baseline == save_baseline and baseline_file.is_baseline_file(baseline)):
        inputs.append(baseline)
    _refuse_overwriting(inputs, [path for path in (save_baseline, junit, summary) if path])

    checks = list(minimums.check_minimums(session, least)) if least else []
    if diff is not None:
        checks += changed_lines.check_changed_lines(session, diff, least[changed_lines.METRIC])
    runs = measuring.read_runs(session)
    checks = [*measuring.check_soundness(session, runs), *checks]
    now, with_logged = None, bool(save_baseline or fail_on_logged)
    if baseline or with_logged:
        now = measuring.take_snapshot(session, runs, with_logged=with_logged)
    if now and baseline:
        checks += regressions.check_against_baseline(
            session, runs, now, baseline, fail_on_logged=fail_on_logged
        )
    for name, api in now.apis.items() if now and fail_on_logged else ():
        if not baseline:
            checks += new_faults.check_logged_errors(session, name, api, None, set())
        checks += server_logs.check_logs_exist(session, name)
    for path, render in ((junit, check_formats.to_junit), (summary, check_formats.to_markdown)):
        if path:
            _write(path, render(checks))
    if now and save_baseline:
        if any(map(measuring.is_partial, runs)):
            warn("%s was not saved, because a run has only the tests of a change.", save_baseline)
        elif all(check.passed for check in checks):
            _write(save_baseline, baseline_file.to_json(now, save_baseline))
            log.info("Saved the baseline %s.", save_baseline)
        else:
            warn("%s was not saved, because the gate failed.", save_baseline)
    return pa.Table.from_pylist([check._asdict() for check in checks], _SCHEMA)


def _refuse_overwriting(inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise RestmeterError(f"{path} is an input, or another output. Write to another file.")
        taken.add(path.resolve())


def _write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())
