"""Finds each request of an HTTP/2 client a connection to the API, in a protocol that it speaks."""

from __future__ import annotations

import asyncio
import os
import ssl
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from ..paced_reader import PIECE
from ..tls import api_context
from .api_connection import ApiConnection
from .codec import FRAME_HEAD, SETTINGS, Codec
from .http1_request import Http1Request
from .stream import Broken, Stream

_MOST_UNUSED = 3
_NO_HTTP2 = Broken("refused", "the API did not take up HTTP/2, which gRPC needs")


class Origin:
    """Where requests go, and what has been learnt of its protocols in this recording."""

    def __init__(self, scheme: str, host: str, port: int) -> None:
        self.host, self.port, self.has_tls = host, port, scheme == "https"
        self.only: str | None = None  # "h2" or "http/1.1", once it has refused the other
        self._contexts: dict[tuple[str, ...], ssl.SSLContext] = {}

    async def connect(self, *protocols: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        if self.has_tls and protocols not in self._contexts:
            self._contexts[protocols] = api_context(protocols)
        return await asyncio.open_connection(
            self.host, self.port, ssl=self._contexts.get(protocols)
        )


class ApiPool:
    """One client's connections to one origin, for as long as that client is connected.

    With `prefers_http1`, a request that is no call tries HTTP/1 first.
    """

    def __init__(
        self, origin: Origin, ping_answered: Callable[[bytes], None], *, prefers_http1: bool
    ) -> None:
        self._origin, self._ping_answered = origin, ping_answered
        self._prefers_http1 = prefers_http1
        self.current: ApiConnection | None = None
        self._waiting: deque[tuple[Stream, bool]] = deque()  # each with whether it is a call
        self._is_connecting = False
        self._unused = 0  # connections in a row that ended before they had carried a request
        self._tasks: set[asyncio.Future[None]] = set()

    def open(self, stream: Stream, *, is_call: bool) -> None:
        """Send the stream's request as soon as there is room, or else tell it that it is broken."""
        only = self._origin.only
        if not is_call and (only == "http/1.1" or (self._prefers_http1 and not only)):
            self._spawn(self._send_over_http1(stream))
            return
        while self._waiting and self._waiting[0][0].is_cancelled:
            self._waiting.popleft()
        self._waiting.append((stream, is_call))
        if self.current and not self.current.is_spent:
            self.current.flush_soon()
        else:
            self._dispatch()

    def close(self) -> None:
        self._waiting.clear()
        if self.current:
            self.current.flush()  # the last resets
        for task in self._tasks:
            task.cancel()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _dispatch(self) -> None:
        while self._waiting and self.current and self.current.has_room:
            stream, _ = self._waiting.popleft()
            if not stream.is_cancelled:
                self.current.open(stream)
        if not self._waiting or self._is_connecting or (self.current and not self.current.is_spent):
            return
        if self.current and self.current.codec.highest_outbound_stream_id:
            self._unused = 0
        elif self.current:
            self._unused += 1
        self.current = None
        if self._unused < _MOST_UNUSED:
            self._is_connecting = True
            self._spawn(self._connect_and_read())
        else:
            self._unused = 0
            self._turn_away(Broken("refused", "the API closes each connection at once"))

    async def _connect_and_read(self) -> None:
        try:
            greeted = await self._connect()
        except OSError as error:
            self._turn_away(_refusal(error))
            return
        if not greeted:
            self._turn_away(_NO_HTTP2)
            return
        connection, first = greeted
        connection.before_flush, connection.ping_answered = self._dispatch, self._ping_answered
        self.current, self._is_connecting = connection, False
        await connection.read_all(first)
        self._dispatch()

    async def _connect(self) -> tuple[ApiConnection, bytes] | None:
        """A connection and the API's first bytes, or None if those are not HTTP/2."""
        reader, writer = await self._origin.connect("h2", "http/1.1")
        codec, first, greeted = Codec(is_client=True), b"", None
        try:
            tls = writer.get_extra_info("ssl_object")
            chosen = tls and tls.selected_alpn_protocol()
            has_calls = any(is_call for _, is_call in self._waiting)
            if tls and chosen != "h2" and (chosen or not has_calls):
                self._origin.only = "http/1.1"
                return None
            writer.write(codec.data_to_send())
            with suppress(ConnectionError):
                while len(first) < FRAME_HEAD and (data := await reader.read(PIECE)):
                    first += data
            if first[3:4] == bytes([SETTINGS]):
                greeted = ApiConnection(codec, reader, writer), first
            elif first:
                self._origin.only = "http/1.1"
            return greeted
        finally:
            if not greeted:
                writer.close()

    def _turn_away(self, why: Broken) -> None:
        waiting, self._waiting, self._is_connecting = self._waiting, deque(), False
        for stream, is_call in waiting:
            if why is _NO_HTTP2 and not is_call:
                self._spawn(self._send_over_http1(stream))
            else:
                stream.deliver(why)

    async def _send_over_http1(self, stream: Stream) -> None:
        try:
            reader, writer = await self._origin.connect("http/1.1")
        except OSError as error:
            stream.deliver(_refusal(error))
            return
        if not await Http1Request(stream, reader, writer).run():
            self._origin.only = "h2"
            stream.deliver(Broken("dropped", "the API speaks only HTTP/2", may_repeat=True))


def _refusal(error: OSError) -> Broken:
    is_plain = not isinstance(error, ssl.SSLError) and (error.errno or 0) > 0
    cause = os.strerror(error.errno or 0) if is_plain else str(error) or type(error).__name__
    return Broken("refused", f"cannot connect to the API: {cause}")
