"""Finds the traces in plain text, and hands each to the reader of its language."""

import re
from collections.abc import Iterator

from restmeter.faults.traces import at_frames, boxed, go, python
from restmeter.faults.traces.model import FAST_THROWN, Link, Span, Trace

_READERS = {"python": python.read, "go": go.read, "at": at_frames.read, "boxed": boxed.read}
# It starts with a fixed character, so that the lines between traces cost next to nothing.
_START = re.compile(
    rf"\n(?:(?P<python>{python.FIRST_FRAME})|(?P<at>{at_frames.FIRST_FRAME})"
    rf"|(?P<go>{go.FIRST_FRAME})|(?P<boxed>{boxed.FIRST_LINE})"
    rf"|(?P<frameless>{FAST_THROWN})(?:: null)?(?=\n|\Z)(?!\n(?:{at_frames.FIRST_FRAME})))"
)


def find_spans(text: str) -> Iterator[Span]:
    """Each trace of a text, in order. Every line of the text, the first too, follows a `\\n`."""
    floor = at = 0
    while found := _START.search(text, at):
        span: Span | None
        if kind := found["frameless"]:
            span = Span(Trace((Link(kind, ""),)), found.start() + 1, found.end())
        else:
            span = _READERS[found.lastgroup or ""](text, found.start(), floor)
        at = found.end()
        if span:
            yield span
            floor = at = max(span.end, at)


def fullest_trace(text: str) -> Trace | None:
    """The trace with the most frames, in a text that tells of one error, perhaps several times."""
    traces = (span.trace for span in find_spans("\n" + text.replace("\r\n", "\n")))
    return max(traces, key=lambda trace: trace.frame_count, default=None)
