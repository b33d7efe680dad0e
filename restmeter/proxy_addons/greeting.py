"""Tells by a client's first bytes whether it speaks TLS, and whether HTTP/1 or HTTP/2."""

from __future__ import annotations

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from .http2.codec import PREFACE
from .listener import readable
from .paced_reader import PIECE, PacedReader
from .tls import CERTIFICATE, Certificate

ServeHttp1 = Callable[[Any, asyncio.StreamWriter], Awaitable[None]]
ServeHttp2 = Callable[[Any, asyncio.StreamWriter, bytes], Awaitable[None]]

_TLS_HELLO = b"\x16\x03"
_SILENCE_S = 600  # as long as mitmproxy waits for an HTTP/1 client


class Greeter:
    """Hands each connection of one recording to the part that speaks its protocol."""

    def __init__(self, certificate: Certificate, http1: ServeHttp1, http2: ServeHttp2) -> None:
        self.certificate, self._http1, self._http2 = certificate, http1, http2
        self._has_warned = False

    async def serve(self, client: socket.socket) -> None:
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        protocol = asyncio.StreamReaderProtocol(reader)
        paced = PacedReader(reader, protocol)
        if not (start := await _peek(client)):
            client.close()
            return
        has_tls = _TLS_HELLO.startswith(start[:2])
        try:
            tls = self.certificate.context if has_tls else None
            transport, _ = await loop.connect_accepted_socket(lambda: paced, client, ssl=tls)
        except OSError as error:
            client.close()
            if has_tls:
                self._warn_of_handshake(error)
            return
        writer = asyncio.StreamWriter(transport, protocol, reader, loop)
        if has_tls or PREFACE.startswith(start):
            first = await _read_start(paced, writer)
            if first.startswith(PREFACE):
                await self._http2(paced, writer, first)
                return
            paced.put_back(first)
        await self._http1(paced, writer)

    def _warn_of_handshake(self, error: OSError) -> None:
        if not self._has_warned:
            self._has_warned = True
            logging.getLogger("restmeter").warning(
                "a client's TLS handshake failed (%s). Have it trust %s in the run folder, or "
                "give it the proxy's http:// address.",
                getattr(error, "reason", None) or "it closed the connection",
                CERTIFICATE,
            )


async def _peek(client: socket.socket) -> bytes:
    """The client's first bytes, which stay unread. Empty if it leaves, or stays silent."""
    with suppress(OSError):
        with suppress(BlockingIOError):
            return client.recv(len(PREFACE), socket.MSG_PEEK)
        await readable(client, _SILENCE_S)
        return client.recv(len(PREFACE), socket.MSG_PEEK)
    return b""


async def _read_start(reader: PacedReader, writer: asyncio.StreamWriter) -> bytes:
    """Read until it is clear whether the client begins with HTTP/2's preface."""
    first, timer = b"", asyncio.get_running_loop().call_later(_SILENCE_S, writer.close)
    with suppress(OSError):
        while first != PREFACE and PREFACE.startswith(first) and (data := await reader.read(PIECE)):
            first += data
    timer.cancel()
    return first
