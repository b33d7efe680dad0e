"""The errors of one log, held in columns, since a log may have a million."""

import math
from array import array
from dataclasses import dataclass, field
from pathlib import Path

from restmeter.faults.traces import Trace
from restmeter.ingest.server_logs.times import Stamp

ECHOES = 3  # values of each error's message
_MOST_MESSAGE_CHARS = 48 << 20


def token(text: str | None) -> int:
    """A number for a text, which holds within this process. 0 is for none."""
    return hash(text) or 1 if text else 0


@dataclass
class LoggedErrors:
    """One entry in each column for each error, in the log's order. It lasts until the join ends."""

    path: Path
    traces: dict[Trace, int] = field(default_factory=dict)  # each distinct one, and its number
    trace_numbers: "array[int]" = field(default_factory=lambda: array("q"))
    messages: list[tuple[str, ...]] = field(default_factory=list)
    lines: "array[int]" = field(default_factory=lambda: array("q"))
    seconds: "array[float]" = field(default_factory=lambda: array("d"))  # as `Stamp`; NaN if none
    resolution: float = math.inf  # the finest, since loggers may drop final zeros
    has_zone: bool = True
    arrivals: "array[float] | None" = None  # on the recorder's clock; NaN where not noted
    # As tokens, `MENTIONS` for each error: the request that its entry names, the path of that, the
    # failed requests on the lines before and after it, and then the echoes.
    mentions: "array[int]" = field(default_factory=lambda: array("q"))
    known_joins: dict[int, tuple[int | None, str]] = field(default_factory=dict)  # seq, and how
    # Only a file that is already joined has these: the errors that are no failure's reason, and the
    # failures that surely logged nothing.
    asides: set[int] = field(default_factory=set)
    known_silent: set[int] | None = None
    is_cut: bool = False
    ends_mid_line: bool = False
    _message_chars: int = 0

    def __len__(self) -> int:
        return len(self.lines)

    def add(self, trace: Trace, line: int, stamp: Stamp | None, mentions: list[str | None]) -> None:
        self.trace_numbers.append(self.traces.setdefault(trace.with_messages(), len(self.traces)))
        self.lines.append(line)
        self.seconds.append(stamp.seconds if stamp else math.nan)
        if stamp:
            self.resolution = min(self.resolution, stamp.resolution)
            self.has_zone = self.has_zone and stamp.has_zone
        self.mentions.extend([*map(token, mentions), *[0] * (MENTIONS - len(mentions))])
        messages = trace.messages
        if self.messages and messages == self.messages[-1]:
            messages = self.messages[-1]
        else:
            self._message_chars += sum(map(len, messages)) + 120 * len(messages)
        self.messages.append(messages if self._message_chars < _MOST_MESSAGE_CHARS else ())


MENTIONS = 4 + ECHOES
