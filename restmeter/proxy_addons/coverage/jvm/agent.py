"""JaCoCo's wire format: takes dumps from its agent, and adds them up."""

from __future__ import annotations

import socket
from collections.abc import Iterable
from typing import NamedTuple

from ..hub import Link

HEADER = b"\x01\xc0\xc0\x10\x07"
_HEADER, _SESSION, _CLASS, _DONE = 0x01, 0x10, 0x11, 0x20


class Dump(NamedTuple):
    """What a JaCoCo agent had recorded at one moment, as the blocks of an .exec file."""

    sessions: list[bytes]  # each has a JVM's name, its counters' start, and the dump's time
    classes: list[bytes]  # each has a class's checksum, name and probes

    @property
    def data(self) -> bytes:
        return b"".join([HEADER, *self.sessions, *self.classes])


class AgentLink(Link):
    """The connection of an agent with `output=tcpclient`. As its JVM ends, it sends a dump."""

    def __init__(self, connection: socket.socket, reset: bool) -> None:
        super().__init__(connection)
        self.question = _dump_command(reset)
        connection.sendall(HEADER)  # its JVM waits for this, and would die if it were refused

    def receive(self) -> bytes:
        # The agent writes byte by byte, and its system holds those back until we acknowledge the
        # first. On Linux an even value does that at once, and goes on to delay the next.
        data = super().receive()
        if option := getattr(socket, "TCP_QUICKACK", None):
            self.connection.setsockopt(socket.IPPROTO_TCP, option, 2)
        return data

    def message_size(self, received: bytearray) -> int:
        try:
            return parse(bytes(received))[1] if received.endswith(bytes([_DONE])) else 0
        except ConnectionError:
            return 0


class DumpSum:
    """The probes that were hit in any of some dumps, of any number of JVMs."""

    def __init__(self) -> None:
        self._sessions: dict[bytes, bytes] = {}  # by the JVM's name
        self._classes: dict[bytes, bytes] = {}  # by all of the block but its probes
        self._latest: set[bytes] = set()

    @property
    def dump(self) -> Dump:
        return Dump(list(self._sessions.values()), list(self._classes.values()))

    def add(self, dump: Dump) -> list[bytes]:
        """Returns the blocks of the classes that have gained probes, as they now are."""
        for session in dump.sessions:  # it keeps its first start, which each reset would move
            first = self._sessions.get(name := session[:-16], session)
            self._sessions[name] = first[:-8] + session[-8:]
        earlier, self._latest = self._latest, set(dump.classes)
        return list(self._merge(block for block in dump.classes if block not in earlier))

    def _merge(self, blocks: Iterable[bytes]) -> Iterable[bytes]:
        for block in blocks:
            key = block[: _probes_at(block, 0)[0]]
            if before := self._classes.get(key):
                either = int.from_bytes(before, "big") | int.from_bytes(block, "big")
                block = either.to_bytes(len(block), "big")
            if block != before:
                self._classes[key] = block
                yield block


def dump(address: tuple[str, int], timeout_s: float, reset: bool = False) -> Dump:
    """Ask an agent with `output=tcpserver` for its data.

    Raises OSError if the agent is away or breaks off, and ValueError if it is no agent.
    """
    # The agent serves one client at a time, so the connection is not kept.
    with socket.create_connection(address, timeout_s) as connection:
        connection.sendall(HEADER + _dump_command(reset))
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as reply:
            if not HEADER.startswith(reply.read(len(HEADER))):
                raise ValueError("what answers there is not a JaCoCo agent of 0.7.5 or later")
            return parse(reply.read())[0]


def parse(data: bytes) -> tuple[Dump, int]:
    """An agent's reply and its length, block by block: one that is cut may end in any byte."""
    at, found = 0, Dump([], [])
    try:
        while data[at] != _DONE:
            start = at
            if data[at] == _HEADER:
                at += len(HEADER)
            elif data[at] == _SESSION:
                at = _after_text(data, at + 1) + 16
                found.sessions.append(data[start:at])
            elif data[at] == _CLASS:
                at = _probes_at(data, at)[1]
                found.classes.append(data[start:at])
            else:
                raise ValueError(f"its reply has a block of the unknown type {data[at]}")
    except IndexError:
        raise ConnectionError("the agent broke off") from None
    return found, at + 1


def class_names_in(saved: bytes) -> set[str]:
    """The classes that an .exec file has probes of."""
    return set(map(class_name, parse(saved + bytes([_DONE]))[0].classes))


def class_name(block: bytes) -> str:
    return block[11 : _after_text(block, 9)].decode(errors="replace")


def _dump_command(reset: bool) -> bytes:
    return bytes([0x40, 1, reset])


def _after_text(data: bytes, at: int) -> int:
    return at + 2 + (data[at] << 8 | data[at + 1])


def _probes_at(data: bytes, block: int) -> tuple[int, int]:
    """Where the probes of a class's block begin and end."""
    at, count, shift = _after_text(data, block + 9), 0, 0
    while True:
        count |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return at, at + (count + 7) // 8
