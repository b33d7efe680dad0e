"""Carries out one run: a fresh API, the tool for as long as the budget lasts, and the markers."""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing

from restmeter.errors import RestmeterError, warn
from restmeter.experiment import processes, run_log, specifications
from restmeter.experiment.definition import INTERRUPTED, Attempt, Experiment, Tool
from restmeter.experiment.engine import connect, explaining_engine_errors, remove_labelled
from restmeter.experiment.markers import Markers
from restmeter.experiment.ready_made.recipes import RECIPES
from restmeter.experiment.run_setup import RunSetup
from restmeter.experiment.running_program import RunningProgram
from restmeter.proxy_addons.reflection import ASKED, DESCRIPTORS

_POLL_S = 0.2
_TOOL_GRACE_S = 2  # short, since what it sends now is beyond the budget
_CONTAINER_GRACE_S = 0.1  # shorter, since a container's first process mostly ignores SIGTERM
_RECORDER_GRACE_S = 180  # for the last dump and the reports that are still to be made
_NOT_READY_STATUSES = (None, 502, 503, 504)
_MAX_SILENT_STARTS = 3
_WHERE_TO_CALL = "It must call http://${HOST}:${PORT}. "
_LOWEST_CRASH_STATUS = 126  # from here up, it could not be started, or was killed


def carry_out(
    attempt: Attempt, stop: threading.Event, on_phase: Callable[[str], None]
) -> str | None:
    """Do one run, and return why it failed, or None if it completed.

    Nothing of it is left running.
    """
    markers = Markers(attempt)
    cause = None
    try:
        with explaining_engine_errors():
            markers.start()
            with ExitStack() as stack:
                _run_api_and_tool(attempt, markers, stop, on_phase, stack)
            if not run_log.has_requests(attempt.folder):
                raise RestmeterError(_explain_empty_log(attempt, markers.facts["tool_statuses"]))
    except RestmeterError as error:
        cause = str(error)
    try:
        with explaining_engine_errors():
            markers.finish(cause)
    except RestmeterError as error:
        return cause or str(error)
    return cause


def remove_leftovers(experiment: Experiment, runs: Collection[str] | None = None) -> None:
    """Remove what a killed runner left of these runs, or of all in the results folder."""
    processes.end_leftover_processes(experiment.results, runs)
    if experiment.needs_engine:
        with closing(connect()) as client, explaining_engine_errors():
            remove_labelled(client, experiment.results, runs)
        specifications.remove_folders(experiment.results, runs)


def _run_api_and_tool(
    attempt: Attempt,
    markers: Markers,
    stop: threading.Event,
    on_phase: Callable[[str], None],
    stack: ExitStack,
) -> None:
    """Start the API, run the tool against it, and let the recorder take its last sample."""
    _sleep_unless_stopped(stop, 0)
    on_phase("starting")
    setup = RunSetup(attempt, markers.provenance, stack)
    markers.facts["images"] = setup.digests
    api = setup.api()
    api.start()
    try:
        _await_answer(attempt, setup, api, stop)
        if setup.replacement and not run_log.await_recorder(attempt.folder, stop.is_set):
            raise RestmeterError("the API answers, but its image has not started the recorder.")
    except RestmeterError as error:
        if not setup.replacement or stop.is_set():
            raise
        raise RestmeterError(
            f"{error}\nrestmeter's recorder stood in for RESTgym's. If that is the cause, set "
            f"keep_recorder = true for {attempt.api.name}."
        ) from None
    if attempt.api.reflection and not (attempt.folder / DESCRIPTORS).exists():
        raise RestmeterError(
            f'spec is "{ASKED}", but the recorder in the image did not ask for that. Make the '
            "image again with restmeter attach, or set spec to the API's .proto files."
        )
    tool = setup.tool()
    try:
        # Before the start, so that no request can come before time zero.
        markers.note_tool_start()
        deadline = time.monotonic() + attempt.experiment.budget_s
        tool.start()
        on_phase("running")
        _watch_tool(attempt, api, tool, deadline, stop, markers.facts["tool_statuses"])
    finally:
        on_phase("stopping")
        tool.stop(_CONTAINER_GRACE_S if attempt.tool.is_container else _TOOL_GRACE_S)
        markers.provenance.note_tool_end()
    if setup.has_lost_tunnel:
        _require_api_alive(attempt, api, "during the run")
        raise RestmeterError("the tunnel between the tool and the API broke during the run.")
    if failed := [end for end in markers.facts["tool_statuses"] if _is_error(attempt.tool, end)]:
        warn(
            "%s ended with an error status %d times (the last was %d), and was started again. "
            "Unless that is how it reports faults, read %s.",
            *(attempt.tool.name, len(failed), failed[-1], attempt.folder / "logs"),
        )
    _end_recording(attempt, setup, api, stop)


