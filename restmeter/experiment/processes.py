"""An API or a tool that is a plain command."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import psutil

from restmeter.experiment.definition import Attempt, Program
from restmeter.experiment.run_log import log_path
from restmeter.experiment.running_program import Launch

_GUARD = Path(__file__).with_name("orphan_guard.py")
_FORMAT = 1
_LEFTOVER_GRACE_S = 10


class Process:
    """The command of one run's API or tool, as a `RunningProgram`.

    While it runs, a file records its process, so that the next runner can end it if this one is
    killed.
    """

    def __init__(self, attempt: Attempt, program: Program, launch: Launch, folder: Path) -> None:
        self._attempt, self._program = attempt, program
        self._launch, self._folder, self._starts = launch, folder, 0
        role = "api" if program is attempt.api else "tool"
        # Outside the run's folder, where no container can name a process for us to end.
        self._record = attempt.folder.with_name(f".{attempt.run}.{role}.process")
        self._child: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        self.stop(0)
        command, environment = self._launch(self._starts)
        self._starts += 1
        out, err = (log_path(self._attempt, self._program, name) for name in ("stdout", "stderr"))
        with out.open("ab") as stdout, err.open("ab") as stderr:
            self._child = subprocess.Popen(
                [sys.executable, "-I", "-S", _GUARD, *command],
                cwd=self._folder,
                env=os.environ | {"PWD": str(self._folder)} | environment,
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        pid = self._child.pid
        facts = {"format": _FORMAT, "host": socket.gethostname(), "run": self._attempt.run}
        facts |= {"pid": pid, "started_at": psutil.Process(pid).create_time()}
        self._record.write_text(json.dumps(facts))

    def status(self) -> int | None:
        code = self._child.poll() if self._child else None
        return 128 - code if code and code < 0 else code

    def exit_remark(self) -> str:
        return ""

    def stop(self, grace_s: float) -> bool:
        child, self._child = self._child, None
        if not child:
            return True
        with child:
            in_time = _end_process_group(child.pid, lambda: child.poll() is None, grace_s)
        self._record.unlink(missing_ok=True)
        return in_time

    def save_logs(self) -> None:
        """Do nothing, since the process writes straight to its log files."""


def end_leftover_processes(results: Path, runs: Collection[str] | None) -> None:
    """End the processes that a killed runner left on this host, of these runs or of all."""
    for record in results.glob("*/*/.*.process"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            facts = json.loads(record.read_bytes())
            ours = (facts["format"], facts["host"]) == (_FORMAT, socket.gethostname())
            if ours and (runs is None or facts["run"] in runs):
                _end_if_same(facts["pid"], facts["started_at"])
                record.unlink()


def _end_if_same(pid: int, started_at: float) -> None:
    """End a process if it started at that time. The id alone may be another program's by now."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.create_time() == started_at:
            _end_process_group(
                pid, lambda: process.is_running() and _is_awake(process), _LEFTOVER_GRACE_S
            )


def _is_awake(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def _end_process_group(leader: int, lives: Callable[[], bool], grace_s: float) -> bool:
    """End a leader's group, and its descendants that left it. False if it had to be killed."""
    family = []
    if lives():
        with suppress(psutil.Error):
            family = psutil.Process(leader).children(recursive=True)
        _signal_group(leader, signal.SIGTERM)
    deadline = time.monotonic() + grace_s
    while (late := lives()) and time.monotonic() < deadline:
        time.sleep(0.02)
    _signal_group(leader, signal.SIGKILL)
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    return not late


def _signal_group(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
