"""Serves one HTTP/2 client."""

from __future__ import annotations

import asyncio
import time
from typing import Any
from urllib.parse import urlsplit

from h2.errors import ErrorCodes
from mitmproxy import connection, http

from ..addresses import address_of
from ..grpc_rows import is_call
from .api_connection import PING_ANSWER
from .api_pool import ApiPool, Origin
from .codec import CONTINUATION, FRAME_HEAD, HEADERS, PREFACE, Codec
from .connection import Connection
from .exchange import Exchange, Services
from .messages import MalformedError, as_http1_head, read_request
from .stream import Broken, Fields, Head, Stream

Address = tuple[str, str, int]  # scheme, host and port


class Http2Proxy:
    """The HTTP/2 side of one recording."""

    def __init__(self, services: Services, target: str) -> None:
        self.services = services
        self.target: Address = (urlsplit(target).scheme, *address_of(target))
        self.origins: dict[Address, Origin] = {}  # addons may send a request elsewhere

    async def serve(self, reader: Any, writer: asyncio.StreamWriter, first: bytes) -> None:
        """`first` is what has been read already, which begins with the preface."""
        client = ClientConnection(self, reader, writer)
        client.codec.receive_data(PREFACE)
        try:
            await client.read_all(first[len(PREFACE) :])
            client.note_unfinished_headers()
            if client.exchanges:
                await asyncio.wait(client.exchanges)
        finally:
            for pool in client.pools.values():
                pool.close()


class ClientConnection(Connection):
    """Starts an exchange for each request of one client, and logs those that are malformed."""

    peer, outcome = "the client", "timeout"

    def __init__(self, proxy: Http2Proxy, reader: Any, writer: asyncio.StreamWriter) -> None:
        super().__init__(Codec(is_client=False), reader, writer)
        self._proxy, self._recorder = proxy, proxy.services.recorder
        self.exchanges: set[asyncio.Future[None]] = set()
        self.pools: dict[Address, ApiPool] = {}
        has_tls = bool(writer.get_extra_info("ssl_object"))
        self._client = connection.Client(
            peername=writer.get_extra_info("peername"),
            sockname=writer.get_extra_info("sockname"),
            state=connection.ConnectionState.OPEN,
            timestamp_start=time.time(),
            timestamp_tls_setup=time.time() if has_tls else None,
            tls=has_tls,
            alpn=b"h2",
        )
        self._server = connection.Server(address=proxy.target[1:])

    def on_request(self, stream_id: int, head: Head) -> None:
        stream = self.streams[stream_id] = Stream()
        stream.id, stream.carrier = stream_id, self
        flow = http.HTTPFlow(self._client, self._server, live=True)
        try:
            flow.request = read_request(head.fields, *self._proxy.target)
        except MalformedError as error:
            if self._recorder.unparsed(as_http1_head(head.fields), 400, str(error)):
                stream.send_head([(b":status", b"400")])
                stream.end([])
            stream.reset(ErrorCodes.PROTOCOL_ERROR)
            return
        exchange = Exchange(self._proxy.services, flow, stream, self._send_to_api)
        task = asyncio.ensure_future(exchange.run())
        self.exchanges.add(task)
        task.add_done_callback(self.exchanges.discard)

    def on_stray_headers(self, fields: Fields) -> None:
        if any(name == b":method" for name, _ in fields):
            self._recorder.unparsed(as_http1_head(fields), None, "the request's stream is closed")

    def on_ping(self, frame: bytes) -> None:
        """Only the API can answer a ping that asks whether it lives.

        One that follows data measures the line, and an API would count it as one too many.
        """
        if frame[4] & 1:
            return
        pool = self.pools.get(self._proxy.target)
        api = pool.current if pool else None
        if api and api.streams and not (api.is_closed or self.has_sent_data):
            api.ping(frame)
        else:
            self.write(PING_ANSWER + frame[FRAME_HEAD:])
        self.has_sent_data = False

    def on_violation(self, reason: str) -> Broken:
        fields, stream_id = self.codec.decoder.take(), int.from_bytes(self.unread[5:9], "big")
        is_new = self.unread[3] in (HEADERS, CONTINUATION) and stream_id not in self.streams
        if is_new or not self.streams:
            self._recorder.unparsed(as_http1_head(fields or []), 400, reason)
        self.unread.clear()
        return Broken("dropped", reason)

    def note_unfinished_headers(self) -> None:
        if self.unread[3:4] in (bytes([HEADERS]), bytes([CONTINUATION])):
            reason = "the client left before the end of its headers"
            self._recorder.unparsed(as_http1_head([]), None, reason)

    def _send_to_api(self, request: http.Request, stream: Stream) -> None:
        address = (request.scheme, request.host, request.port)
        if address not in self.pools:
            origin = self._proxy.origins.setdefault(address, Origin(*address))
            # Such a client chose HTTP/2 since we offered it. To that URL it would speak HTTP/1.
            prefers_http1 = self._client.tls and not origin.has_tls
            self.pools[address] = ApiPool(origin, self.write, prefers_http1=prefers_http1)
        self.pools[address].open(stream, is_call=is_call(request))
