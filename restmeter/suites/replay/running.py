"""Replays a suite or a SOURCE against one target, and records that as a run."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import pyarrow as pa

from restmeter.capture.sampling import plan_sampling
from restmeter.config.addresses import parse_address
from restmeter.config.auth_file import load_accounts
from restmeter.config.durations import parse_duration
from restmeter.config.names import parse_run_name
from restmeter.config.problems import read_named
from restmeter.config.settings import Options, PathLike, Settings
from restmeter.config.values import read_specs
from restmeter.errors import RestmeterError, warn
from restmeter.ingest.api_folders import RUN_SPECIFICATION
from restmeter.ingest.traffic.registry import log_format
from restmeter.metrics.session import Session
from restmeter.openapi import load_specification
from restmeter.output.progress import track, working
from restmeter.proxy_addons.folder import (
    RecordingError,
    RunFolder,
    update_manifest,
    write_atomically,
)
from restmeter.proxy_addons.log import Log
from restmeter.store.database import is_study
from restmeter.suites import suite_file
from restmeter.suites.replay.cast import Cast
from restmeter.suites.replay.changes import TestedChange
from restmeter.suites.replay.logged_requests import plan_from_log
from restmeter.suites.replay.measuring import MeasuredApi
from restmeter.suites.replay.minimizing import check_minimizing, write_smaller_suite
from restmeter.suites.replay.operations import expected_operations, operations_of, with_operations
from restmeter.suites.replay.plans import Plan, Test, TestOutcome
from restmeter.suites.replay.sending import Sender
from restmeter.suites.replay.server_log import ServerLog
from restmeter.suites.replay.summary import log_summary
from restmeter.suites.replay.target import check_host, check_target
from restmeter.suites.replay.tester import Tester
from restmeter.suites.targets import Targets

FAILING_RESULTS = ("failed", "remains")
_COLUMNS = pa.schema(
    (field.name, pa.int64() if field.name in ("step", "status", "line") else pa.string())
    for field in fields(TestOutcome)
    if field.name != "reached"
)


def replay(
    source: PathLike,
    *,
    target: str,
    out: PathLike,
    auth: PathLike | None = None,
    server_log: PathLike | None = None,
    log_wait: str = "50ms",
    jacoco: str | None = None,
    classes: Sequence[PathLike] = (),
    concurrency: int = 1,
    rate: float | None = None,
    timeout: str = "10s",
    budget: str | None = None,
    allow_remote: bool = False,
    name: str | None = None,
    spec: PathLike | Sequence[PathLike] | None = None,
    api: str | None = None,
    host: Sequence[str] = (),
    faults: bool = False,
    operations: Sequence[str] = (),
    command: Sequence[str] = (),
    code: Sequence[PathLike] = (),
    code_include: Sequence[str] = (),
    code_exclude: Sequence[str] = (),
    per_request: bool = False,
    diff: PathLike | None = None,
    earlier: PathLike | None = None,
    minimize: PathLike | None = None,
) -> pa.Table:
    """Run the tests against the target, and record them in `out`.

    Returns one row per test. The arguments are the options of `restmeter replay`.
    """
    address, folder = check_target(target, allow_remote), Path(out)
    if concurrency < 1 or not (rate is None or 0 < rate < math.inf):
        raise RestmeterError("--concurrency and --rate must be numbers above 0.")
    if (folder / "run.json").exists() or (folder / "results.db").exists():
        raise RestmeterError(f"{folder} already holds a run. Choose another --out, or delete it.")
    if operations and (minimize or diff is not None):
        raise RestmeterError("--operation, --diff and --minimize each choose tests. Keep one.")
    budget_s = None if budget is None else parse_duration(budget, "--budget")
    quiet_s = parse_duration(log_wait, "--log-wait")
    names = {} if name is None else parse_run_name(name, for_folders=True)._asdict()
    _check_agent_address(jacoco, bool(classes and not command), allow_remote)
    coverage = plan_sampling(
        command,
        classes=list(map(Path, classes)),
        code=list(map(Path, code)),
        code_include=code_include,
        code_exclude=code_exclude,
        per_request=per_request,
        jacoco=jacoco,
    )
    accounts = list(load_accounts(Path(auth)).values()) if auth else []
    sender = Sender(address, accounts, parse_duration(timeout, "--timeout"), rate)
    options = Options(spec=spec, api=api, host=host)
    with working("Reading the tests"):
        plan = load_plan(Path(source), options, faults, len(accounts))
    if minimize:
        check_minimizing(plan, Path(source), Path(minimize), per_request, diff is not None)
    facts: dict[str, Any] = {"api": plan.api, "tool": "replay", "run": folder.resolve().name}
    facts |= {**names, "budget_s": budget_s}
    change, all_roles, all_tests = None, plan.roles(), len(plan.tests)
    if operations:
        plan = with_operations(plan, operations, source)
    if is_narrowed := len(plan.tests) < all_tests:
        facts["expected_operations"] = operations_of(plan)
    if diff is not None or earlier is not None:
        change = TestedChange(diff, earlier, plan, own=[Path(source), folder])
        plan, facts = change.plan, facts | change.facts
    sender.targets = Targets.of_document(plan.specification)
    cast = Cast(accounts, str(address), all_roles, sender.targets)
    _require_accounts(plan, len(accounts), source, auth)
    if concurrency > 1 and (server_log or per_request):
        lines = (
            "line of --server-log has one cause" if server_log else "request's lines are its own"
        )
        warn("Tests run one at a time, so that each %s.", lines)
        concurrency = 1

    with ExitStack() as stack:
        try:
            measured = MeasuredApi(stack, folder, str(address), command, coverage)
            sender.prepare(cast.logins_of(plan.roles()))
            sender.begin_request = measured.begin_request
            server = (
                stack.enter_context(closing(ServerLog(Path(server_log)))) if server_log else None
            )
            written = _open_run(stack, folder, facts, plan)
            stack.callback(measured.stop)  # while the run is still locked
            measured.begin_sampling(lambda: written.count)
            if server:
                server.keep_in(folder, sender.masked_bytes)
            tester = Tester(plan, sender, cast, written, server, quiet_s)
            outcomes = _run_tests(tester, plan, concurrency, budget_s, is_shown=not command)
            if is_narrowed:
                expected = expected_operations(plan, outcomes)
                update_manifest(folder, {"expected_operations": expected})
            stack.close()
        except OSError as error:
            raise RestmeterError(
                f"cannot write to {folder}: {error.strerror}. Choose another --out."
            ) from None
        except RecordingError as error:
            raise RestmeterError(str(error)) from None
    for outcome in outcomes if faults else ():
        _reword_for_fault(outcome)
    if change:
        change.report_unreached(folder if coverage else None)
    if minimize:
        write_smaller_suite(plan, outcomes, folder, Path(minimize))
    log_summary(outcomes, written.count, folder, plan)
    return pa.Table.from_pylist(list(map(_outcome_row, outcomes)), _COLUMNS)


def _check_agent_address(jacoco: str | None, is_needed: bool, allow_remote: bool) -> None:
    if jacoco:
        check_host(parse_address(jacoco, "--jacoco", 6300)[0], "--jacoco", allow_remote)
    elif is_needed:
        raise RestmeterError(
            "--classes needs --jacoco HOST:PORT, where the API's agent listens. Or end with -- and "
            "the command that starts the API."
        )


def _require_accounts(plan: Plan, accounts: int, source: PathLike, auth: PathLike | None) -> None:
    """Refuse too few accounts for tests that expect nothing. The others say so in their rows."""
    steps = [step for test in plan.tests for step in test.steps]
    needed = max((role for role in plan.roles() if isinstance(role, int)), default=0)
    if 0 < accounts < needed and not any(getattr(step, "expect", None) for step in steps):
        raise RestmeterError(
            f"{source} needs {needed} accounts, one for each role, but {auth} has {accounts}. "
            "Add the rest."
        )


def load_plan(source: Path, options: Options, only_faults: bool, accounts: int) -> Plan:
    """The tests of a suite, or those made of a SOURCE's requests."""
    if not source.exists():
        raise RestmeterError(f"{source} does not exist.")
    is_run = source.is_dir() or source.name == "run.json"
    if only_faults or is_run or is_study(source) or log_format(source, named=False):
        with closing(Session([source], Settings(options))) as session:
            plan = plan_from_log(session, only_faults, accounts)
            if session.errors:
                raise RestmeterError(f"some runs of {source} are unreadable. Name the others.")
            return plan
    suite = suite_file.read(source)
    given = read_named("--spec", read_specs, options.get("spec") or (), Path())
    document = load_specification(given).document if given else suite.specification
    base_paths = {step.base_path for case in suite.cases for step in case.steps} - {""}
    tests = [
        Test(case.name, case.steps, operation=case.steps[-1].operation) for case in suite.cases
    ]
    return Plan(suite.api, document, tuple(sorted(base_paths)), tests, suite=suite)


