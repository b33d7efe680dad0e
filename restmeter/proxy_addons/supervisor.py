"""Runs the API as a child process, for as long as the recording lasts."""

from __future__ import annotations

import asyncio
import ctypes
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from .api_output import API_LOG, OutputSink, TimedLog
from .folder import RecordingError, open_output
from .output_pipes import PipeReader

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
SIGNALS = (*STOP_SIGNALS, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGWINCH)
_POLL_S = 0.05
_GRACE_S = 10  # between SIGTERM and SIGKILL, when it is we who stop the API
_REMIND_S = 30
_PR_SET_PDEATHSIG = 1

log = logging.getLogger("restmeter")


class Supervisor:
    """Starts the API's command, passes signals on to it and stops it, for one recording.

    The command gets a session of its own, so that Ctrl-C reaches it only after the last dump.
    """

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        target: str,
        out: Path,
        output: Callable[[Path], OutputSink] | None = TimedLog,
    ) -> None:
        """`output` opens what keeps the API's output. With None, that is only shown."""
        self.command, self.environment = command, {"PYTHONUNBUFFERED": "1", **environment}
        self._output = output
        self.log_path = out / API_LOG
        url = urlsplit(target)
        self._address = url.hostname, url.port or (443 if url.scheme == "https" else 80)
        self._place = f"{self._address[0]}:{self._address[1]}"
        self._before_stop: Callable[[], object] | None = None
        self._signals: asyncio.Queue[int] | None = None
        self._told_to_stop = False

    @property
    def status(self) -> int:
        """The ended command's exit status as a shell reports it: 128 + N after signal N."""
        code = self._process.returncode
        return 128 - code if code < 0 else code

    def start(self) -> None:
        """Start the command, unless its port is taken. Call this inside the event loop."""
        if self._port_accepts():
            raise RecordingError(
                f"something already listens on {self._place}, and would be recorded in place of "
                f"{self.command[0]}. Stop it, or give the API another port."
            )
        self._sink = open_output(self._output, self.log_path) if self._output else None
        self._signals = asyncio.Queue()
        for number in SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
                loop = asyncio.get_running_loop()
                loop.add_signal_handler(number, self._signals.put_nowait, number)
        try:
            self._process = subprocess.Popen(
                self.command,
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                preexec_fn=_ending_with_parent(),
            )
        except OSError as error:
            if self._sink is not None:
                self._sink.close()
            raise RecordingError(
                f"cannot start {self.command[0]}: {error.strerror}. Check the API's command."
            ) from error
        assert self._process.stdout
        assert self._process.stderr
        shown_on = {self._process.stdout: 1, self._process.stderr: 2}
        self._pipes = PipeReader(dict.fromkeys(shown_on, self._sink), shown_on)

    def catch_up(self) -> None:
        """Keep what the started command has printed by now."""
        self._pipes.catch_up()

    async def ready(self) -> bool:
        """Wait until the API accepts connections. False if it ends first."""
        remind_at = time.monotonic() + _REMIND_S
        while await self._poll_alive():
            if await asyncio.to_thread(self._port_accepts):
                return True
            if time.monotonic() > remind_at:
                log.warning("still waiting for the API on %s. Is that its port?", self._place)
                remind_at = float("inf")
        if not self._told_to_stop:
            where = f"in {self.log_path}" if self._output is TimedLog else "above"
            log.error(
                "%s ended with status %d before it listened on %s. Its output is %s.",
                *(self.command[0], self.status, self._place, where),
            )
        return False

    async def watch(self, before_stop: Callable[[], object] | None, until: asyncio.Event) -> None:
        """Pass signals on until the API ends. `before_stop` may block, and needs the API alive."""
        self._before_stop = before_stop
        while not until.is_set() and await self._poll_alive():
            pass
        if self._process.returncode is not None and not self._told_to_stop:
            log.warning("the API ended by itself, with status %d.", self.status)

    async def stop(self) -> None:
        """End whatever is left of the command, such as the server that its shell started."""
        if not self._told_to_stop and self._signal_group(0):
            await self._pass_on_signal(signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_S
        while (
            self._process.poll() is None or self._signal_group(0)
        ) and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_S)
        self._signal_group(signal.SIGKILL)
        self._process.wait()
        self._pipes.close()
        if self._sink is not None:
            self._sink.close()

    async def _poll_alive(self) -> bool:
        """Wait a moment, pass on the signals that came, and say whether the API still runs."""
        await asyncio.sleep(_POLL_S)
        while self._signals and not self._signals.empty():
            await self._pass_on_signal(self._signals.get_nowait())
        return self._process.poll() is None

    async def _pass_on_signal(self, number: int) -> None:
        if self._before_stop and number != signal.SIGWINCH:
            await asyncio.to_thread(self._before_stop)
        if number in STOP_SIGNALS:
            self._told_to_stop = True
            self._signal_group(number)  # a shell would not pass it on
        else:
            self._process.send_signal(number)

    def _signal_group(self, number: int) -> bool:
        """Signal the command's process group, and say whether any of it was there."""
        try:
            os.killpg(self._process.pid, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True

    def _port_accepts(self) -> bool:
        try:
            with socket.create_connection(self._address, timeout=1) as connection:
                # With no listener, a connection that is given the same port reaches itself.
                return bool(connection.getsockname() != connection.getpeername())
        except OSError:
            return False


def _ending_with_parent() -> Callable[[], object] | None:
    """On Linux, has the command sent SIGTERM if we are killed outright."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
