"""Accepts the clients' connections: all that wait at once, and no more than there are files for.

An event loop's own server may take one for each turn of the loop, which starves newcomers under
load. At the limit of open files it closes them unheard.
"""

from __future__ import annotations

import asyncio
import errno
import socket
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from . import open_files
from .recorder import Recorder

Serve = Callable[[socket.socket], Awaitable[None]]

_BACKLOG = 1 << 16  # the system lowers it to its own limit
_OTHER_FILES = 16  # for the log, coverage dumps, logins and modules that are imported late
_MOST_REFUSALS = 8  # under way at once, each with a file
_PATIENCE_S = 1.0  # for a connection to end and make room, and for a refused client's request
_REASON = "the proxy is at its limit of open files"
_REFUSAL = (
    "HTTP/1.1 503 Service Unavailable\r\nContent-Type: text/plain\r\nConnection: close\r\n"
    f"Content-Length: {len(_REASON)}\r\n\r\n{_REASON}"
).encode()


class Listener:
    """The proxy's port, for one recording. Clients can connect at once, and wait until `start`."""

    def __init__(self, host: str, port: int) -> None:
        self._sockets = _bind(host, port)
        self.port: int = self._sockets[0].getsockname()[1]
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, serve: Serve, recorder: Recorder, file_limit: int) -> None:
        """Hand each connection to `serve`. `recorder` hears of those that find no room."""
        spare = file_limit - open_files.count_open() - _OTHER_FILES - _MOST_REFUSALS
        self._serve, self._recorder = serve, recorder
        self._places = asyncio.Semaphore(max(1, spare // 2))  # each has a connection to the API
        self._refusals = asyncio.Semaphore(_MOST_REFUSALS)
        self._last_change = time.monotonic()  # when a place was last taken or given back
        for server in self._sockets:
            self._spawn(self._accept_all(server))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.get_running_loop().create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _accept_all(self, server: socket.socket) -> None:
        with server:
            while True:
                try:
                    client, _ = server.accept()
                except BlockingIOError:
                    await readable(server)
                except OSError:  # the client has left, or an addon has taken the spare files
                    await asyncio.sleep(0.01)
                else:
                    await self._admit(client)

    async def _admit(self, client: socket.socket) -> None:
        client.setblocking(False)
        if await self._take_place():
            self._spawn(self._connect(client))
        else:
            await self._refusals.acquire()
            self._spawn(self._refuse(client))

    async def _take_place(self) -> bool:
        """Wait for room for as long as connections come and go. False if none has for a while."""
        if self._places.locked():
            patience = self._last_change + _PATIENCE_S - time.monotonic()
            try:
                await asyncio.wait_for(self._places.acquire(), patience)
            except asyncio.TimeoutError:
                return False
        else:
            await self._places.acquire()
        self._last_change = time.monotonic()
        return True

    async def _connect(self, client: socket.socket) -> None:
        try:
            with suppress(OSError):  # macOS refuses this once the client has left
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await self._serve(client)
        finally:
            self._places.release()
            self._last_change = time.monotonic()

    async def _refuse(self, client: socket.socket) -> None:
        """Log the request of a client for which there is no room, and answer 503."""
        try:
            with client, suppress(OSError):
                self._recorder.mishaps.turned_away()
                await readable(client, _PATIENCE_S)
                raw = client.recv(1 << 16)
                if raw and self._recorder.unparsed(raw, 503, _REASON):
                    client.send(_REFUSAL)
        finally:
            self._refusals.release()


def _bind(host: str, port: int) -> list[socket.socket]:
    """A listening socket for each of the host's addresses, all on one port."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    servers: list[socket.socket] = []
    failure = None
    for family, address in dict.fromkeys((entry[0], entry[4]) for entry in found):
        try:
            place = (address[0], port, *address[2:])
            servers.append(socket.create_server(place, family=family, backlog=_BACKLOG))
        except OSError as error:
            if error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                raise
            failure = error  # as for `localhost` on a machine without IPv6
        else:
            servers[-1].setblocking(False)
            port = servers[-1].getsockname()[1]
    if failure and not servers:
        raise failure
    return servers


async def readable(connection: socket.socket, at_most_s: float | None = None) -> None:
    """Wait until there is something to read, or the time has passed."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection.fileno(), ready.set)
    timer = loop.call_later(at_most_s, ready.set) if at_most_s else None
    try:
        await ready.wait()
    finally:
        loop.remove_reader(connection.fileno())
        if timer:
            timer.cancel()
