"""One request and its answer on one side of the proxy: what arrives, and what waits to be sent."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol, Union

Fields = list[tuple[bytes, bytes]]

WINDOW = 256 << 10  # what a sender may be ahead of the other side's reader, on each stream


class Head(NamedTuple):
    fields: Fields
    is_all: bool  # no body and no trailers follow


class End(NamedTuple):
    trailers: Fields


class Broken(NamedTuple):
    """The stream is over before its end."""

    outcome: str
    reason: str
    reset_code: int | None = None  # if the peer has reset it
    may_repeat: bool = False  # the API is known not to have acted on the request


Event = Union[Head, bytearray, End, Broken]


class Carrier(Protocol):
    """The connection that a stream is on."""

    def send_soon(self, stream: Stream) -> None: ...
    def widen_window(self, stream: Stream, size: int) -> None: ...
    def close(self) -> None: ...


def _ignore(*_: object) -> None:
    """Stands in until a stream has someone to tell."""


class Stream:
    """Lasts as long as its exchange. Sending never waits: the carrier takes what it has room for.

    Memory is bounded by the sender's window, which `release` opens only once the other side's
    stream has drained.
    """

    def __init__(self) -> None:
        self.id = 0
        self.carrier: Carrier | None = None  # None while it waits for a connection
        self.deliver: Callable[[Event], None] = _ignore
        self.on_drained: Callable[[], None] = _ignore
        self.heads: list[Fields] = []
        self.outbox = bytearray()
        self.trailers: Fields | None = None  # set, if only to none, once the end is due
        self.reset_code: int | None = None  # to be sent after all else
        self.is_cancelled = False  # the reset does not wait for room for the rest
        self.has_sent_end = self.has_received_end = False
        self.taken = 0  # bytes that have been dealt with, and are still missing from the window

    def send_head(self, fields: Fields) -> None:
        self.heads.append(fields)
        self._wake_carrier()

    def send(self, data: bytes | bytearray) -> None:
        self.outbox += data
        self._wake_carrier()

    def end(self, trailers: Fields) -> None:
        self.trailers = trailers
        self._wake_carrier()

    def reset(self, code: int) -> None:
        """Break the stream off once what came before has been sent."""
        self.reset_code, self.deliver = code, _ignore
        self._wake_carrier()

    def cancel(self, code: int) -> None:
        """Break the stream off now."""
        self.is_cancelled = True
        self.reset(code)

    def release(self) -> None:
        """Let the peer send as much again as has been taken."""
        if self.taken >= WINDOW // 4 and self.carrier:
            self.carrier.widen_window(self, self.taken)
            self.taken = 0

    def detach(self) -> None:
        """Tell nobody any more, so that the exchange is freed without the garbage collector."""
        self.deliver = self.on_drained = _ignore

    def _wake_carrier(self) -> None:
        if self.carrier:
            self.carrier.send_soon(self)
