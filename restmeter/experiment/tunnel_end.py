"""One end of a tunnel, which carries TCP connections over a single stream of bytes.

The runner has one end. The other is this file as a script, in a container, on whatever Python 3
that has: `tunnel_end.py listen|connect PORT`, with the stream on standard input and output.
"""

import contextlib
import errno
import itertools
import queue
import socket
import struct
import sys
import threading
import time
from typing import IO, Any

_HOST = "127.0.0.1"
_HEAD = struct.Struct("!IBI")  # the connection's number, the kind of frame, its length
_OPEN, _DATA, _END, _RESET, _ROOM = range(5)
_PIECE_BYTES = 1 << 16
_PIECES_PER_ROOM = 16  # a sender is at most twice this far ahead, so a slow reader costs no memory
GREETING = b"ready\n"


class End:
    """Passes connections to the other end and from it, until the stream ends."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._sending = threading.Lock()
        self.links: dict[int, _Link] = {}
        self.has_ended = False

    def accept(self, listener: socket.socket) -> None:
        """From now on, pass each client of `listener` to the other end."""

        def take_clients() -> None:
            with contextlib.suppress(OSError):
                for number in itertools.count():
                    client = _once_files_allow(listener.accept)[0]
                    self.links[number] = link = _Link(self, number, client)
                    self.send(number, _OPEN)
                    _in_thread(link.carry, None)

        _in_thread(take_clients)

    def serve(self, port: int) -> None:
        """Handle the other end's frames until it is gone. Its clients are connected to `port`."""
        with contextlib.suppress(OSError, ValueError, struct.error):
            while True:
                number, kind, length = _HEAD.unpack(self._incoming.read(_HEAD.size))
                data = self._incoming.read(length)
                if kind == _OPEN:
                    self._connect(number, port)
                link = self.links.get(number)
                if link and kind != _OPEN:
                    link.receive(kind, data)
        self.has_ended = True
        for left in list(self.links.values()):
            left.receive(_RESET, b"")

    def _connect(self, number: int, port: int) -> None:
        try:
            self.links[number] = link = _Link(self, number, socket.socket())
        except OSError:  # no file is left, and to wait here would hold up those that free one
            self.send(number, _RESET)
        else:
            _in_thread(link.carry, port)

    def send(self, number: int, kind: int, data: bytes = b"") -> None:
        with self._sending, contextlib.suppress(OSError, ValueError):  # `serve` notices that too
            self._outgoing.write(_HEAD.pack(number, kind, len(data)) + data)
            self._outgoing.flush()


class _Link:
    """This end's half of one connection, until both its directions have ended."""

    def __init__(self, end: End, number: int, connection: socket.socket) -> None:
        self._end, self._number, self._connection = end, number, connection
        self._waiting: queue.Queue[tuple[int, bytes]] = queue.Queue()
        self._room = threading.Semaphore(2 * _PIECES_PER_ROOM)
        self._is_reset = False

    def receive(self, kind: int, data: bytes) -> None:
        if kind == _RESET:
            self._is_reset = True
        if kind in (_ROOM, _RESET):
            for _ in range(_PIECES_PER_ROOM):
                self._room.release()
        if kind != _ROOM:
            self._waiting.put((kind, data))

    def carry(self, port: Any) -> None:
        """Pass bytes both ways, after connecting to `port` if there is one."""
        with self._connection:
            try:
                if port:
                    self._connection.connect((_HOST, port))
                self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            except OSError:
                self._end.send(self._number, _RESET)
            else:
                reading = _in_thread(self._read)
                self._write()
                reading.join()
        del self._end.links[self._number]

    def _read(self) -> None:
        data = b"start"
        while data and self._room.acquire() and not self._is_reset:
            try:
                data = self._connection.recv(_PIECE_BYTES)
            except OSError:
                return self._reset()
            self._end.send(self._number, _DATA if data else _END, data)
        return None

    def _write(self) -> None:
        try:
            for count in itertools.count(1):
                kind, data = self._waiting.get()
                if kind != _DATA:
                    self._connection.shutdown(socket.SHUT_WR if kind == _END else socket.SHUT_RDWR)
                    return
                self._connection.sendall(data)
                if count % _PIECES_PER_ROOM == 0:
                    self._end.send(self._number, _ROOM)
        except OSError:
            self._reset()

    def _reset(self) -> None:
        self._end.send(self._number, _RESET)
        self.receive(_RESET, b"")


def listen(port: int) -> socket.socket:
    listener = socket.socket()
    listener.bind((_HOST, port))
    listener.listen(socket.SOMAXCONN)
    return listener


def _once_files_allow(accept: Any) -> Any:
    while True:
        try:
            return accept()
        except OSError as error:
            if error.errno not in (errno.EMFILE, errno.ENFILE, errno.ECONNABORTED):
                raise
            time.sleep(0.05)


def _in_thread(function: Any, *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def main(role: str, port: int) -> None:
    incoming, outgoing = sys.stdin.buffer, sys.stdout.buffer
    end = End(incoming, outgoing)
    listener = listen(port) if role == "listen" else None
    outgoing.write(incoming.readline())  # not sooner, since the runner may not be reading yet
    outgoing.flush()
    if listener:
        end.accept(listener)
    end.serve(port)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
