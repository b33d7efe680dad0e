"""Collects the counters of agents that run inside the API's processes, however many there are."""

from __future__ import annotations

import contextlib
import socket
import threading
import time
from collections.abc import Callable, Iterator

PATIENCE_S = 10.0  # for one process's counters


class Link:
    """One process's connection, on which a line break asks for its counters, as one line."""

    question = b"\n"

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.is_asked = False
        self._received = bytearray()

    def ask(self) -> None:
        self.is_asked = True
        self.connection.sendall(self.question)

    def answer(self, timeout_s: float) -> bytes | None:
        """The next message, or None if it is late. Raises OSError once the process has gone."""
        self.connection.settimeout(timeout_s)
        while not (size := self.message_size(self._received)):
            try:
                data = self.receive()
            except (socket.timeout, BlockingIOError):
                return None
            if not data:
                raise ConnectionError("the process ended")
            self._received += data
        message, self.is_asked = bytes(self._received[:size]), False
        del self._received[:size]
        return message

    def receive(self) -> bytes:
        return self.connection.recv(1 << 16)

    def message_size(self, received: bytearray) -> int:
        """The length of the first message, or 0 while it is not whole."""
        return received.find(b"\n") + 1


class Hub:
    """A loopback port that agents connect to, until `close`.

    `welcome` makes a link of each connection, on a thread of its own, or raises to refuse it.
    """

    def __init__(self, welcome: Callable[[socket.socket], Link]) -> None:
        self._server = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port: int = self._server.getsockname()[1]
        self.was_joined = threading.Event()
        self._welcome = welcome
        self._links: list[Link] = []
        threading.Thread(target=self._accept, name="restmeter-hub", daemon=True).start()

    def collect(self) -> list[bytes]:
        """Ask each process, and return the answers.

        A process that is late, as one that is stopped in a debugger, is waited for only once. Its
        answer comes with a later call.
        """
        answers = list(self._answers(list(self._links), deadline=0))  # late ones, and last words
        asked = [link for link in list(self._links) if not link.is_asked]
        for link in asked:
            with contextlib.suppress(OSError):  # which reading will notice too
                link.ask()
        return answers + list(self._answers(asked, time.monotonic() + PATIENCE_S))

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._server.shutdown(socket.SHUT_RDWR)  # which ends the thread that accepts
        self._server.close()
        for link in self._links:
            link.connection.close()

    def _answers(self, links: list[Link], deadline: float) -> Iterator[bytes]:
        for link in links:
            try:
                if answer := link.answer(max(0, deadline - time.monotonic())):
                    yield answer
            except (OSError, ValueError):
                link.connection.close()
                self._links.remove(link)

    def _accept(self) -> None:
        while self._server.fileno() >= 0:
            try:
                connection, _ = self._server.accept()
            except OSError:  # closed, or out of files for now
                time.sleep(0.1)
            else:
                threading.Thread(target=self._join, args=[connection], daemon=True).start()

    def _join(self, connection: socket.socket) -> None:
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.settimeout(PATIENCE_S)
            self._links.append(self._welcome(connection))
            self.was_joined.set()
        except (OSError, ValueError, LookupError, TypeError):
            connection.close()
