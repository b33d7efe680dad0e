"""Keeps a snapshot of the sources, and makes a new one when they change while someone looks."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from restmeter.errors import RestmeterError, muting_this_thread
from restmeter.report.parts import Charts
from restmeter.web.private_study import BeingWritten, make_study, state_of
from restmeter.web.snapshot import Snapshot, StudyOptions

log = logging.getLogger("restmeter")

# After each look it rests twice as long as that took, since an experiment may need the cores.
_LEAST_REST_S, _REST_SHARE = 1.0, 2
_CLOSING_S = 3
_BEHIND_AFTER_S, _CATCHING_UP_S = 10, 0.25


class LiveStudy:
    """The server's view of its sources, for as long as it runs. One thread reads them.

    `problem` says why the latest reading failed. The snapshot from before it then stays.
    """

    def __init__(self, sources: Sequence[Path], options: StudyOptions) -> None:
        self._sources, self._options = sources, options
        self.problem = ""
        self.version = 0  # rises whenever a page may have changed
        self._snapshot: Snapshot | None = None
        self._state: str | None = None  # of the sources, when they were last read
        self._lock, self._threads = threading.Lock(), list[threading.Thread]()
        self._is_wanted, self._has_ended = threading.Event(), threading.Event()
        self._has_tried, self._has_looked = threading.Event(), threading.Event()
        self._looked_at = time.monotonic()  # when the latest look ended

    def start(self) -> None:
        self._begin(self._follow)

    def close(self) -> None:
        """Stop reading. A thread that is deep in a large study is not waited for."""
        self._has_ended.set()
        self._is_wanted.set()
        self._publish(None)
        deadline = time.monotonic() + _CLOSING_S
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def want_news(self) -> None:
        """Have the sources looked at soon. Without this, the server is idle."""
        self._is_wanted.set()

    @property
    def has_tried(self) -> bool:
        """Whether the first reading is over, with or without a snapshot."""
        return self._has_tried.is_set()

    @property
    def is_behind(self) -> bool:
        """Whether the sources may have changed unseen for a while."""
        return time.monotonic() - self._looked_at > _BEHIND_AFTER_S

    def catch_up(self) -> None:
        """Wait for the first reading or, after an idle time, a moment for a look at the sources."""
        self._has_tried.wait()
        self._has_looked.clear()
        if self.is_behind:
            self._has_looked.wait(_CATCHING_UP_S)

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot | None]:
        """The latest one, kept for the block. None if the sources have given none."""
        with self._lock:
            if held := self._snapshot:
                held.hold()
        try:
            yield held
        finally:
            if held:
                held.release()

    def _begin(self, work: Callable[[], None]) -> None:
        thread = threading.Thread(target=work, name="restmeter-reader", daemon=True)
        thread.start()
        self._threads.append(thread)

    def _follow(self) -> None:
        while not self._has_ended.is_set():
            self._is_wanted.clear()
            began, is_first = time.monotonic(), not self.has_tried
            self._look()
            rest_s = 0 if is_first else _REST_SHARE * (time.monotonic() - began)
            self._has_ended.wait(max(_LEAST_REST_S, rest_s))
            if self._has_tried.is_set():
                self._is_wanted.wait()

    def _look(self) -> None:
        problem = self.problem
        try:
            state = state_of(self._sources, self._options.settings)
            if state != self._state:
                self._state, problem = state, ""
                with muting_this_thread():  # the pages have the warnings
                    self._read()
        except BeingWritten:
            self._state = None
            return
        except Exception as error:  # the pages tell of it
            problem = str(error) if isinstance(error, RestmeterError) else f"unexpected {error!r}"
            problem = self._options.settings.remotes.shown(problem)
            self._state = None  # its cause may pass, as a full disk does
            if problem != self.problem:
                log.warning("%s", problem)
        if problem != self.problem:
            self.problem, self.version = problem, self.version + 1
        self._looked_at = time.monotonic()
        self._has_looked.set()
        self._has_tried.set()

    def _read(self) -> None:
        earlier = self._snapshot.study if self._snapshot else None
        if study := make_study(self._sources, self._options.settings, earlier):
            try:
                self._publish(Snapshot(study, self._options))
            except BaseException:
                study.folder.close()
                raise
            if not earlier:
                self._begin(self._work_ahead)

    def _publish(self, snapshot: Snapshot | None) -> None:
        with self._lock:
            unused, self._snapshot = self._snapshot, snapshot
            if self._has_ended.is_set() and snapshot:
                unused, self._snapshot = snapshot, None
            self.version += 1
        if unused:
            unused.release()

    def _work_ahead(self) -> None:
        """Make what pages will ask of the first snapshot. A later one may soon be outdated."""
        with self.snapshot() as snapshot, muting_this_thread(), suppress(RestmeterError):
            if snapshot is None:
                return
            parts = (p for s in (snapshot.leaderboard, *snapshot.api_sections) for p in s.parts)
            charts = (chart for part in parts if isinstance(part, Charts) for chart in part.charts)
            for owner, name in (
                *((chart, "svg") for chart in charts),
                *((snapshot, name) for name in ("cause_examples", "other_errors", "conformance")),
            ):
                if snapshot is self._snapshot:
                    getattr(owner, name)  # each keeps what it works out
