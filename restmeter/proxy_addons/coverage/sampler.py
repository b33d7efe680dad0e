"""The addon that samples a JaCoCo agent into a run folder, on threads of its own."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from pathlib import Path

from ..folder import RecordingError, write_atomically
from . import agent as jacoco_agent
from . import dump_log
from .renderer import FOLDER, Fit, Renderer

_AGENT_TIMEOUT_S = 10.0
_RETRY_S = 0.5
_PATIENCE_S = 60.0  # for an agent that has never answered
_log = logging.getLogger("restmeter")


class CoverageSampler:
    """Takes a dump at each interval and has it rendered, from `running` until `done`.

    `out` is the run folder. `answered` counts the answered requests, from any thread.
    """

    def __init__(
        self,
        out: Path,
        agent: tuple[str, int],
        classes: Sequence[Path],
        interval_s: float,
        answered: Callable[[], int],
        cli_jar: Path | None,
    ) -> None:
        self._out, self._folder = out, out / FOLDER
        self._agent, self._interval_s, self._answered = agent, interval_s, answered
        self._renderer = Renderer(classes, cli_jar) if classes and cli_jar else None
        self._no_reports = "JaCoCo's CLI jar is missing." if classes else "no classes were given."
        self._clock = threading.Thread(
            target=self._sample_periodically, name="restmeter-sample", daemon=True
        )
        self._rendering = ThreadPoolExecutor(1, "restmeter-render")
        self._stopping = threading.Event()
        self._sampling = threading.RLock()
        self._state: frozenset[bytes] | None = None
        self._stem, self._requests = "", 0  # of the latest dump
        self._fit: Fit | None = None  # of the report that matched best
        self._missed: Exception | None = None  # why the latest dump failed
        self._said: set[str] = set()
        self._closed = self._mismatch_said = False

    def running(self) -> None:
        if self._clock.ident is None:  # old mitmproxy calls this hook twice
            self._clock.start()

    def done(self) -> None:
        """Take a last dump, and wait for every report."""
        self._stopping.set()
        with self._sampling:
            if self._closed:
                return
            self.sample_now()
            self._closed = True
        self._rendering.shutdown()
        if self._renderer:
            self._renderer.close()
        if not self._stem:
            _log.warning("No code coverage was recorded. %s", self._explain_absence())
        elif self._missed and (late := self._answered() - self._requests) > 0:
            _log.warning(
                "The JaCoCo agent gave no last dump (%s), so code coverage leaves out the last "
                "%d of the requests. Stop the recording before the API.",
                self._missed,
                late,
            )
        if self._fit and not self._fit.matched:  # which, early in a run, is no fault
            with contextlib.suppress(OSError):
                self._warn_of_mismatch(self._fit)

    def sample_now(self) -> None:
        """Return once a dump is on disk, or the agent has proved to be away."""
        with self._sampling:
            if self._closed:
                return
            try:
                dump = jacoco_agent.dump(self._agent, _AGENT_TIMEOUT_S)
            except (OSError, ValueError) as error:
                self._missed = error
                return
            self._missed = None
            try:
                # Read after the dump, so that no coverage is dated earlier than it happened.
                taken_at, requests = time.time(), self._answered()
                self._store_dump(dump, taken_at, requests)
            except OSError as error:
                self._warn_once(f"cannot write code coverage to {self._folder}: {error.strerror}.")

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
                self._warn_once(f"Still waiting for code coverage. {self._explain_absence()}")
            self.sample_now()

    def _store_dump(self, dump: jacoco_agent.Dump, taken_at: float, requests: int) -> None:
        """Log a dump, and write and render it if it differs from the one before."""
        if dump.state != self._state:
            self._folder.mkdir(parents=True, exist_ok=True)
            moment = taken_at
            while (path := self._folder / _dump_file_name(moment)).exists():
                moment += 0.001
            write_atomically(path, dump.data)
            self._state, self._stem = dump.state, path.stem
            self._rendering.submit(self._render, path)
        dump_log.append(
            self._folder,
            taken_at=taken_at,
            requests=requests,
            stem=self._stem,
            interval_s=float(self._interval_s),
        )
        self._requests = requests

    def _render(self, dump: Path) -> None:
        try:
            if not self._renderer:
                raise RecordingError(self._no_reports)
            fit = self._renderer.render(dump, dump.with_suffix(".xml.gz"))
            self._fit = max(fit, self._fit or fit)
            if fit.mismatched:
                self._warn_of_mismatch(fit)
        except (RecordingError, OSError) as error:
            self._warn_once(
                f"Code coverage is kept as .exec files, without reports: {error}\n"
                f"To make them later: restmeter render {self._out} --classes PATH"
            )

    def _warn_of_mismatch(self, fit: Fit) -> None:
        if fit.problem and not self._mismatch_said:
            self._mismatch_said = True
            _log.warning("%s", fit.problem)
            dump_log.append_mismatch(self._folder, fit.problem)

    def _warn_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            _log.warning("%s", message)

    def _explain_absence(self) -> str:
        host, port = self._agent
        return (
            f"No dump came from {host}:{port}: {self._missed}. Start the API's JVM with "
            f"-javaagent:JACOCO_AGENT_JAR=output=tcpserver,port={port}"
        )


def _dump_file_name(moment: float) -> str:
    stamp = datetime.fromtimestamp(moment, timezone.utc).strftime("%Y-%m-%dT%H.%M.%S.%f")
    return f"jacoco_{stamp[:-3]}.exec"
