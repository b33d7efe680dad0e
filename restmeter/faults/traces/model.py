"""A stack trace, whatever its language and however it was written down."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

LONGEST_MESSAGE = 1000
# The exceptions that a JVM throws without frames or a message, once the code that throws is hot.
FAST_THROWN = (
    r"java\.lang\.(?:NullPointer|Arithmetic|ArrayIndexOutOfBounds|ArrayStore|ClassCast)Exception"
)


class Frame(NamedTuple):
    """One call in a stack trace."""

    language: str  # java, python, node, go or .net
    function: str  # empty where the trace does not say, as is `file`
    file: str
    line: int | None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{self.function} ({place})" if self.function and place else self.function or place


class Link(NamedTuple):
    """One exception of a chain."""

    kind: str  # its type; empty if unknown
    message: str
    frames: tuple[Frame, ...] = ()  # innermost first


class Trace(NamedTuple):
    """An exception and those that caused it, from the outermost to the root."""

    links: tuple[Link, ...]

    @property
    def root(self) -> Link:
        return self.links[-1]

    def frames_from_root(self) -> Iterator[Frame]:
        """Every frame: the root's from the innermost on, and then each wrapper's."""
        return (frame for link in reversed(self.links) for frame in link.frames)

    @property
    def frame_count(self) -> int:
        return sum(len(link.frames) for link in self.links)

    @property
    def messages(self) -> tuple[str, ...]:
        return tuple(link.message for link in self.links)

    def with_messages(self, messages: Sequence[str] = ()) -> Self:
        """The same types and frames with other messages, or with none."""
        given = [*messages, *[""] * len(self.links)]
        return type(self)(
            tuple(Link(k, text, f) for (k, _, f), text in zip(self.links, given, strict=False))
        )

    def to_json(self) -> str:
        """The types and frames, which is what makes a trace distinct. Studies store this text."""
        return json.dumps([[kind, frames] for kind, _, frames in self.links])

    @classmethod
    def from_json(cls, text: str) -> Self:
        links = json.loads(text)
        return cls(tuple(Link(kind, "", tuple(map(Frame._make, frames))) for kind, frames in links))

    @property
    def id(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:16]


class Span(NamedTuple):
    """A trace, and where it stands in a text."""

    trace: Trace
    start: int  # of the line that names the exception, or says that a trace follows
    end: int  # of its last line, before the line feed


def short_type_name(kind: str) -> str:
    """An exception's type without its package, which a fat jar or a new release may change."""
    return kind.rpartition(".")[2]
