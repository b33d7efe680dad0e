"""The API's command as a child process, with its output shown and kept."""

from __future__ import annotations

import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from .addresses import address_of
from .api_output import API_LOG, OutputSink, TimedLog
from .folder import RecordingError, open_output
from .output_pipes import PipeReader
from .redaction.keys import KEY_VARIABLE

POLL_S = 0.05
REMIND_S = 30  # of a port on which the API does not listen
UNSHOWN_VARIABLE = "RESTMETER_API_OUTPUT_UNSHOWN"  # set by a runner, which would keep it again
_GRACE_S = 10  # between SIGTERM and SIGKILL, when it is we who stop the API
_PR_SET_PDEATHSIG = 1


class ApiProcess:
    """One start of the API's command, from `start` until `finish`.

    The command gets a session of its own, so that Ctrl-C reaches it only after the last sample.
    """

    def __init__(
        self,
        command: Sequence[str],
        target: str,
        out: Path,
        output: Callable[[Path], OutputSink] | None = TimedLog,
        shown_on: tuple[int, int] = (1, 2),
    ) -> None:
        """`output` opens what keeps the API's output. With None, that is only shown.

        `shown_on` are our files that show its standard output and its standard error.
        """
        self._command, self._output, self._shown_on = command, output, shown_on
        self._log_path = out / API_LOG
        self._address = address_of(target)
        self._place = f"{self._address[0]}:{self._address[1]}"

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def status(self) -> int:
        """The ended command's exit status as a shell reports it: 128 + N after signal N."""
        code = self._process.returncode
        return 128 - code if code < 0 else code

    def start(self, environment: Mapping[str, str]) -> None:
        """Start the command, unless its port is taken."""
        if self.port_accepts():
            raise RecordingError(
                f"something already listens on {self._place}, and would be recorded in place of "
                f"{self._command[0]}. Stop it, or give the API another port."
            )
        self._sink = open_output(self._output, self._log_path) if self._output else None
        # A debug page may print the API's environment.
        hidden = KEY_VARIABLE, UNSHOWN_VARIABLE
        variables = {name: text for name, text in environment.items() if name not in hidden}
        try:
            self._process = subprocess.Popen(
                self._command,
                env={"PYTHONUNBUFFERED": "1", **variables},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                preexec_fn=_ending_with_parent(),
            )
        except OSError as error:
            if self._sink is not None:
                self._sink.close()
            raise RecordingError(
                f"cannot start {self._command[0]}: {error.strerror}. Check the API's command."
            ) from error
        assert self._process.stdout
        assert self._process.stderr
        shown_on = dict(zip((self._process.stdout, self._process.stderr), self._shown_on))
        is_shown = not (environment.get(UNSHOWN_VARIABLE) and self._output is TimedLog)
        self._pipes = PipeReader(dict.fromkeys(shown_on, self._sink), shown_on if is_shown else {})

    def catch_up(self) -> None:
        """Keep what the started command has printed by now."""
        self._pipes.catch_up()

    def port_accepts(self) -> bool:
        try:
            with socket.create_connection(self._address, timeout=1) as connection:
                # With no listener, a connection that is given the same port reaches itself.
                return bool(connection.getsockname() != connection.getpeername())
        except OSError:
            return False

    def explain_wait(self) -> str:
        return f"still waiting for the API on {self._place}. Is that its port?"

    def explain_early_end(self) -> str:
        where = f"in {self._log_path}" if self._output is TimedLog else "above"
        return (
            f"{self._command[0]} ended with status {self.status} before it listened on "
            f"{self._place}. Its output is {where}."
        )

    def signal_command(self, number: int) -> None:
        self._process.send_signal(number)

    def signal_group(self, number: int) -> bool:
        """Signal the command's process group, and say whether any of it was there."""
        try:
            os.killpg(self._process.pid, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True

    def finish(self) -> None:
        """Wait a while for a command that was told to stop, then kill whatever is left of it."""
        deadline = time.monotonic() + _GRACE_S
        while (self.is_alive or self.signal_group(0)) and time.monotonic() < deadline:
            time.sleep(POLL_S)
        self.signal_group(signal.SIGKILL)
        self._process.wait()
        self._pipes.close()
        if self._sink is not None:
            self._sink.close()


def _ending_with_parent() -> Callable[[], object] | None:
    """On Linux, has the command sent SIGTERM if we are killed outright."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
