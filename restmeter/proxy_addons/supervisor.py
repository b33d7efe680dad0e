"""Looks after the API's process from the proxy's event loop, for as long as the recording lasts."""

from __future__ import annotations

import asyncio
import logging
import signal
import time
from collections.abc import Callable, Mapping

from .api_process import POLL_S, REMIND_S, ApiProcess

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
SIGNALS = (*STOP_SIGNALS, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGWINCH)

log = logging.getLogger("restmeter")


class Supervisor:
    """Starts the API, passes signals on to it and stops it, for one recording."""

    def __init__(self, process: ApiProcess) -> None:
        self._process = process
        self._before_signal: Callable[[bool], object] | None = None
        self._signals: asyncio.Queue[int] | None = None
        self._told_to_stop = False

    def start(self, environment: Mapping[str, str]) -> None:
        """Call this inside the event loop."""
        self._signals = asyncio.Queue()
        for number in SIGNALS:
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
                loop = asyncio.get_running_loop()
                loop.add_signal_handler(number, self._signals.put_nowait, number)
        self._process.start(environment)

    async def ready(self) -> bool:
        """Wait until the API accepts connections. False if it ends first."""
        remind_at = time.monotonic() + REMIND_S
        while await self._poll_alive():
            if await asyncio.to_thread(self._process.port_accepts):
                return True
            if time.monotonic() > remind_at:
                log.warning("%s", self._process.explain_wait())
                remind_at = float("inf")
        if not self._told_to_stop:
            log.error("%s", self._process.explain_early_end())
        return False

    async def watch(
        self, before_signal: Callable[[bool], object] | None, until: asyncio.Event
    ) -> None:
        """Pass signals on until the API ends.

        `before_signal` is told whether the signal is one to stop. It may block, and needs the API.
        """
        self._before_signal = before_signal
        while not until.is_set() and await self._poll_alive():
            pass
        if not self._process.is_alive and not self._told_to_stop:
            log.warning("the API ended by itself, with status %d.", self._process.status)

    async def stop(self) -> None:
        """End whatever is left of the command, such as the server that its shell started."""
        if not self._told_to_stop and self._process.signal_group(0):
            await self._pass_on_signal(signal.SIGTERM)
        await asyncio.to_thread(self._process.finish)

    async def _poll_alive(self) -> bool:
        """Wait a moment, pass on the signals that came, and say whether the API still runs."""
        await asyncio.sleep(POLL_S)
        while self._signals and not self._signals.empty():
            await self._pass_on_signal(self._signals.get_nowait())
        return self._process.is_alive

    async def _pass_on_signal(self, number: int) -> None:
        if self._before_signal and number != signal.SIGWINCH:
            await asyncio.to_thread(self._before_signal, number in STOP_SIGNALS)
        if number in STOP_SIGNALS:
            self._told_to_stop = True
            self._process.signal_group(number)  # a shell would not pass it on
        else:
            self._process.signal_command(number)
