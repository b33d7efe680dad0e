"""Reads large messages a few at a time, so that the others wait in the system's buffers.

An event loop reads from every connection that has data. With hundreds of large bodies under way,
all of them would be in memory at once.
"""

from __future__ import annotations

import asyncio
import heapq
import itertools
import re
from typing import Any

PIECE = 65535  # what mitmproxy asks for at a time
_PIECES_A_TURN = 8  # for all large messages together, in one turn of the event loop
_PIECES_A_TICKET = 128  # after which a message goes to the back, so that none waits for ever
_MESSAGE_START = re.compile(rb"HTTP/|[A-Z]{3,7} /")  # a wrong guess only changes the order
_buffer = memoryview(bytearray(PIECE))  # shared, since each read is copied out at once


class _Turns:
    """Lets a few waiting readers go on in each turn of the event loop, the earliest first."""

    def __init__(self) -> None:
        self.tickets = itertools.count(1)
        self.waiting: list[tuple[int, int, asyncio.Future[None]]] = []

    def wait(self, ticket: int) -> asyncio.Future[None]:
        loop = asyncio.get_running_loop()
        if not self.waiting:
            loop.call_soon(self._let_some_go)
        turn = loop.create_future()
        heapq.heappush(self.waiting, (ticket, id(turn), turn))
        return turn

    def _let_some_go(self) -> None:
        for _ in range(min(_PIECES_A_TURN, len(self.waiting))):
            turn = heapq.heappop(self.waiting)[2]
            if not turn.cancelled():
                turn.set_result(None)
        if self.waiting:
            asyncio.get_running_loop().call_soon(self._let_some_go)


_turns = _Turns()


def is_holding_back() -> bool:
    """Whether some large message is waiting for its turn."""
    return bool(_turns.waiting)


class PacedReader(asyncio.BufferedProtocol):
    """Stands between a connection and its stream reader, and in place of that reader."""

    def __init__(self, reader: asyncio.StreamReader, protocol: Any) -> None:
        self._reader, self._protocol = reader, protocol
        self._transport: Any = None
        self._unread = 0
        self._put_back = b""
        self._paused = False
        self._ticket = self._pieces = 0  # of the large message that is being read

    @classmethod
    def take_over(cls, reader: asyncio.StreamReader, transport: Any) -> PacedReader:
        """Pace a connection that is open already."""
        paced = cls(reader, transport.get_protocol())
        paced._transport = transport
        transport.set_protocol(paced)
        return paced

    def put_back(self, data: bytes) -> None:
        """Have the next `read` return this."""
        self._put_back = data

    async def read(self, size: int) -> bytes:
        if self._put_back:
            data, self._put_back = self._put_back, b""
            return data
        if self._paused and not self._unread:
            if self._pieces % _PIECES_A_TICKET == 0:
                self._ticket = next(_turns.tickets)
            self._pieces += 1
            await _turns.wait(self._ticket)
            self._paused = False
            if not self._transport.is_closing():
                self._transport.resume_reading()
        data = await self._reader.read(size)
        self._unread = max(0, self._unread - len(data))
        if self._pieces and _MESSAGE_START.match(data):
            self._pieces = 0
        return data

    def get_buffer(self, sizehint: int) -> memoryview:
        return _buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._protocol.data_received(bytes(_buffer[:nbytes]))
        self._unread += nbytes
        if self._unread >= PIECE:
            self._paused = True
            self._transport.pause_reading()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        self._protocol.connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._protocol.connection_lost(exc)

    def eof_received(self) -> Any:
        return self._protocol.eof_received()

    def pause_writing(self) -> None:
        self._protocol.pause_writing()

    def resume_writing(self) -> None:
        self._protocol.resume_writing()
