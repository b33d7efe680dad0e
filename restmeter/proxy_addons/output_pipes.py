"""Reads a child's standard output and error as they come, to keep them and to show them."""

from __future__ import annotations

import os
import selectors
import threading
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import IO

from .api_output import OutputSink, WholeLines

_PIPE_BYTES = 1 << 20  # the most that a pipe holds
_MOST_UNSHOWN_BYTES = 16 << 20
_SHOWN_AT_ONCE = 4096
_PATIENCE_S = 2.0
_WAKE_S = 0.1


class PipeReader:
    """Empties pipes into sinks on one thread, which keeps their order best, until `close`.

    It closes the pipes, but not the sinks.
    """

    def __init__(
        self,
        sinks: Mapping[IO[bytes], OutputSink | None],
        shown_on: Mapping[IO[bytes], int] | None = None,
    ) -> None:
        """`sinks` says where each pipe is kept, and `shown_on` to which descriptor it is echoed."""
        self._pipes = {pipe.fileno(): pipe for pipe in sinks}
        self._lines = {
            pipe.fileno(): WholeLines(sink) for pipe, sink in sinks.items() if sink is not None
        }
        self._shown_on = {pipe.fileno(): shown for pipe, shown in (shown_on or {}).items()}
        self._echo = _Echo()
        self._selector = selectors.DefaultSelector()
        for descriptor in self._pipes:
            os.set_blocking(descriptor, False)
            self._selector.register(descriptor, selectors.EVENT_READ)
        self._lock = threading.Lock()
        self._give_up_at = float("inf")
        self._thread = threading.Thread(target=self._read_to_the_end, daemon=True)
        self._thread.start()

    def catch_up(self) -> None:
        """Take what the pipes hold by now, without waiting for the thread to get its turn."""
        with self._lock:
            if self._selector.get_map() and self._echo.has_room():
                self._read_what_is_ready()

    def close(self) -> None:
        """Take the rest, once the child has ended. A daemon may hold a pipe open for ever."""
        self._give_up_at = time.monotonic() + _PATIENCE_S
        self._echo.lift_limit()
        self._thread.join()
        self._echo.close()

    def _read_to_the_end(self) -> None:
        is_last = False
        while self._selector.get_map() and not is_last:
            self._echo.wait_for_room()
            is_last = time.monotonic() > self._give_up_at
            self._selector.select(_WAKE_S)
            with self._lock:
                self._read_what_is_ready()
        with self._lock:
            for lines in self._lines.values():  # only now, or another pipe would continue the line
                lines.flush()
            self._selector.close()
        for pipe in self._pipes.values():
            pipe.close()

    def _read_what_is_ready(self) -> None:
        for descriptor in [key.fd for key, _ in self._selector.select(0)]:
            try:
                data = os.read(descriptor, _PIPE_BYTES)
            except BlockingIOError:
                continue
            at = time.time()
            if not data:
                self._selector.unregister(descriptor)
                continue
            if descriptor in self._lines:
                self._lines[descriptor].add(data, at)
            if descriptor in self._shown_on:
                self._echo.add(self._shown_on[descriptor], data)


class _Echo:
    """Shows output on a thread of its own, so that a slow terminal does not delay the reading."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queue: deque[tuple[int, bytes]] = deque()
        self._unshown = 0
        self._limit: float = _MOST_UNSHOWN_BYTES
        self._is_closed = False
        threading.Thread(target=self._show, daemon=True).start()

    def add(self, descriptor: int, data: bytes) -> None:
        with self._changed:
            for start in range(0, len(data), _SHOWN_AT_ONCE):
                self._queue.append((descriptor, data[start : start + _SHOWN_AT_ONCE]))
            self._unshown += len(data)
            self._changed.notify_all()

    def has_room(self) -> bool:
        return self._unshown < self._limit

    def wait_for_room(self) -> None:
        with self._changed:
            self._changed.wait_for(self.has_room)

    def lift_limit(self) -> None:
        with self._changed:
            self._limit = float("inf")
            self._changed.notify_all()

    def close(self) -> None:
        """Wait until all is shown, for as long as the terminal keeps taking some."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            while self._unshown and self._changed.wait(_PATIENCE_S):
                pass

    def _show(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._is_closed)
                if not self._queue:
                    return
                descriptor, data = self._queue.popleft()
            with suppress(OSError):  # nobody watches
                written = 0
                while written < len(data):
                    written += os.write(descriptor, data[written:])
            with self._changed:
                self._unshown -= len(data)
                self._changed.notify_all()
