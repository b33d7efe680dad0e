"""Reads the API's answers as tolerantly as curl does, and passes them on with one clear length.

mitmproxy refuses many of them, takes an interim response for the final one, and fails on trailers.
"""

from __future__ import annotations

import re
from typing import Any

import h11
from h11._readers import ChunkedReader
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers.http import _http1

from ..framing import HTTP2_FRAME, mend
from ..in_flight import IS_PROBE, MET_HTTP2, SENT_HEADERS

_INTERIM = re.compile(rb"(?i)HTTP/[\d.]+ +1(?!01)\d\d\b")
_BEGUN_HEAD = re.compile(rb"(?s)HTTP/1\.[01] [2-5]\d\d\b.*\n")
_EMPTY_LINE = re.compile(rb"\n\r?\n")
_CHUNK_SIZE = re.compile(rb"[ \t]*([\da-fA-F]{1,16})(?:[ \t;][^\n]*)?\r?\n")
_LONGEST_LINE = 1 << 16
# After an exception it closes the connection without saying so, under the next request.
_CLOSES_UNANNOUNCED = re.compile(rb"(?is)HTTP/1\.1 500 .*\nserver: uvicorn")
_ONLY_HTTP2 = b"HTTP/1.1 505 HTTP Version Not Supported\r\nContent-Length: 0\r\n\r\n"


class ApiSide(_http1.Http1Client):
    """One connection to the API. It is not used again after an answer whose end is in doubt."""

    _is_spent = False

    def read_headers(self, event: events.ConnectionEvent) -> CommandGenerator[None]:
        if self.request and isinstance(event, events.DataReceived):
            self._mend_head()
        elif self.request and (begun := _BEGUN_HEAD.match(bytes(self.buf))):
            # The API has closed among its headers, and its status still counts.
            self.buf.maybe_extract_at_most(len(begun.string))
            self.buf += begun[0] + b"\r\n"
            yield from self.read_headers(events.DataReceived(self.conn, b""))
            yield from self.state(event)
            return
        yield from super().read_headers(event)

    def read_body(self, event: events.Event) -> CommandGenerator[None]:
        if isinstance(self.body_reader, ChunkedReader):
            self.body_reader = TolerantChunks()  # type: ignore[assignment]
        return super().read_body(event)

    def mark_done(self, *, request: bool = False, response: bool = False) -> CommandGenerator[None]:
        yield from super().mark_done(request=request, response=response)
        if self._is_spent and self.state == self.read_headers and not self.request:
            yield commands.CloseConnection(self.conn)
            self.state = self.done
        if self.state == self.done:
            self.request = self.response = None  # or their bodies would wait for the collector

    def _mend_head(self) -> None:
        """Drop interim responses and stray empty lines, and mend the head that follows them."""
        while True:
            raw = bytes(self.buf)
            if blank := len(raw) - len(raw.lstrip(b"\r\n")):
                self.buf.maybe_extract_at_most(blank)
            elif not (_INTERIM.match(raw) and self.buf.maybe_extract_lines()):
                break
        if HTTP2_FRAME.match(raw):
            self._note_http2()
            return
        if not (end := _EMPTY_LINE.search(raw)):
            return
        head = raw[: end.start() + 1]
        self._is_spent = bool(_CLOSES_UNANNOUNCED.match(head))
        if mended := mend(head):
            self._is_spent |= mended.in_doubt
            setattr(self.request, SENT_HEADERS, mended.sent_headers)
            self.buf.maybe_extract_at_most(len(raw))
            self.buf += mended.head + b"\r\n" + raw[end.end() :]

    def _note_http2(self) -> None:
        """The API is up, which is all that a probe asks. Any other request fails."""
        setattr(self.request, MET_HTTP2, True)
        if getattr(self.request, IS_PROBE, False):
            self._is_spent = True
            self.buf.maybe_extract_at_most(len(bytes(self.buf)))
            self.buf += _ONLY_HTTP2


class TolerantChunks:
    """Reads a chunked body, also with bare line feeds, and drops its trailers."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._left = 0  # of the present chunk
        self._expects = "size"

    def __call__(self, buf: Any) -> h11.Data | h11.EndOfMessage | None:
        while not self._left:
            if (line := self._next_line(buf)) is None:
                return None
            is_empty = not line.strip(b"\r\n")
            if self._expects == "trailer":
                if is_empty:
                    return h11.EndOfMessage()
            elif self._expects == "end" and is_empty:
                self._expects = "size"
            elif self._expects == "size" and (size := _CHUNK_SIZE.fullmatch(line)):
                self._left = int(size[1], 16)
                self._expects = "end" if self._left else "trailer"
            else:
                raise h11.RemoteProtocolError(f"malformed chunk at {line[:40]!r}")
        if not (data := buf.maybe_extract_at_most(self._left)):
            return None
        self._left -= len(data)
        return h11.Data(data=data)

    def read_eof(self) -> h11.EndOfMessage:
        if self._expects != "trailer":
            raise h11.RemoteProtocolError("peer closed connection before the body's last chunk")
        return h11.EndOfMessage()

    def _next_line(self, buf: Any) -> bytes | None:
        while byte := buf.maybe_extract_at_most(1):  # h11 would only look for CRLF
            self._line += byte
            if byte == b"\n" or len(self._line) > _LONGEST_LINE:
                line, self._line = bytes(self._line), bytearray()
                return line
        return None
