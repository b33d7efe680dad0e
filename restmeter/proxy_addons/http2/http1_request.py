"""Sends the request of an HTTP/2 client to an API that speaks HTTP/1."""

from __future__ import annotations

import asyncio
import re
from contextlib import suppress

import h11

from ..framing import HTTP2_FRAME, mend
from ..paced_reader import PIECE
from .stream import WINDOW, Broken, End, Fields, Head, Stream

_HEAD_END = re.compile(rb"\n\r?\n")
_INTERIM = re.compile(rb"HTTP/[\d.]+ +1\d\d\b")
_HEAD_BYTES = 1 << 20


class Http1Request:
    """Carries one stream over a connection of its own."""

    def __init__(
        self, stream: Stream, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._stream, self._reader, self._writer = stream, reader, writer
        self._codec = h11.Connection(h11.CLIENT, _HEAD_BYTES)
        self._window = WINDOW
        self._has_more, self._has_room = asyncio.Event(), asyncio.Event()
        self._answering: asyncio.Future[bool] | None = None

    async def run(self) -> bool:
        """False if the API has answered in HTTP/2, and so has not read the request."""
        self._stream.carrier = self
        self._answering = answering = asyncio.ensure_future(self._read_answer())
        sending = asyncio.ensure_future(self._send_request())
        try:
            await asyncio.wait([answering])
            return answering.cancelled() or answering.result()
        finally:
            sending.cancel()
            self.close()

    def send_soon(self, stream: Stream) -> None:
        if stream.reset_code is not None:
            self.close()
        self._has_more.set()

    def widen_window(self, stream: Stream, size: int) -> None:
        self._window += size
        self._has_room.set()

    def close(self) -> None:
        self._writer.close()
        if self._answering:
            self._answering.cancel()

    async def _send_request(self) -> None:
        stream = self._stream
        if stream.is_cancelled:
            self.close()
            return
        try:
            self._send(_request(stream))
            while True:
                self._has_more.clear()
                if stream.outbox:
                    data, stream.outbox = bytes(stream.outbox), bytearray()
                    self._send(h11.Data(data))
                    await self._writer.drain()
                elif stream.trailers is not None:
                    self._send(h11.EndOfMessage())
                    return
                else:
                    stream.on_drained()
                    await self._has_more.wait()
        except h11.LocalProtocolError as error:
            stream.deliver(Broken("rejected", f"HTTP/1 cannot carry the request: {error}"))
        except OSError:
            pass  # the API may have answered all the same

    def _send(self, event: h11.Event) -> None:
        if (data := self._codec.send(event)) and not self._writer.is_closing():
            self._writer.write(data)

    async def _read_answer(self) -> bool:
        stream, start = self._stream, await self._read_head()
        if HTTP2_FRAME.match(start):
            return False
        self._codec.receive_data(start)
        try:
            while not isinstance(event := self._codec.next_event(), h11.EndOfMessage):
                if isinstance(event, h11.Response):
                    status = (b":status", b"%d" % event.status_code)
                    stream.deliver(Head([status, *event.headers.raw_items()], is_all=False))
                elif isinstance(event, h11.Data):
                    self._window -= len(event.data)
                    stream.deliver(bytearray(event.data))
                else:
                    while self._window <= 0:
                        self._has_room.clear()
                        await self._has_room.wait()
                    self._codec.receive_data(await self._read())
        except h11.ProtocolError as error:
            reason = f"HTTP/1 protocol error: {error}" if start else "the API closed the connection"
            stream.deliver(Broken("dropped", reason))
        else:
            stream.deliver(End(event.headers.raw_items()))
            stream.deliver(Broken("dropped", "the API has answered", reset_code=0))
        return True

    async def _read_head(self) -> bytes:
        """The first bytes of the final answer, with its head mended."""
        raw = b""
        while len(raw) < _HEAD_BYTES and not HTTP2_FRAME.match(raw):
            if end := _HEAD_END.search(raw):
                if not _INTERIM.match(raw):
                    mended = mend(raw[: end.start() + 1])
                    return mended.head + b"\r\n" + raw[end.end() :] if mended else raw
                raw = raw[end.end() :]
            elif data := await self._read():
                raw += data
            else:
                break
        return raw

    async def _read(self) -> bytes:
        with suppress(OSError):
            return await self._reader.read(PIECE)
        return b""


def _request(stream: Stream) -> h11.Request:
    fields = stream.heads.pop()
    named = dict(fields)
    headers: Fields = [f for f in fields if f[0][:1] != b":" and f[0] not in (b"cookie", b"te")]
    if b"host" not in named:
        headers.insert(0, (b"host", named.get(b":authority", b"")))
    if b"cookie" in named:  # HTTP/2 may split it
        headers.append((b"cookie", b"; ".join(v for name, v in fields if name == b"cookie")))
    if b"content-length" not in named and stream.trailers is None:
        headers.append((b"transfer-encoding", b"chunked"))
    elif b"content-length" not in named and stream.outbox:
        headers.append((b"content-length", b"%d" % len(stream.outbox)))
    return h11.Request(method=named[b":method"], target=named[b":path"], headers=headers)
