"""The addon that samples an API's code coverage into a run folder, on threads of its own."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

from ..folder import RecordingError
from . import dump_log
from .request_log import RequestLog
from .runtime import FOLDER, Coverage, Runtime

_RETRY_S = 0.5
_PATIENCE_S = 60.0  # for an API that has never given its counters
_BATCH = 50  # requests' counters, since waking the worker for each would slow the next request
_MOST_WAITING = 20  # batches; beyond that, the next request waits
_log = logging.getLogger("restmeter")


class _Turn(NamedTuple):
    started_at: float
    is_logged: bool  # a probe is not
    facts: dict[str, str]


class _Reading(NamedTuple):
    counters: Any
    taken_at: float
    facts: dict[str, object]


class CoverageSampler:
    """Reads a runtime's counters at each interval and has them saved, from `running` until `done`.

    `out` is the run folder. `answered` counts the answered requests, from any thread. With
    `per_request`, the caller also calls `begin_turn` before it sends each request.
    """

    def __init__(
        self, out: Path, runtime: Runtime, coverage: Coverage, answered: Callable[[], int]
    ) -> None:
        self.per_request = coverage.per_request
        self._folder, self._runtime = out / FOLDER, runtime
        self._interval_s, self._answered = coverage.interval_s, answered
        self._clock = threading.Thread(
            target=self._sample_periodically, name="restmeter-sample", daemon=True
        )
        self._worker = ThreadPoolExecutor(1, "restmeter-coverage")
        self._room = threading.Semaphore(_MOST_WAITING)
        self._stopping = threading.Event()
        self._reading = threading.RLock()
        self._requests = 0  # answered by the latest reading
        self._missed: Exception | None = None  # why the latest reading failed
        self._closed = False
        self._turn: _Turn | None = None
        self._unread_turns = 0
        self._untraced: list[_Reading] = []
        # The worker's own:
        self._stem = self._first_stem = ""  # of the latest report, and of this recording's first
        self._request_log: RequestLog | None = None
        self._said: set[str] = set()

    def start(self, environment: Mapping[str, str]) -> Mapping[str, str]:
        """Call this first. Returns the environment that the API is to be started in."""
        return self._runtime.start(environment)

    def confirm(self) -> None:
        """Once the API listens: raise RecordingError if it cannot be measured."""
        self._runtime.confirm()

    def running(self) -> None:
        if self._clock.ident is None:  # old mitmproxy calls this hook twice
            self._clock.start()

    def done(self) -> None:
        """Take a last sample, and wait for every report."""
        self._stopping.set()
        with self._reading:
            if self._closed:
                return
            self.end_turn()
            self.sample_soon()
            self._closed = True
        self.close()
        self._report_gaps()

    def close(self) -> None:
        """Release everything, also where the recording never began."""
        self._closed = True
        self._worker.shutdown()
        self._runtime.close()
        if self._request_log:
            with contextlib.suppress(OSError):
                self._request_log.close()

    def sample_now(self) -> None:
        """Return once a sample is on disk, or the API has proved to be away."""
        if saving := self.sample_soon():
            saving.result()

    def sample_soon(self) -> Future[None] | None:
        """Return once the counters are read, with the work that saves them.

        In a request's turn they are not read, and the sample is of all before that request.
        """
        with self._reading:
            if self._closed:
                return None
            is_read = self._turn or self._read_counters()
            if not (self._submit_untraced() or is_read):
                return None
            # Read after the counters, so that no coverage is dated earlier than it happened.
            return self._submit(self._save, time.time(), self._requests)

    def before_signal(self, stops_api: bool) -> None:
        """Take a sample while the API is still there."""
        if stops_api:
            self.end_turn()
        self.sample_now()
        if stops_api:
            self._runtime.api_stops()

    def begin_turn(self, *, is_logged: bool = True, **facts: str) -> float:
        """Give what runs from now on to a request, and return the time to log as its start.

        What ran before goes to the turn that is still open, or else to no request. `facts` are
        logged with the request's lines.
        """
        with self._reading:
            if self._turn:
                self.end_turn()
            elif not self._closed:
                self._read_counters()
            self._turn = _Turn(time.time(), is_logged, facts)
            return self._turn.started_at

    def end_turn(self) -> None:
        """End the turn that is open, if one is."""
        with self._reading:
            if self._turn and not self._closed:
                turn, self._turn = self._turn, None
                facts = {"request": turn.started_at, **turn.facts} if turn.is_logged else {}
                self._unread_turns += not self._read_counters(**facts) and turn.is_logged

    def _read_counters(self, **facts: object) -> bool:
        try:
            counters = self._runtime.take()
        except (OSError, ValueError) as error:
            self._missed = error
            return False
        self._missed, self._requests = None, self._answered()
        if self.per_request:
            self._untraced.append(_Reading(counters, time.time(), facts))
            if len(self._untraced) >= _BATCH:
                self._submit_untraced()
        else:
            self._submit(self._runtime.add, counters)
        return True

    def _submit_untraced(self) -> bool:
        readings, self._untraced = self._untraced, []
        return bool(readings and self._submit(self._trace, readings))

    def _submit(self, work: Callable[..., None], *arguments: Any) -> Future[None]:
        def run() -> None:
            try:
                work(*arguments)
            except OSError as error:
                self._fail(f"cannot write code coverage to {self._folder}: {error.strerror}.")
            except RecordingError as error:
                self._fail(f"code coverage is incomplete: {error}")
            except Exception as error:  # it must not end the recording of the traffic
                self._fail(f"code coverage is incomplete: {error!r}. Please report this.")
            finally:
                self._room.release()

        self._room.acquire()
        return self._worker.submit(run)

    def _sample_periodically(self) -> None:
        due = time.monotonic()
        patient_until = due + _PATIENCE_S
        self.sample_now()
        while True:
            step = min(_RETRY_S, self._interval_s) if self._missed else self._interval_s
            now = time.monotonic()
            due = due + step if due + step > now else now + step
            if self._stopping.wait(due - now):
                return
            if self._missed and not self._stem and now > patient_until:
                patient_until = float("inf")
                advice = self._runtime.advise(self._missed)
                _log.warning("Still waiting for code coverage. %s", advice)
            self.sample_now()

    def _trace(self, readings: list[_Reading]) -> None:
        self._request_log = self._request_log or RequestLog(self._folder)
        for counters, taken_at, facts in readings:
            ran = self._runtime.trace(counters)
            if ran.lines or ran.gained or facts:
                self._request_log.add(ran, taken_at=round(taken_at, 6), **facts)
        self._request_log.flush()

    def _save(self, taken_at: float, requests: int) -> None:
        """Log a sample, and write its report if that differs from the one before."""
        self._folder.mkdir(parents=True, exist_ok=True)
        stem = _free_stem(self._folder, self._runtime.report_prefix, taken_at)
        if self._runtime.save(self._folder / stem):
            self._stem, self._first_stem = stem, self._first_stem or stem
        if self._stem:
            entry = {"taken_at": taken_at, "requests": requests, "stem": self._stem}
            if self._runtime.revises_branches:
                entry["revises"] = self._first_stem
            dump_log.append(self._folder, **entry, interval_s=float(self._interval_s))

    def _fail(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            _log.warning("%s", message)
            with contextlib.suppress(OSError):
                dump_log.append(self._folder, problem="damaged-coverage", message=message)

    def _report_gaps(self) -> None:
        if not self._stem:
            _log.warning("No code coverage was recorded. %s", self._runtime.advise(self._missed))
            return
        if self._missed and (late := self._answered() - self._requests) > 0:
            _log.warning(
                "The API gave no last counters (%s), so code coverage leaves out the last "
                "%d of the requests. Stop the recording before the API.",
                *(self._missed, late),
            )
        elif self._unread_turns:
            _log.warning("%d requests have no lines, since the API was away.", self._unread_turns)
        if doubt := self._runtime.doubt():
            _log.warning("%s", doubt)
            with contextlib.suppress(OSError):
                dump_log.append_mismatch(self._folder, doubt)


def _free_stem(folder: Path, prefix: str, moment: float) -> str:
    """A name for the files of a sample, which holds its time and which no file has yet."""
    while True:
        stamp = datetime.fromtimestamp(moment, timezone.utc).strftime("%Y-%m-%dT%H.%M.%S.%f")
        stem = f"{prefix}_{stamp[:-3]}"
        if not any(folder.glob(f"{stem}.*")):
            return stem
        moment += 0.001