def _end_recording(
    attempt: Attempt, setup: RunSetup, api: RunningProgram, stop: threading.Event
) -> None:
    """Have the last sample taken, in the way that the API's recorder allows."""
    folder, replacement = attempt.folder, setup.replacement
    if run_log.dumps_on_sigterm(folder) and not replacement:
        _require_api_alive(attempt, api, "during the run")
        if not api.stop(_RECORDER_GRACE_S):
            raise RestmeterError(f"the API had not stopped {_RECORDER_GRACE_S} s after SIGTERM.")
        return

    def is_futile() -> bool:
        return stop.is_set() or api.status() is not None

    if not (replacement and replacement.samples):
        run_log.await_sample(folder, is_futile)
    is_finished = not replacement or run_log.finish_recording(folder, _RECORDER_GRACE_S, is_futile)
    _require_api_alive(attempt, api, "during the run")
    _sleep_unless_stopped(stop, 0)
    if not is_finished:
        raise RestmeterError(
            f"the recorder had not finished after {_RECORDER_GRACE_S} s. "
            + run_log.quote_log_end(attempt, attempt.api, api)
        )


def _await_answer(
    attempt: Attempt, setup: RunSetup, api: RunningProgram, stop: threading.Event
) -> None:
    deadline = time.monotonic() + attempt.api.start_timeout_s
    while (status := setup.probe()) in _NOT_READY_STATUSES:
        _require_api_alive(attempt, api, "before it answered")
        if time.monotonic() > deadline:
            last = f" (the last status was {status})" if status else ""
            raise RestmeterError(
                f"the API did not answer GET {attempt.api.ready_path} within "
                f"{attempt.api.start_timeout_s:g} s{last}. Check its port, or give it longer to "
                f"start. {run_log.quote_log_end(attempt, attempt.api, api)}"
            )
        _sleep_unless_stopped(stop, _POLL_S)


def _watch_tool(
    attempt: Attempt,
    api: RunningProgram,
    tool: RunningProgram,
    deadline: float,
    stop: threading.Event,
    ends: list[int],
) -> None:
    """Wait for the deadline or the tool's end, and restart the tool if it is set to.

    Each status that it ends with is added to `ends`.
    """
    while (left := deadline - time.monotonic()) > 0:
        _sleep_unless_stopped(stop, min(left, _POLL_S))
        _require_api_alive(attempt, api, "during the run")
        if (status := tool.status()) is None:
            continue
        ends.append(status)
        # Many tools end with 1 when they have found a fault, so a restart forgives that.
        is_forgiven = attempt.tool.restart or not _is_error(attempt.tool, status)
        if status >= _LOWEST_CRASH_STATUS or not is_forgiven:
            hint = "If that only means that it found faults, set restart = true. " * (status == 1)
            raise RestmeterError(
                f"the tool ended with status {status}{tool.exit_remark()}. {hint}"
                + run_log.quote_log_end(attempt, attempt.tool, tool)
            )
        if not attempt.tool.restart or time.monotonic() >= deadline:
            return
        if len(ends) == _MAX_SILENT_STARTS and run_log.is_surely_empty(attempt.folder):
            return
        tool.start()


def _is_error(tool: Tool, status: int) -> bool:
    """Whether a tool's exit status may mean more than that it has found faults."""
    return status not in (0, RECIPES[tool.use].fault_status if tool.use else None)


def _require_api_alive(attempt: Attempt, api: RunningProgram, when: str) -> None:
    if (status := api.status()) is not None:
        raise RestmeterError(
            f"the API ended with status {status}{api.exit_remark()} {when}. "
            + run_log.quote_log_end(attempt, attempt.api, api)
        )


def _explain_empty_log(attempt: Attempt, ends: list[int]) -> str:
    held_back = (attempt.folder / "results.db").exists()
    return (
        "the tool sent no request that was logged. "
        + (f"It ended with status {ends[-1]}. " if any(ends[-1:]) else _WHERE_TO_CALL)
        + "RESTgym's recorder saves requests only in hundreds. " * held_back
        + run_log.quote_log_end(attempt, attempt.tool)
    )


def _sleep_unless_stopped(stop: threading.Event, seconds: float) -> None:
    if stop.wait(seconds):
        raise RestmeterError(INTERRUPTED)
