"""How restmeter says that something is wrong: one exception, and warnings."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# The list that this thread's warnings go to, and whether one that it holds is logged again.
_collector: ContextVar[tuple[list[str], bool] | None] = ContextVar("collector", default=None)


class RestmeterError(Exception):
    """Bad usage or unreadable input. The message names the file, the cause and what to try."""


def out_of_memory(cause: object = "") -> RestmeterError:
    """The error for work that needed more memory than there was."""
    return RestmeterError(
        f"out of memory{f' ({cause})' if str(cause) else ''}. Free some, or ask for less: fewer "
        "runs (--api, --tool), --jobs 1, or a study made with `restmeter ingest --no-bodies`."
    )


@contextmanager
def explaining_lack_of_memory() -> Iterator[None]:
    """Turn Python's and Arrow's MemoryError into a message for the user."""
    try:
        yield
    except MemoryError as error:
        raise out_of_memory(error) from None


def warn(message: str, *args: object) -> None:
    """Tell the user of a caveat. Unlike a call to the logger, this reaches `Study.warnings` too.

    `args` fill the message's `%s`, as in logging.
    """
    text = message % args if args else message
    known, repeats = _collector.get() or ([], True)
    is_new = text not in known
    if is_new:
        known.append(text)
    if is_new or repeats:
        logging.getLogger("restmeter").warning("%s", text, stacklevel=2)


@contextmanager
def collecting_warnings(into: list[str], *, log_repeats: bool = True) -> Iterator[None]:
    """Add each distinct warning that this thread gives inside the block to `into`."""
    token = _collector.set((into, log_repeats))
    try:
        yield
    finally:
        _collector.reset(token)


@contextmanager
def muting_this_thread() -> Iterator[None]:
    """Keep this thread's messages off the terminal. Its warnings are still collected."""
    log, thread = logging.getLogger("restmeter"), threading.get_ident()

    def from_another_thread(record: logging.LogRecord) -> bool:
        return record.thread != thread

    log.addFilter(from_another_thread)
    try:
        yield
    finally:
        log.removeFilter(from_another_thread)
