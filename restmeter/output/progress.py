"""One line on standard error that says what takes long. Only a terminal gets it.

It appears once work has gone on for half a second, so quick work prints nothing but its result.
"""

import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

_QUIET_S, _REDRAW_S = 0.5, 0.2


@dataclass(eq=False)
class Step:
    """Work under way. Whoever does it raises `done`, and sets `total` if it is known."""

    description: str
    done: int = 0
    total: int | None = None

    def __str__(self) -> str:
        if self.total is not None:
            return f"{self.description}: {self.done:,} of {self.total:,}"
        return f"{self.description}: {self.done:,}" if self.done else self.description


class _Line:
    """The steps under way, outermost first. A thread draws them until the last one has ended."""

    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._lock = threading.RLock()
        self._shown = 0  # characters that are on the screen
        self._ended = threading.Event()

    def add(self, step: Step) -> None:
        with self._lock:
            if not self._steps:
                self._ended = threading.Event()
                threading.Thread(target=self._draw_until, args=[self._ended], daemon=True).start()
            self._steps.append(step)

    def remove(self, step: Step) -> None:
        """Those within it end too, since a traceback may keep the generator of one alive."""
        with self._lock:
            if step not in self._steps:
                return
            del self._steps[self._steps.index(step) :]
            if not self._steps:
                self._ended.set()
                self._show("")

    @contextmanager
    def hidden(self) -> Iterator[None]:
        with self._lock:
            self._show("")
            yield

    def _draw_until(self, ended: threading.Event) -> None:
        start = time.monotonic()
        while not ended.wait(_REDRAW_S):
            with self._lock:
                if (seconds := time.monotonic() - start) >= _QUIET_S and not ended.is_set():
                    *outer, inner = self._steps
                    steps = [*(step for step in outer if step.total), inner]
                    self._show(f"{'. '.join(map(str, steps))} ({seconds:.0f} s)")

    def _show(self, text: str) -> None:
        if not (text or self._shown):
            return
        with suppress(OSError, ValueError):  # the terminal may be gone
            # A line that wraps could not be wiped.
            text = text[: (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1]
            sys.stderr.write(f"\r{text:{self._shown}}" + ("" if text else "\r"))
            sys.stderr.flush()
        self._shown = len(text)


_line = _Line()


@contextmanager
def working(description: str, total: int | None = None) -> Iterator[Step]:
    """Say what the block does, if it takes long. Work on other threads than the main is silent."""
    step = Step(description, total=total)
    if threading.current_thread() is not threading.main_thread() or not _is_watched():
        yield step
        return
    _line.add(step)
    try:
        yield step
    finally:
        _line.remove(step)


def track(items: Iterable[T], description: str) -> Iterator[T]:
    """The items, counted on the line as they are taken."""
    total = len(items) if isinstance(items, Sized) else 0
    with working(description, total if total > 1 else None) as step:
        for item in items:
            yield item
            step.done += 1


@contextmanager
def hidden() -> Iterator[None]:
    """Wipe the line, and keep it away while the block writes to the terminal."""
    with _line.hidden():
        yield


def _is_watched() -> bool:
    return sys.stderr is not None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
