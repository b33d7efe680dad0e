"""An HTTP/2 connection to the API."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from .codec import FRAME_HEAD, LARGEST, Codec
from .connection import Connection
from .stream import Broken, Stream

PING_ANSWER = b"\0\0\x08\x06\x01\0\0\0\0"  # the head of that frame, before the ping's 8 bytes


class ApiConnection(Connection):
    """Carries the streams of one client, until the API closes it or says that it will."""

    peer, outcome = "the API", "dropped"

    def __init__(
        self, codec: Codec, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        super().__init__(codec, reader, writer)
        self.before_flush: Callable[[], None] = lambda: None  # may `open` streams
        self.ping_answered: Callable[[bytes], None] | None = None
        self._is_going_away = False
        self._pings: list[bytes] = []

    @property
    def is_spent(self) -> bool:
        """Whether new requests need another connection."""
        is_out_of_ids = self.codec.highest_outbound_stream_id > LARGEST - 2
        return self.is_closed or self._is_going_away or is_out_of_ids

    @property
    def has_room(self) -> bool:
        limit = self.codec.remote_settings.max_concurrent_streams
        return not self.is_spent and len(self.streams) < limit

    def open(self, stream: Stream) -> None:
        stream.id, stream.carrier = self.codec.get_next_available_stream_id(), self
        self.streams[stream.id] = stream
        self.send_some(stream, 0)  # the headers, since ids must be used in order
        self.send_soon(stream)

    def ping(self, frame: bytes) -> None:
        """Pass a client's ping on. `ping_answered` gets the answer, or one of ours at the close."""
        self._pings.append(frame[FRAME_HEAD:])
        self.write(frame)

    def flush(self) -> None:
        self.before_flush()
        super().flush()
        if self.is_spent and not self.streams:
            self.close()

    def forget(self, stream: Stream) -> None:
        super().forget(stream)
        self.flush_soon()  # there is room for another

    def close(self) -> None:
        super().close()
        while self._pings:
            self.on_ping(PING_ANSWER + self._pings[0])

    def on_ping(self, frame: bytes) -> None:
        payload = frame[FRAME_HEAD:]
        if not frame[4] & 1:
            self.write(PING_ANSWER + payload)
        elif payload in self._pings:
            self._pings.remove(payload)
            if self.ping_answered:
                self.ping_answered(frame)

    def on_goaway(self, frame: bytes) -> None:
        self._is_going_away = True
        last_id = int.from_bytes(frame[FRAME_HEAD : FRAME_HEAD + 4], "big") & LARGEST
        unheard = Broken("refused", "the API is closing the connection (GOAWAY)", may_repeat=True)
        for stream in [stream for stream in self.streams.values() if stream.id > last_id]:
            self.break_off(stream, unheard)
