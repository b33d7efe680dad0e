"""Compares runs with a baseline."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from restmeter.errors import RestmeterError, warn
from restmeter.gate import baseline_file, measuring, new_faults, server_logs
from restmeter.gate.known_signatures import new_signatures
from restmeter.gate.model import NOT_JUDGED, ApiSnapshot, Check, Snapshot
from restmeter.metrics.session import Session
from restmeter.store.database import is_study

_NAMELESS = "unknown"


def check_against_baseline(
    session: Session, runs: measuring.Runs, now: Snapshot, path: Path, *, fail_on_logged: bool
) -> Iterator[Check]:
    """Check that no operation was lost, no code coverage fell and no fault is new since `path`."""
    before = _load_baseline(session, path, with_logged=fail_on_logged)
    if before.definitions != now.definitions:
        raise RestmeterError(
            f"{path} uses the {before.definitions} definitions, and the runs the {now.definitions} "
            f"ones. Add --definitions {before.definitions}, or save the baseline again."
        )
    pairs = {name: _name_in_baseline(name, now, before, path) for name in now.apis}
    sees_less = False
    for name, partner in pairs.items():
        api, old = now.apis[name], before.apis[partner]
        yield from _check_operations(name, old, api)
        yield from _check_code_coverage(name, old, api)
        logs = server_logs.read_logs(session, name)
        yield from server_logs.check_logs_as_in_baseline(name, logs, old)
        new = new_signatures(session, name, api, old, *measuring.signature_settings(runs, name))
        if new_faults.can_compare_causes(old, has_log=any(row["log"] == "read" for row in logs)):
            failed = list(new_faults.check_by_cause(session, name, api, old, new))
        else:
            failed = list(new_faults.check_by_signature(session, name, new))
            sees_less = sees_less or bool(api.causes)
        yield from failed or [Check(name, "new faults", True, _no_new_fault(old))]
        if fail_on_logged:
            reported = {check.check for check in failed}
            yield from new_faults.check_logged_errors(session, name, api, old, reported)
    if sees_less:
        warn(
            "the baseline %s lacks the traces that the runs have, so faults are compared only by "
            "their signatures. Save it again with --save-baseline to catch more.",
            path,
        )
    for name in sorted(before.apis.keys() - set(pairs.values())):
        if not session.current_settings().apis:
            yield Check(name, "baseline API", False, "It has no run. Choose APIs with --api.")


def _load_baseline(session: Session, path: Path, *, with_logged: bool) -> Snapshot:
    """Read a baseline file, or take the snapshot of a study, a run or a log."""
    if not path.exists():
        raise RestmeterError(f"the baseline {path} does not exist. Write it with --save-baseline.")
    if baseline_file.is_baseline_file(path):
        return baseline_file.read(path)
    # A study keeps the specification of its day. A name and coverage are the gated log's own.
    settings = session.current_settings()
    settings = settings.for_reading() if is_study(path) else settings
    settings.name = settings.coverage = settings.server_log = None
    settings.apis = ()
    if path.resolve() in {source.resolve() for source in session.sources}:
        warn("the baseline %s is also a source, so it is compared with itself.", path)
    if settings.until_s or settings.max_requests:
        warn("the baseline %s is cut like the runs. What came later is not compared.", path)
    with closing(Session([path], settings)) as other:
        runs = measuring.read_runs(other)
        if any(map(measuring.is_partial, runs)):
            raise RestmeterError(f"{path} is no baseline: it has only the tests of a change.")
        for failed in measuring.check_soundness(other, runs):
            if not failed.passed:
                raise RestmeterError(f"{path} is no baseline: {failed.check}: {failed.message}")
        return measuring.take_snapshot(other, runs, with_logged=with_logged)


def _name_in_baseline(name: str, now: Snapshot, before: Snapshot, path: Path) -> str:
    """The baseline's name for an API. Where one is made up, the specification's title decides."""
    api = now.apis[name]
    candidates = [name] if name in before.apis else list(before.apis)
    fitting = [other for other in candidates if _is_same_api(name, api, other, before.apis[other])]
    if len(fitting) != 1:
        has = ", ".join(f"{key} ({old.title or 'no title'})" for key, old in before.apis.items())
        raise RestmeterError(
            f"{path} is not a baseline for {name} ({api.title or 'no title'}): it has "
            f"{has or 'no API'}. Say which API with --name or --api, or use --save-baseline."
        )
    return fitting[0]


def _is_same_api(name: str, api: ApiSnapshot, other: str, old: ApiSnapshot) -> bool:
    if old.operations and api.operations and old.operations.isdisjoint(api.operations):
        return False
    # A loose log is named after its specification, if it has one.
    if name in (_NAMELESS, api.title) or other in (_NAMELESS, old.title):
        if api.title and old.title:
            return api.title == old.title
        return name == other or _NAMELESS in (name, other)
    return name == other


def _check_operations(name: str, old: ApiSnapshot, new: ApiSnapshot) -> Iterator[Check]:
    check = "baseline operations"
    if old.operations and new.operations:
        lost = old.covered & new.missed
        groups = {
            "Lost": lost,
            "No longer in the specification": old.covered - new.operations,
            "New and not covered": new.missed - old.operations,
        }
        notes = "".join(f" {k}: {', '.join(sorted(ops))}." for k, ops in groups.items() if ops)
        counts = f"{len(new.covered)} covered; the baseline has {len(old.covered)}."
        if new.is_partial:
            counts = "Only those that the change's tests had covered before are judged."
        yield Check(name, check, not lost, counts + notes)
    elif old.operations:
        yield Check(name, check, False, "Not measured, unlike in the baseline. Give --spec.")
    elif new.operations:
        yield Check(name, check, False, "The baseline has no specification. Save it with --spec.")


def _check_code_coverage(name: str, old: ApiSnapshot, new: ApiSnapshot) -> Iterator[Check]:
    for metric, was in sorted(old.counts.items()):
        check = f"baseline {metric}"
        if new.is_partial:
            yield Check(name, check, True, NOT_JUDGED)
            continue
        if (now := new.counts.get(metric)) is None:
            yield Check(name, check, False, "Not measured in every run, unlike in the baseline.")
            continue
        # Deleting covered code lowers the share, but leaves nothing more untested.
        fell = now.share < was.share and now.total - now.covered > was.total - was.covered
        yield Check(name, check, not fell, f"{now}; the baseline has {was}.")


def _no_new_fault(old: ApiSnapshot) -> str:
    if not old.causes:
        return f"None. The baseline has {len(old.faults)}."
    return f"None. In the baseline: traced causes {len(old.causes)}, signatures {len(old.faults)}."
