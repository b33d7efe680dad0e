"""Loads a baseline of any kind, and pairs its APIs with those of the runs."""

from collections.abc import Set
from contextlib import closing
from pathlib import Path

from restmeter.errors import RestmeterError, warn
from restmeter.gate import baseline_file, measuring, observing, server_logs
from restmeter.gate.model import ApiSnapshot, Snapshot
from restmeter.gate.routed_faults import sign_by_learned_operation
from restmeter.ingest.facts import Keep
from restmeter.metrics.session import Session
from restmeter.store.database import is_study

_NAMELESS = "unknown"


def load_baseline(session: Session, path: Path, skip: Set[str], *, with_logged: bool) -> Snapshot:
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
        observes = not skip >= observing.CHECKS
        keep = Keep.ALL if observes or with_logged else Keep.FAULTS
        other.database(keep, observing.details_needed(skip))
        runs = measuring.read_runs(other)
        if any(map(measuring.is_partial, runs)):
            raise RestmeterError(f"{path} is no baseline: it has only some of the tests.")
        for failed in measuring.check_soundness(other, runs):
            if not failed.passed and "runs" not in skip:
                raise RestmeterError(f"{path} is no baseline: {failed.check}: {failed.message}")
        logs = server_logs.read_logs(other)
        snapshot = measuring.take_snapshot(other, runs, logs, with_logged=with_logged)
        if observes:
            seen = observing.observe(other, {}, skip)
            sign_by_learned_operation(other, runs, snapshot, seen)
            for name, api in snapshot.apis.items():
                api.behaviour = seen[name].behaviour
        return snapshot


def pair_apis(now: Snapshot, before: Snapshot, path: Path) -> dict[str, str]:
    """For each API of the runs, its name in the baseline at `path`."""
    if before.definitions != now.definitions:
        raise RestmeterError(
            f"{path} uses the {before.definitions} definitions, and the runs the {now.definitions} "
            f"ones. Add --definitions {before.definitions}, or save the baseline again."
        )
    return {name: _name_in_baseline(name, now, before, path) for name in now.apis}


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
