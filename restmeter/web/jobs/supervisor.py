"""The process that runs one execution's commands in turn, and records how they ended.

Its output is the execution's `output.log`. Each of its arguments is JSON.
"""

import json
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from restmeter.output.text import count_with_noun
from restmeter.web.jobs.history import STOPPED, History
from restmeter.web.jobs.locks import release
from restmeter.web.jobs.model import CHECKS, REPORT, STOP, TESTS, Verdict, read_rows
from restmeter.web.jobs.steps import Steps

_VERDICTS: dict[int, Verdict] = {0: "passed", 1: "failed"}
_GATE_WORDS = {"passed": "passed", "failed": "failed", "error": "could not judge"}
_LAST_WORDS_BYTES = 4000
_JUDGED = {"passed", "failed", "fixed", "remains"}


class _Stopped(Exception):
    """A stop was asked for, so no further command runs."""


class _Ending(NamedTuple):
    state: str
    summary: str
    gate: Verdict | None = None


class Supervisor:
    """Sees one execution through. `lock` is the descriptor of the job's lock, which it holds."""

    def __init__(self, history: History, execution_id: str, lock: int) -> None:
        self._history, self._id, self._lock = history, execution_id, lock
        self._folder = history.folder(execution_id)

    def carry_out(self, steps: Steps) -> None:
        record = self._history.record(self._id)
        try:
            ending = self._run_steps(steps)
        except _Stopped:
            ending = _Ending("stopped", STOPPED)
        with self._history.lock.turn():  # so that whoever sees the end can start the job again
            facts = {**ending._asdict(), "ended_at": time.time()}
            self._history.write(self._id, record.model_copy(update=facts))
            release(self._lock)

    def _run_steps(self, steps: Steps) -> _Ending:
        status, is_replay = self._run(steps.main), steps.main[0] == "replay"
        tests = read_rows(self._folder / TESTS)
        if status not in _VERDICTS or (is_replay and tests is None):
            return _Ending("error", self._explain_error(steps.main[0], status))
        state: str = _VERDICTS[status]
        if is_replay:
            results = [row["result"] for row in tests or ()]
            summary = _describe_tests(results)
            if state == "passed" and not set(results) <= _JUDGED:
                state = "partial"
        else:
            summary = "Some runs were given up" if status else "All runs are done"
        if steps.report and self._run(steps.report):
            summary += "; the report could not be written"
        if steps.report_to_copy:
            with suppress(FileNotFoundError):  # no run was done
                shutil.copyfile(steps.report_to_copy, self._folder / REPORT)
        if not steps.gate:
            return _Ending(state, f"{summary}.")
        status = self._run(steps.gate)
        gate = _VERDICTS.get(status, "error") if (self._folder / CHECKS).exists() else "error"
        summary += f", and the gate {_GATE_WORDS[gate]}."
        return _Ending(state if gate == "passed" or state == "failed" else gate, summary, gate)

    def _run(self, arguments: list[str]) -> int:
        """Run one command, and return its status. It holds the lock too, in case we are killed."""
        with self._history.lock.turn():  # a stop comes before the check, or else reaches the child
            self._end_if_stopped()
            print("$", shlex.join(["restmeter", *arguments]), file=sys.stderr, flush=True)
            command = [sys.executable, "-P", "-m", "restmeter", *arguments]
            child = subprocess.Popen(command, pass_fds=[self._lock])
        status = child.wait()
        self._end_if_stopped()
        return status

    def _end_if_stopped(self) -> None:
        if (self._folder / STOP).exists():
            raise _Stopped

    def _explain_error(self, command: str, status: int) -> str:
        said = self._history.read(self._id).output(_LAST_WORDS_BYTES)
        _, found, message = said.rpartition("\nError: ")
        if found and status == 2:
            return "It could not run: " + message.partition("\n")[0]
        how = f"signal {-status}" if status < 0 else f"status {status}"
        return f"restmeter {command} ended with {how}."


def _describe_tests(results: list[str]) -> str:
    total = count_with_noun(len(results), "test")
    others = Counter(result for result in results if result not in _JUDGED)
    if others:
        total += f" ({', '.join(f'{count:,} {result}' for result, count in others.items())})"
    if failed := results.count("failed") + results.count("remains"):
        return f"{failed:,} of {total} failed"
    if passed := results.count("passed") + results.count("fixed"):
        return f"{passed:,} of {total} passed"
    return f"Of {total}, none passed or failed"


def main(root: str, job: str, execution_id: str, lock: int, steps: Steps) -> None:
    # A stop is for the child. It would inherit an ignored signal, but does not inherit a handler.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    Supervisor(History(Path(root), job), execution_id, lock).carry_out(Steps(*steps))


if __name__ == "__main__":
    main(*map(json.loads, sys.argv[1:]))
