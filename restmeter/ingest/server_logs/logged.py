"""The errors of one log, held in columns, since a log may have a million."""

import math
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from restmeter.faults.traces import Trace
from restmeter.ingest.server_logs.levels import Level
from restmeter.ingest.server_logs.times import Stamp

ECHOES = 3  # values of each error's message
OTHER_ID = -1  # like the ids of the 5XX exchanges, but none of them
TOKEN_BITS = 0x7FFF_FFFF
_MOST_RECENT = 500
MENTIONS = 5 + ECHOES
_MOST_MESSAGE_BYTES = 48 << 20


def token(text: str | None) -> int:
    """A number for a text, which holds within this process. 0 is for none."""
    return hash(text) & TOKEN_BITS if text else 0


class Messages:
    """The messages of each error's links, packed for Arrow. Past a size, no more are kept."""

    def __init__(self) -> None:
        self._text, self._ends, self._counts = bytearray(), array("i", [0]), array("i", [0])

    def add(self, messages: Iterable[str]) -> None:
        for message in messages if len(self._text) < _MOST_MESSAGE_BYTES else ():
            self._text += message.encode(errors="replace")
            self._ends.append(len(self._text))
        self._counts.append(len(self._ends) - 1)

    def to_arrow(self) -> pa.Array:
        buffers = pa.py_buffer(self._ends), pa.py_buffer(self._text)
        texts = pa.StringArray.from_buffers(len(self._ends) - 1, *buffers)
        return pa.ListArray.from_arrays(pa.array(self._counts, pa.int32()), texts)


@dataclass
class LoggedErrors:
    """One entry in each column for each error, in the log's order. It lasts until the join ends."""

    path: Path
    traces: dict[Trace, int] = field(default_factory=dict)  # each distinct one, and its number
    trace_numbers: "array[int]" = field(default_factory=lambda: array("i"))
    messages: Messages = field(default_factory=Messages)
    lines: "array[int]" = field(default_factory=lambda: array("q"))
    seconds: "array[float]" = field(default_factory=lambda: array("d"))  # as `Stamp`; NaN if none
    first_seconds: float = math.nan  # of any line, with or without an error
    last_seconds: float = math.nan
    resolution: float = math.inf  # the finest, since loggers may drop final zeros
    has_zone: bool = True
    arrivals: "array[float] | None" = None  # on the recorder's clock; NaN where not noted
    # As tokens, `MENTIONS` for each error: the request that its entry names, the path of that, the
    # same with its query, the failed requests on the lines before and after it, and the echoes.
    mentions: "array[int]" = field(default_factory=lambda: array("i"))
    levels: "array[int]" = field(default_factory=lambda: array("b"))
    # The seq of the 5XX whose id each entry has, or 0, or OTHER_ID. Empty if no 5XX has an id.
    id_seqs: "array[int]" = field(default_factory=lambda: array("i"))
    # Only a file that is already joined has these: each error's seq and `joined_by`, the errors
    # that are no failure's reason, and the failures that surely logged nothing.
    known_joins: dict[int, tuple[int | None, str]] = field(default_factory=dict)
    non_reasons: set[int] = field(default_factory=set)
    known_silent: set[int] | None = None
    is_cut: bool = False
    ends_mid_line: bool = False
    _recent: dict[object, tuple[Trace, int]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def add(
        self,
        trace: Trace,
        line: int,
        stamp: Stamp | None,
        mentions: list[str | None],
        level: Level = Level.ERROR,
    ) -> None:
        # The readers reuse the frames of a text that they know, which spares hashing them again.
        key = tuple((link.kind, id(link.frames)) for link in trace.links)
        if key not in self._recent:
            if len(self._recent) > _MOST_RECENT:
                self._recent.clear()
            self._recent[key] = (
                trace,
                self.traces.setdefault(trace.with_messages(), len(self.traces)),
            )
        self.trace_numbers.append(self._recent[key][1])
        self.lines.append(line)
        self.levels.append(level)
        self.seconds.append(stamp.seconds if stamp else math.nan)
        if stamp:
            self.resolution = min(self.resolution, stamp.resolution)
            self.has_zone = self.has_zone and stamp.has_zone
        self.mentions.extend([*map(token, mentions), *[0] * (MENTIONS - len(mentions))])
        self.messages.add(trace.messages)
