"""One direction of an exchange: a body on its way from one stream to the other."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from .. import holding
from ..grpc_calls import PREFIX_BYTES
from .stream import WINDOW, Stream

if TYPE_CHECKING:
    from mitmproxy import http


class MessageBounds:
    """Knows whether the bytes of a call so far end with a whole message."""

    def __init__(self) -> None:
        self._prefix, self._left = b"", 0  # of the present message

    @property
    def is_in_message(self) -> bool:
        return bool(self._prefix or self._left)

    def follow(self, data: bytes) -> None:
        at = 0
        while (start := at + self._left) < len(data):
            at = start + PREFIX_BYTES - len(self._prefix)
            self._prefix, self._left = self._prefix + data[start:at], 0
            if len(self._prefix) < PREFIX_BYTES:
                return
            self._prefix, self._left = b"", int.from_bytes(self._prefix[1:], "big")
        self._left -= len(data) - at


class Passage:
    """Holds a body until `stream_to` is called, and from then on passes each part on as it comes.

    `note` is shown each part that is not kept in `message`, as it came.
    """

    def __init__(self, source: Stream, message: http.Message, note: Callable[[bytes], None]):
        self._source, self._message, self.note = source, message, note
        self.held: bytearray | None = bytearray()
        self.sink: Stream | None = None
        self.sent: bytearray | None = bytearray()  # all of it, while that is little
        self.messages: MessageBounds | None = None  # of a call's answer

    def add(self, data: bytearray) -> None:
        self._source.taken += len(data)
        if self.held is not None:
            self.held += data
        elif data:
            self.note(bytes(data))
            self._send(bytes(data))
        if not (self.sink and self.sink.outbox):
            self._source.release()

    def holds_too_much(self, max_body: int) -> bool:
        return self.held is not None and holding.is_too_much(self, len(self.held), max_body)

    def keep_whole(self) -> None:
        """Put the held body into its message, where addons can read and change it."""
        self._message.data.content = self._take_held()

    def give_up_holding(self) -> bytes:
        """Show what was held to `note`, and return it."""
        self.note(held := self._take_held())
        return held

    def stream_to(self, sink: Stream, held: bytes) -> None:
        self.connect(sink)
        if held:
            self._send(held)

    def connect(self, sink: Stream) -> None:
        self.sink, sink.on_drained = sink, self._source.release

    def finish(self) -> None:
        """Let an addon's `stream` function add what it has kept back."""
        if callable(self._message.stream):
            self._send(b"")

    def _take_held(self) -> bytes:
        held, self.held = bytes(self.held or b""), None
        holding.let_go(self)
        return held

    def _send(self, data: bytes) -> None:
        change = self._message.stream
        changed = change(data) if callable(change) else data
        data = changed if isinstance(changed, bytes) else b"".join(changed)
        if self.sent is not None:
            self.sent += data
            self.sent = self.sent if len(self.sent) <= 2 * WINDOW else None
        if self.messages:
            self.messages.follow(data)
        if self.sink:
            self.sink.send(data)
