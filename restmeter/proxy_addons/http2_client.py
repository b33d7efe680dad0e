"""Makes one gRPC call on a connection of its own, with nothing but what mitmproxy installs."""

from __future__ import annotations

import math
import socket
import ssl
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any
from urllib.parse import urlsplit

from h2 import config, connection, events, exceptions

from .addresses import address_of
from .grpc_calls import CONTENT_TYPE, GIVEN_UP, grpc_status
from .grpc_rows import DEADLINE_PASSED, as_call, is_past_deadline
from .headers import header, header_lines, on_one_line
from .in_flight import Body
from .journal import Row

_STREAM = 1
LEFT_OPEN = "the stream was still open when the client left"
_FIRST_WAIT = 4  # times the quiet, for the first message
_NEARLY = 0.95  # of the timeout. A server that gives up after that does so for the deadline
_MOST_UNITS = 10**8 - 1  # in a grpc-timeout


def send_call(
    target: str,
    path: bytes,
    headers: Sequence[tuple[bytes, bytes]],
    body: bytes,
    *,
    tls: ssl.SSLContext | None,
    timeout_s: float,
    max_body: int,
    quiet_s: float | None = None,
) -> Row:
    """Send framed messages to `target`, an origin, and read the answer until the timeout.

    The row has the call's status, outcome and answer as a recorder would log them, and of its
    request only the path and `headers`. `tls` must offer h2. An https target without it is verified
    by the system's authorities. With `quiet_s`, the answer is a stream that may never end, and is
    left once it is silent for so long. The API is told the timeout as the call's deadline, unless
    `headers` have one.
    """
    url, call = urlsplit(target), _Call(body, max_body)
    row = Row(time.time(), request_headers=header_lines(headers), outcome="refused")
    deadline = time.monotonic() + timeout_s
    try:
        with ExitStack() as stack:
            peer = stack.enter_context(socket.create_connection(address_of(target), timeout_s))
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if url.scheme == "https":
                tls = tls or verifying_context(["h2"])
                peer = stack.enter_context(tls.wrap_socket(peer, server_hostname=url.hostname))
            row = row._replace(outcome="dropped")
            call.begin(_head(url.scheme, url.netloc, path, with_deadline(headers, timeout_s)))
            call.run(peer, deadline, quiet_s, deadline - timeout_s * (1 - _NEARLY))
    except socket.timeout:
        if quiet_s is None or not call.has_peer:
            row = row._replace(outcome="timeout", error=f"timeout after {timeout_s:g} s")
        else:
            row = row._replace(outcome="timeout", error=LEFT_OPEN)
    except (OSError, UnicodeError, exceptions.H2Error) as error:
        row = row._replace(error=f"{type(error).__name__}: {error}"[:500])
        own_timeout = header(row.request_headers, "grpc-timeout")
        if row.outcome == "dropped" and is_past_deadline(own_timeout, row.started_at):
            row = row._replace(outcome="timeout", error=DEADLINE_PASSED)
    return call.added_to(row, path)


def verifying_context(protocols: Sequence[str]) -> ssl.SSLContext:
    """One that offers these protocols, and trusts the system's authorities."""
    tls = ssl.create_default_context()
    tls.set_alpn_protocols(protocols)
    return tls


def with_deadline(
    headers: Sequence[tuple[bytes, bytes]], timeout_s: float
) -> list[tuple[bytes, bytes]]:
    """The headers with a `grpc-timeout`. Some servers refuse a call that has none."""
    if any(name.lower() == b"grpc-timeout" for name, _ in headers):
        return list(headers)
    count, unit = (timeout_s * 1000, b"m") if timeout_s * 1000 < _MOST_UNITS else (timeout_s, b"S")
    return [*headers, (b"grpc-timeout", b"%d%s" % (math.ceil(min(count, _MOST_UNITS)), unit))]


def _gives_up(event: Any) -> bool:
    """Whether it is one of the ways in which servers end a call whose deadline has passed."""
    if isinstance(event, (events.ResponseReceived, events.TrailersReceived)):
        headers = header_lines((bytes(name), bytes(value)) for name, value in event.headers or ())
        return grpc_status(headers) in GIVEN_UP
    return isinstance(event, events.StreamReset)


