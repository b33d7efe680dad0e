"""Starts a replay's API if it has a command, and samples its code coverage."""

import os
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from restmeter.errors import RestmeterError, warn
from restmeter.proxy_addons.api_process import POLL_S, REMIND_S, ApiProcess
from restmeter.proxy_addons.coverage.registry import choose_runtime
from restmeter.proxy_addons.coverage.runtime import Coverage
from restmeter.proxy_addons.coverage.sampler import CoverageSampler


class MeasuredApi:
    """The API of one replay, from its start until `stack` closes. Raises RecordingError."""

    def __init__(
        self,
        stack: ExitStack,
        folder: Path,
        target: str,
        command: Sequence[str],
        coverage: Coverage | None,
    ) -> None:
        self.sampler: CoverageSampler | None = None
        self._answered: Callable[[], int] = lambda: 0
        self._process: ApiProcess | None = None
        self._is_sampling = False
        stack.callback(self.stop)
        environment = dict(os.environ)
        if coverage:
            runtime = choose_runtime(coverage, command, environment)
            self.sampler = CoverageSampler(folder, runtime, coverage, lambda: self._answered())
            environment = dict(self.sampler.start(environment))
        if command:  # our standard output is for the results
            process = ApiProcess(command, target, folder, shown_on=(2, 2))
            process.start(environment)
            self._process = process
            _wait_until_listening(process)
        if self.sampler:
            self.sampler.confirm()

    def begin_sampling(self, answered: Callable[[], int]) -> None:
        self._answered = answered
        if self.sampler:
            self._is_sampling = True
            self.sampler.sample_now()  # what was covered before the first request
            self.sampler.running()

    def begin_request(self, test: str, digest: str) -> float:
        """End the turn of the request before, and return the time at which this one starts."""
        if self._process:
            self._process.catch_up()
        if self.sampler and self.sampler.per_request:
            return self.sampler.begin_turn(test=test, test_digest=digest)
        return time.time()

    def stop(self) -> None:
        process, self._process = self._process, None
        try:
            if process and self.sampler and self._is_sampling:
                self.sampler.before_signal(stops_api=True)
        finally:
            if process:
                process.signal_group(signal.SIGTERM)
                process.finish()
        if self.sampler and self._is_sampling:
            self.sampler.done()
        elif self.sampler:
            self.sampler.close()


def _wait_until_listening(process: ApiProcess) -> None:
    remind_at = time.monotonic() + REMIND_S
    while not process.port_accepts():
        if not process.is_alive:
            raise RestmeterError(process.explain_early_end())
        if time.monotonic() > remind_at:
            warn("%s", process.explain_wait())
            remind_at = float("inf")
        time.sleep(POLL_S)
