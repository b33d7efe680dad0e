"""The results folder: which runs count as done, and the study and report made of them."""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from restmeter.config.audit import audit_variables
from restmeter.config.settings import Options, Settings
from restmeter.errors import RestmeterError, muting_this_thread, warn
from restmeter.experiment import plan
from restmeter.experiment.definition import Api, Attempt, Experiment
from restmeter.ingest.traffic.restgym import read_budget
from restmeter.metrics.audit import UNREADABLE
from restmeter.metrics.session import Session
from restmeter.openapi import load_specification
from restmeter.study import Study


class Ledger:
    """Audits and marks the runs in a results folder, for one call of `restmeter.run`.

    The study remembers what it has read, so that only new or changed logs are read. Without
    `write`, nothing in the folder changes.
    """

    def __init__(self, experiment: Experiment, *, write: bool) -> None:
        self._experiment, self._write = experiment, write
        self._one_writer = threading.Lock()
        self.study = experiment.results / "study.duckdb"
        # A slip in these would otherwise fail every run, each after its whole budget.
        audit_variables(Settings({"config": experiment.settings}))
        for api in experiment.apis:
            if api.spec_files:
                load_specification(api.spec_files)

    def done(self) -> Counter[plan.Pair]:
        """How many runs of each pair completed and pass the audit, whoever made them."""
        self._set_aside_an_outdated_study()
        done: list[Path] = []
        for api in self._experiment.apis:
            tools = {run.tool.name for run in plan.pairs(self._experiment) if run.api == api}
            folders = [folder for folder in self._run_folders(api) if folder.parent.name in tools]
            causes = self._audit(api, list(filter(_is_completed, folders)))
            done += [folder for folder, cause in causes.items() if not cause]
            for folder in folders:
                if self._write and (folder / "runner.json").exists():
                    _write_verdict(folder, causes.get(folder, "The runner was stopped in mid-run."))
        budget_s = self._experiment.budget_s
        if other := [f for f in done if abs((read_budget(f) or budget_s) - budget_s) > 1]:
            warn(
                "%d of the runs that count as done had another budget than %s, such as %s. To do "
                "them again, move them out of the results folder.",
                *(len(other), plan.format_duration(budget_s), other[0]),
            )
        return Counter((folder.parent.parent.name, folder.parent.name) for folder in done)

    def judge(self, attempt: Attempt, cause: str | None) -> str | None:
        """Audit and mark a run that has ended, with `cause` if it failed. None if it is done."""
        if _is_completed(attempt.folder):  # also if its worker died before it could say so
            cause = self._audit(attempt.api, [attempt.folder])[attempt.folder]
        else:
            cause = cause or "The run did not complete."
        _write_verdict(attempt.folder, cause)
        return cause

    def publish(self) -> tuple[Path, Path]:
        """Write the study and the report, and return their paths.

        Failed runs are in both, and left out of the statistics.
        """
        for api in self._experiment.apis:
            if folders := self._run_folders(api):
                try:
                    with muting_this_thread():
                        Study.ingest(
                            *folders, db=self.study, **study_options(self._experiment, api)
                        )
                except RestmeterError as error:
                    if any(map(_is_verified, folders)):
                        raise
                    warn("%s is not in the report: %s", api.name, error)
        report = self._experiment.results / "report.html"
        with Study(self.study, config=self._experiment.settings) as study:
            study.report(report)
        return self.study, report

    def _run_folders(self, api: Api) -> list[Path]:
        found = (self._experiment.results / api.name).glob("*/*/")
        return sorted(f for f in found if _is_completed(f) or (f / "started.txt").exists())

    def _audit(self, api: Api, folders: Sequence[Path]) -> dict[Path, str | None]:
        """Each run's audit errors, or None. A study that someone holds open must not fail a run."""
        if not folders:
            return {}
        options = study_options(self._experiment, api) | {"tool": {f.parent.name for f in folders}}
        causes: dict[Path, str | None] = {}
        with self._one_writer, muting_this_thread():
            with (
                suppress(RestmeterError),
                (
                    Study.ingest(*folders, db=self.study, **options)
                    if self._write
                    else Study(*filter(Path.exists, [self.study]), *folders, **options)
                ) as study,
            ):
                causes = _audit_errors(study, folders)
            for folder in folders:
                if folder not in causes:
                    causes[folder] = _audit_alone(folder, options)
        return causes

    def _set_aside_an_outdated_study(self) -> None:
        """Rename the study if it has a run that was taken out of the folder.

        Such a run must not stay in the report.
        """
        if not (self._write and self.study.exists()):
            return
        stored = []
        with (
            muting_this_thread(),
            suppress(RestmeterError),
            closing(Session.for_sources([self.study], {})) as session,
        ):
            rows = session.select("select api, tool, run from _store.runs").to_pylist()
            stored = [tuple(row.values()) for row in rows]
        if gone := [n for n in stored if not self._experiment.results.joinpath(*n).exists()]:
            old = self.study.rename(self.study.with_stem(time.strftime("study-%Y%m%d-%H%M%S")))
            warn(
                "%s is no longer in the results folder, so the study is made anew. The old one "
                "is now %s.",
                *("/".join(gone[0]), old),
            )


def study_options(experiment: Experiment, api: Api) -> Options:
    """The options of `Study` under which this API's runs are read."""
    folder, settings = experiment.apis_folder, experiment.settings
    return {"api": api.name, "spec": api.spec_files or None, "apis": folder, "config": settings}


def _audit_errors(study: Study, folders: Sequence[Path]) -> dict[Path, str | None]:
    """Each folder's audit errors, or None. A run that could not be read is left out."""
    found: dict[tuple[str, ...], list[str]] = {
        name: [] for name in study.metrics().select("api", "tool", "run").rows()
    }
    unreadable = set()
    for api, tool, run, _, check, message in study.check().filter(severity="error").rows():
        if check == UNREADABLE:
            unreadable.add((api, tool, run))
        else:
            found[api, tool, run].append(f"{check}: {message}")
    return {
        folder: "\n".join(found[name]) or None
        for folder in folders
        if (name := folder.parts[-3:]) in found and name not in unreadable
    }


def _audit_alone(folder: Path, options: Options) -> str | None:
    """One run's audit errors, read without the study.

    It goes by its folder's name, whichever name it recorded.
    """
    try:
        with Study(folder, **(options | {"name": "/".join(folder.parts[-3:])})) as study:
            rows = study.check().filter(severity="error").select("check", "message").rows()
    except RestmeterError as error:
        return f"unreadable: {error}"
    return "\n".join(map(": ".join, rows)) or None


def _is_completed(folder: Path) -> bool:
    return (folder / "completed.txt").exists()


def _is_verified(folder: Path) -> bool:
    return (folder / "verified.txt").exists()


def _write_verdict(folder: Path, cause: str | None) -> None:
    """Write errors.txt with the cause, or else verified.txt.

    The first cause that was written is the nearest to the failure, and stays.
    """
    marker = folder / ("errors.txt" if cause else "verified.txt")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if cause:
            (folder / "verified.txt").unlink(missing_ok=True)
        # "x" also refuses a link that a container has put there.
        with (
            suppress(FileExistsError),
            marker.open("x", encoding="utf-8", errors="replace") as file,
        ):
            print(cause or f"The audit found no error on {time.ctime()}.", file=file)
    except OSError as error:
        raise RestmeterError(
            f"cannot write in {folder}: {error.strerror}. Mend that, and run this again."
        ) from None