def _head(
    scheme: str, authority: str, path: bytes, headers: Sequence[tuple[bytes, bytes]]
) -> list[tuple[bytes, bytes]]:
    fields = [(name.lower(), value) for name, value in headers]
    fields = [field for field in fields if field[0] not in (b"host", b"te", b"content-length")]
    if all(name != b"content-type" for name, _ in fields):
        fields.append((b"content-type", CONTENT_TYPE.encode()))
    line = {b":method": b"POST", b":scheme": scheme.encode(), b":path": path}
    return [*line.items(), (b":authority", authority.encode()), (b"te", b"trailers"), *fields]


class _Call:
    """The state of one connection with one stream, from its first byte to the end of the answer."""

    def __init__(self, body: bytes, max_body: int) -> None:
        # h2 would refuse what gRPC's clients take, such as an error's text that ends in a space.
        settings = config.H2Configuration(header_encoding=None, validate_inbound_headers=False)
        self._h2 = connection.H2Connection(settings)
        self._unsent: memoryview | None = memoryview(body)  # None once the request has ended
        self._fields: list[tuple[bytes, bytes]] = []
        self._body = Body(max_body)
        self._responded_at: float | None = None
        self._has_ended = False
        self.has_peer = False  # whether the API has said anything, be it only its settings

    def begin(self, head: list[tuple[bytes, bytes]]) -> None:
        self._h2.initiate_connection()
        self._h2.send_headers(_STREAM, head)

    def run(self, peer: socket.socket, last: float, quiet_s: float | None, nearly: float) -> None:
        deadline, size = last, -1
        while not self._has_ended:
            if quiet_s is not None and self.has_peer and size != self._body.size:
                size = self._body.size
                deadline = min(last, time.monotonic() + quiet_s * (1 if size else _FIRST_WAIT))
            if (left := deadline - time.monotonic()) <= 0:
                raise socket.timeout
            peer.settimeout(left)
            self._send_what_fits()
            peer.sendall(self._h2.data_to_send())
            if not (data := peer.recv(1 << 16)):
                raise ConnectionError("the API closed the connection")
            if data.startswith(b"HTTP/1.") and self._responded_at is None:
                raise ConnectionError("the API does not speak HTTP/2")
            self.has_peer = True
            for event in self._h2.receive_data(data):
                if not self._has_ended:
                    if time.monotonic() >= nearly and _gives_up(event):
                        raise socket.timeout
                    self._take(event)

    def added_to(self, row: Row, path: bytes) -> Row:
        """The row with what came back. It says already what went wrong, if anything did."""
        sent = dict(self._fields).get(b":status", b"")
        if not sent.isdigit():
            return row
        answered = row._replace(
            path=path,
            responded_at=self._responded_at,
            status=int(sent),
            response_headers=header_lines(f for f in self._fields if not f[0].startswith(b":")),
            response_body=bytes(self._body.kept),
            response_size=self._body.size,
            outcome="answered" if self._has_ended else "cut",
        )
        return as_call(answered, None if self._has_ended else row.outcome)

    def _send_what_fits(self) -> None:
        while self._unsent is not None:
            room = min(
                self._h2.local_flow_control_window(_STREAM), self._h2.max_outbound_frame_size
            )
            if room <= 0 and len(self._unsent):
                return
            piece, rest = self._unsent[:room], self._unsent[room:]
            self._h2.send_data(_STREAM, bytes(piece), end_stream=not len(rest))
            self._unsent = rest if len(rest) else None

    def _take(self, event: Any) -> None:
        if isinstance(event, (events.ResponseReceived, events.TrailersReceived)):
            self._responded_at = self._responded_at or time.time()
            self._fields += [(on_one_line(n), on_one_line(v)) for n, v in event.headers or ()]
        elif isinstance(event, events.DataReceived):
            self._body.add(event.data or b"")
            self._h2.acknowledge_received_data(event.flow_controlled_length or 0, _STREAM)
        elif isinstance(event, events.StreamEnded):
            self._has_ended = True
        elif isinstance(event, events.StreamReset):
            raise ConnectionError(f"the API reset the stream with code {event.error_code:d}")
        elif isinstance(event, events.ConnectionTerminated):
            raise ConnectionError("the API ended the connection")