def _open_run(stack: ExitStack, path: Path, facts: dict[str, Any], plan: Plan) -> Log:
    """Make the run folder and return its log. `stack` closes them."""
    folder = RunFolder(path, facts)
    stack.callback(folder.close, "stopped")
    if plan.specification:
        write_atomically(path / RUN_SPECIFICATION, plan.specification.encode())
    return stack.enter_context(closing(Log(path)))


def _run_tests(
    tester: Tester, plan: Plan, concurrency: int, budget_s: float | None, *, is_shown: bool
) -> list[TestOutcome]:
    """Progress `is_shown` only if no API prints to the terminal, since that would garble it."""
    deadline = time.monotonic() + (budget_s or math.inf)

    def run(test: Test) -> TestOutcome:
        if time.monotonic() >= deadline:
            return TestOutcome(test.name, "skipped", error="--budget was used up")
        return tester.run(test)

    pool = ThreadPoolExecutor(concurrency, "restmeter-replay")
    try:
        tests = [pool.submit(run, test) for test in plan.tests]
        outcomes = [
            test.result() for test in (track(tests, "Running tests") if is_shown else tests)
        ]
    finally:
        pool.shutdown(cancel_futures=True)
    tester.finish()
    return outcomes


def _reword_for_fault(outcome: TestOutcome) -> None:
    """Change a result to say whether the known fault remains or is fixed."""
    if outcome.result == "failed":
        outcome.result = "remains"
    elif outcome.result == "passed" and outcome.status in (401, 403, 429):
        outcome.result, outcome.error = "blocked", "it was turned away before it reached the fault"
    elif outcome.result == "passed":
        outcome.result = "fixed"
        if outcome.status in (404, 409, 410):
            outcome.error = "the target may just lack the data that the fault needs"


def _outcome_row(outcome: TestOutcome) -> dict[str, Any]:
    return {
        key: value.encode(errors="replace").decode() if isinstance(value, str) else value
        for key, value in asdict(outcome).items()
    }
