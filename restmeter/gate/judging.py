"""Reads the runs once, with as much as the checks need, and runs those in order."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path

from restmeter import queries
from restmeter.config.gate import GateChoices
from restmeter.config.settings import PathLike
from restmeter.errors import warn
from restmeter.gate import (
    baseline_file,
    baselines,
    changed_lines,
    measuring,
    minimums,
    new_faults,
    observing,
    server_logs,
)
from restmeter.gate.model import ApiSnapshot, Check, Snapshot
from restmeter.gate.regressions import Comparison, check_against_baseline
from restmeter.gate.renewing import renewed
from restmeter.gate.routed_faults import has_routed_faults, sign_by_learned_operation
from restmeter.gate.skip_and_accept import of_kind
from restmeter.ingest.facts import Details, Keep
from restmeter.metrics.session import Session


class Judge:
    """The work of one gate. It keeps what `run_checks` measured, for the baseline to save."""

    def __init__(
        self,
        session: Session,
        choices: GateChoices,
        baseline: Path | None,
        save_to: Path | None,
        *,
        fail_on_logged: bool,
    ) -> None:
        self._session, self._choices = session, choices
        self._baseline, self._save_to, self._fail_on_logged = baseline, save_to, fail_on_logged
        self._saved = baseline_file.saved_apis(save_to) if save_to else {}
        self._now = Snapshot("", {})
        self._seen: dict[str, observing.Observation] = {}
        self.has_partial_run = False

    def run_checks(self, least: Mapping[str, Fraction], diff: PathLike | None) -> list[Check]:
        """Every check that was asked for. Some that are to be skipped may be among them."""
        session, path = self._session, self._baseline
        before = baseline_file.read(path) if path and baseline_file.is_baseline_file(path) else None
        observes = self._must_observe(before)
        reads_bodies = self._fail_on_logged or any(name.startswith("spec_") for name in least)
        details = observing.details_needed(self._choices.skip) if observes else Details.NONE
        details |= Details.LINES if diff else Details.NONE
        session.database(Keep.ALL if observes or reads_bodies else Keep.FAULTS, details)

        runs = measuring.read_runs(session)
        self.has_partial_run = any(map(measuring.is_partial, runs))
        checks = list(of_kind("runs", measuring.check_soundness(session, runs)))
        if least:
            checks += of_kind("minimums", minimums.check_minimums(session, least))
        if diff is not None:
            share = least[changed_lines.METRIC]
            checks += of_kind("minimums", changed_lines.check_changed_lines(session, diff, share))
        if path or self._save_to or self._fail_on_logged:
            checks += self._check_apis(runs, before, observes=observes)
        return checks

    def baseline_to_save(self) -> str:
        """The text of the baseline file that the runs give."""
        for name, api in self._now.apis.items():
            seen, saved = self._seen[name], self._saved.get(name)
            api.behaviour = seen.behaviour
            if saved and saved.behaviour:
                api.behaviour = renewed(saved.behaviour, seen, self._choices.max_slowdown_s)
            if seen.bodies.has_unread and not seen.bodies.has_content:
                warn("the runs of %s have no response bodies, so no field is saved.", name)
        for row in self._session.select(queries.read("select/gate_locked_out")).to_pylist():
            warn(
                "%d of %d requests to %s got 401, so the baseline guards little. Check the run's "
                "credentials.",
                *(row["turned_away"], row["requests"], row["api"]),
            )
        return baseline_file.to_json(self._now, self._saved)

    def _must_observe(self, file: Snapshot | None) -> bool:
        """Whether what the operations do is to be saved, or compared with the baseline."""
        is_wanted = not self._choices.skip >= observing.CHECKS
        if self._save_to or not file:
            return bool(self._save_to or (self._baseline and is_wanted))
        apis = file.apis.values()
        return any(api.behaviour and (is_wanted or has_routed_faults(api)) for api in apis)

    def _check_apis(
        self, runs: measuring.Runs, before: Snapshot | None, *, observes: bool
    ) -> Iterator[Check]:
        session, path, skip = self._session, self._baseline, self._choices.skip
        logs, on_logged = server_logs.read_logs(session), self._fail_on_logged
        with_logged = bool(self._save_to or on_logged)
        self._now = now = measuring.take_snapshot(session, runs, logs, with_logged=with_logged)
        partners, old = {}, self._saved
        if path:
            before = before or baselines.load_baseline(session, path, skip, with_logged=on_logged)
            partners = baselines.pair_apis(now, before, path)
            old = {name: before.apis[partner] for name, partner in partners.items()}
        if observes:
            known = {name: _undocumented_operations(api) for name, api in old.items()}
            self._seen = observing.observe(session, known, skip)
            sign_by_learned_operation(session, runs, now, self._seen)
        compared = []
        for name, api in now.apis.items():
            if path:
                seen = self._seen.get(name)
                compared.append(Comparison(session, name, runs, logs[name], old[name], api, seen))
                yield from check_against_baseline(
                    compared[-1], self._choices, fail_on_logged=on_logged
                )
            elif on_logged:
                logged = new_faults.check_logged_errors(session, name, api, None, set())
                yield from of_kind("logged-errors", logged)
            if on_logged:
                missing = server_logs.check_logs_exist(session, name, logs[name])
                yield from of_kind("server-log", missing)
        if path and before:
            _hint_at_saving(path, compared, skip)
            for name in sorted(before.apis.keys() - set(partners.values())):
                if not session.current_settings().apis:
                    message = "It has no run. Choose APIs with --api."
                    yield Check(name, "baseline API", False, message, kind="apis")


def _undocumented_operations(api: ApiSnapshot) -> set[str]:
    if not api.behaviour:
        return set()
    saved = (name for name, each in api.behaviour.operations.items() if each.is_worth_saving)
    failed = (fault["example"]["operation"] for fault in api.faults.values() if fault["example"])
    return {*saved, *filter(None, failed)} - api.operations


def _hint_at_saving(path: Path, compared: list[Comparison], skip: frozenset[str]) -> None:
    """Say once what a baseline lacks, and so what is not compared."""
    lacks = []
    if any(api.new.causes and not api.compares_causes for api in compared):
        lacks.append(
            "lacks the traces that the runs have, so faults are compared only by their signatures"
        )
    if any(not api.old.behaviour for api in compared) and not skip >= observing.CHECKS:
        lacks.append("is of format 1, so fields, refusals and conformance are not compared")
    if lacks:
        hint = "Save it again with --save-baseline to catch more."
        warn("the baseline %s %s. %s", path, ". It ".join(lacks), hint)
