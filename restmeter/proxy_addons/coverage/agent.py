"""Takes dumps from a JaCoCo agent that runs with `output=tcpserver`."""

from __future__ import annotations

import socket
from typing import NamedTuple

_HEADER = b"\x01\xc0\xc0\x10\x07"
_DUMP_WITHOUT_RESET = b"\x40\x01\x00"
_SESSION, _CLASS, _DONE = 0x10, 0x11, 0x20


class Dump(NamedTuple):
    """What a JaCoCo agent had recorded at one moment."""

    data: bytes  # as an .exec file holds it
    # The JVM's start and each class's probes: all but the dump's own time and order.
    state: frozenset[bytes]


def dump(address: tuple[str, int], timeout_s: float) -> Dump:
    """Ask the agent for its data, without resetting its counters.

    Raises OSError if the agent is away or breaks off, and ValueError if it is no agent.
    """
    # The agent serves one client at a time, so the connection is not kept.
    with socket.create_connection(address, timeout_s) as connection:
        connection.sendall(_HEADER + _DUMP_WITHOUT_RESET)
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as reply:
            header = reply.read(len(_HEADER))
            if not _HEADER.startswith(header):
                raise ValueError("what answers there is not a JaCoCo agent of 0.7.5 or later")
            return _parse_reply(header + reply.read())


def _parse_reply(data: bytes) -> Dump:
    """Read the agent's reply block by block, since one that was cut short may end in any byte."""
    at, state = len(_HEADER), set()
    try:
        while data[at] != _DONE:
            start = at
            if data[at] == _SESSION:  # its name, start and dump time
                at = _after_text(data, at + 1) + 16
                state.add(data[start : at - 8])
            elif data[at] == _CLASS:  # its checksum, name and probes
                at = _after_probes(data, _after_text(data, at + 9))
                state.add(data[start:at])
            else:
                raise ValueError(f"its reply has a block of the unknown type {data[at]}")
    except IndexError:
        raise ConnectionError("the agent broke off") from None
    return Dump(data[:at], frozenset(state))


def _after_text(data: bytes, at: int) -> int:
    return at + 2 + (data[at] << 8 | data[at + 1])


def _after_probes(data: bytes, at: int) -> int:
    count = shift = 0
    while True:
        count |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return at + (count + 7) // 8
