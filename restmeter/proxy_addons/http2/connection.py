"""One HTTP/2 connection, to a client or to the API: frames in, and the streams' outboxes out."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import Any

from h2 import events
from h2.errors import ErrorCodes
from h2.exceptions import ProtocolError

from ..paced_reader import PIECE
from .codec import FRAME_HEAD, GOAWAY, PING, Codec
from .stream import Broken, End, Fields, Head, Stream

_BACKLOG = 256 << 10  # unsent bytes in the transport, above which no stream adds its data
_FLOOD = 16 << 20  # and above which a peer that does not read is not read either


class Connection:
    """What both sides share, from the first frame until the socket closes."""

    peer: str  # as a row's error names it
    outcome: str  # of a request that this peer breaks off

    def __init__(self, codec: Codec, reader: Any, writer: asyncio.StreamWriter) -> None:
        self.codec, self._reader, self._writer = codec, reader, writer
        writer.transport.set_write_buffer_limits(_BACKLOG // 2)  # so that `drain` waits in time
        self.streams: dict[int, Stream] = {}
        self.is_closed = False
        self.has_sent_data = False
        self.unread = bytearray()
        self._due: dict[Stream, None] = {}  # those with something to send, in order
        self._flush_is_due = False
        self._draining: asyncio.Future[None] | None = None

    async def read_all(self, first: bytes) -> None:
        """Take frames until the connection ends, and then break off what is left on it."""
        ending = Broken(self.outcome, f"{self.peer} closed the connection")
        try:
            self._take_frames(first)
            while not self.is_closed and (data := await self._reader.read(PIECE)):
                self._take_frames(data)
                if self._writer.transport.get_write_buffer_size() > _FLOOD:
                    await self._writer.drain()
        except ProtocolError as error:
            cause = f"stream {error} is not open" if str(error).isdigit() else error
            ending = self.on_violation(f"{self.peer} broke the rules of HTTP/2: {cause}")
        except OSError:
            pass
        finally:
            self.close()
            for stream in list(self.streams.values()):
                self.break_off(stream, ending)

    def close(self) -> None:
        self.write()
        self.is_closed = True
        self._writer.close()

    def send_soon(self, stream: Stream) -> None:
        self._due[stream] = None
        self.flush_soon()

    def widen_window(self, stream: Stream, size: int) -> None:
        if stream.id in self.streams and not (stream.has_received_end or self.is_closed):
            self.codec.increment_flow_control_window(size, stream.id)
            self.flush_soon()

    def flush_soon(self) -> None:
        """Write once this turn of the event loop is over, so that many frames share one write."""
        if not self._flush_is_due:
            self._flush_is_due = True
            asyncio.get_running_loop().call_soon(self.flush)

    def flush(self) -> None:
        self._flush_is_due = False
        if self.is_closed or self._writer.is_closing():
            return
        room = _BACKLOG - self._writer.transport.get_write_buffer_size()
        due, self._due = self._due, {}
        served: dict[Stream, None] = {}
        for stream in due:
            if stream.id not in self.streams:
                continue
            try:
                room -= (size := self.send_some(stream, room))
            except ProtocolError:  # h2 has closed it over a faulty frame
                self.break_off(stream, Broken("dropped", f"{self.peer} broke the rules of HTTP/2"))
            if stream.outbox:
                (served if size else self._due)[stream] = None
        self._due.update(served)  # behind those that got nothing
        self.write()
        if room <= 0 and self._due and not self._draining:
            self._draining = asyncio.ensure_future(self._flush_when_drained())

    def write(self, frame: bytes = b"") -> None:
        """Hand the codec's frames to the socket, and then `frame`."""
        if (data := self.codec.data_to_send() + frame) and not self._writer.is_closing():
            self._writer.write(data)

    def send_some(self, stream: Stream, room: int) -> int:
        """Send what `room` and the peer's windows allow. Returns the bytes of data."""
        codec, outbox, sent = self.codec, stream.outbox, 0
        ends_plainly = stream.trailers == []
        while stream.heads:
            fields = stream.heads.pop(0)
            stream.has_sent_end = ends_plainly and not (outbox or stream.heads)
            codec.send_headers(stream.id, fields, end_stream=stream.has_sent_end)
        while outbox and sent < room and (window := codec.local_flow_control_window(stream.id)) > 0:
            data = bytes(outbox[: min(window, codec.max_outbound_frame_size, _BACKLOG)])
            del outbox[: len(data)]
            stream.has_sent_end = ends_plainly and not outbox
            codec.send_data(stream.id, data, end_stream=stream.has_sent_end)
            sent, self.has_sent_data = sent + len(data), True
        if outbox and not stream.is_cancelled:
            return sent
        if stream.trailers is not None and not (stream.has_sent_end or outbox):
            stream.has_sent_end = True
            if stream.trailers:
                codec.send_headers(stream.id, stream.trailers, end_stream=True)
            else:
                codec.end_stream(stream.id)
        if stream.has_sent_end and stream.has_received_end:
            self.forget(stream)
        elif stream.reset_code is not None:
            codec.reset_stream(stream.id, stream.reset_code)
            self.forget(stream)
        stream.on_drained()
        return sent

    def break_off(self, stream: Stream, why: Broken) -> None:
        self.forget(stream)
        stream.deliver(why)

    def forget(self, stream: Stream) -> None:
        del self.streams[stream.id]
        stream.outbox.clear()

    def on_request(self, stream_id: int, head: Head) -> None:
        """Only a client sends one."""

    def on_stray_headers(self, fields: Fields) -> None:
        """Headers that belong to no open stream."""

    def on_ping(self, frame: bytes) -> None:
        raise NotImplementedError

    def on_goaway(self, frame: bytes) -> None:
        """h2 is not told, since it would refuse to finish the streams that are under way."""

    def on_violation(self, reason: str) -> Broken:
        """Returns what the open streams are told. The offending frame is first in `unread`."""
        return Broken("dropped", reason)

    async def _flush_when_drained(self) -> None:
        with suppress(OSError):
            await self._writer.drain()
        self._draining = None
        self.flush_soon()

    def _take_frames(self, data: bytes) -> None:
        """One at a time, since h2 drops all that it has read in one go if a frame is faulty."""
        unread = self.unread
        unread += data
        while len(unread) >= FRAME_HEAD:
            length, kind = int.from_bytes(unread[:3], "big"), unread[3]
            if length > self.codec.max_inbound_frame_size:
                self.codec.close_connection(ErrorCodes.FRAME_SIZE_ERROR)
                raise ProtocolError(f"a frame of {length} bytes")
            if len(unread) < FRAME_HEAD + length:
                break
            frame = bytes(unread[: FRAME_HEAD + length])
            if kind == PING and length == 8:
                self.on_ping(frame)
            elif kind == GOAWAY and length >= 8:
                self.on_goaway(frame)
            else:
                for event in self.codec.receive_data(frame):
                    self._take_event(event)
                if fields := self.codec.decoder.take():
                    self.on_stray_headers(fields)
            del unread[: len(frame)]
        self.codec.refill_window()
        self.flush_soon()

    def _take_event(self, event: Any) -> None:
        if isinstance(event, events.RequestReceived):
            self.on_request(event.stream_id, self._head(event))
        elif not (stream := self.streams.get(getattr(event, "stream_id", 0))):
            return
        elif isinstance(event, events.DataReceived):
            stream.taken += event.flow_controlled_length - len(event.data)  # the padding
            stream.deliver(bytearray(event.data))
        elif isinstance(event, events.ResponseReceived):
            stream.deliver(self._head(event))
        elif isinstance(event, events.StreamEnded):
            stream.has_received_end = True
            if stream.has_sent_end:
                self.forget(stream)
            stream.deliver(End(self.codec.decoder.take() or []))
        elif isinstance(event, events.StreamReset):
            name = getattr(event.error_code, "name", event.error_code)
            did = "reset the stream" if event.remote_reset else "broke the rules of HTTP/2"
            outcome = self.outcome if event.remote_reset else "dropped"
            self.break_off(stream, Broken(outcome, f"{self.peer} {did} ({name})", event.error_code))

    def _head(self, event: Any) -> Head:
        return Head(self.codec.decoder.take() or [], bool(event.stream_ended))
