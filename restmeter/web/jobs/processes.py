"""Starts an execution's supervisor, and stops its processes. Call both inside the lock's turn."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from restmeter.errors import RestmeterError
from restmeter.web.jobs.history import History
from restmeter.web.jobs.model import OUTPUT, STOP
from restmeter.web.jobs.steps import Steps


def start_supervisor(history: History, execution_id: str, steps: Steps) -> None:
    """Hand the job's lock to a process in a session of its own, which outlives this one."""
    output = history.folder(execution_id) / OUTPUT
    with history.lock.take(execution_id) as lock, output.open("ab") as file:
        task = [str(history.root), history.job, execution_id, lock.fileno(), steps]
        # The supervisor inherits the mask, so an early stop waits until it can be handled.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            process = subprocess.Popen(
                # With -P, a file in that folder is not taken for a module.
                [sys.executable, "-P", "-m", f"{__package__}.supervisor", *map(json.dumps, task)],
                cwd=history.root.parent,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        history.lock.name_group(process.pid)
    threading.Thread(target=process.wait, daemon=True).start()  # or it would stay as a zombie


def stop_processes(history: History, *, kill: bool) -> None:
    """Send Ctrl-C to the running execution's processes, though only once, or kill them."""
    if not (holder := history.lock.holder()):
        raise RestmeterError(f"the job {history.job} is not running, so there is nothing to stop.")
    if not holder.group:
        raise RestmeterError(f"the job {history.job} runs on another machine. Stop it there.")
    marker = history.folder(holder.id) / STOP
    if marker.exists() and not kill:  # a second one would cut the tidying short
        return
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.touch()
    with suppress(ProcessLookupError):
        os.killpg(holder.group, signal.SIGKILL if kill else signal.SIGINT)
