"""Extends mitmproxy's HTTP layers where its hooks show too little.

No hook sees a request that fails to parse, or the part of a body that came before an error. No
hook can hold a body for a while and then stream it. And mitmproxy fails on trailers.

On an ordinary request's way, a method that ends with mitmproxy's generator returns it. `yield from`
would add a frame for each command.
"""

from __future__ import annotations

import html
import re
import time
from typing import Any

import h11
from h11._readers import ChunkedReader
from mitmproxy.http import HTTPFlow
from mitmproxy.proxy import commands, events
from mitmproxy.proxy.layer import CommandGenerator
from mitmproxy.proxy.layers import http as stock
from mitmproxy.proxy.layers.http import _http1
from mitmproxy.proxy.layers.http._events import (
    HttpEvent,
    RequestData,
    RequestProtocolError,
    ResponseData,
    ResponseEndOfMessage,
)

from .. import holding
from ..holding import HOLD_BYTES, HOLD_SECONDS
from ..paced_reader import PIECE, is_holding_back
from ..recorder import Recorder
from .api_side import ApiSide

_MOST_CONNECTIONS_KEPT = 8  # for each client; mitmproxy would keep and search all the closed ones


def install(recorder: Recorder, timeout: float | None) -> None:
    """Make every later connection of this process use the layers below."""
    ClientSide.recorder = Stream.recorder = recorder
    ClientSide.timeout = timeout
    vars(stock).update(Http1Server=ClientSide, Http1Client=ApiSide, HttpStream=Stream)
    vars(_http1).update(ChunkedReader=WithoutTrailers)


class WithoutTrailers(ChunkedReader):
    """Reads a chunked request and drops its trailers, on which mitmproxy would fail."""

    def __call__(self, buf: Any) -> Any:
        event = super().__call__(buf)
        return h11.EndOfMessage() if isinstance(event, h11.EndOfMessage) else event


class ClientSide(_http1.Http1Server):
    """Logs requests that cannot be parsed, and gives up on those that the API keeps waiting."""

    recorder: Recorder
    timeout: float | None
    _deadline = 0.0
    _timer_runs = False  # timers cannot be cancelled, so a connection has one for all its requests

    def read_headers(self, event: events.ConnectionEvent) -> CommandGenerator[None]:
        raw = bytes(self.buf)
        while raw.startswith((b"\r\n", b"\n")):  # mitmproxy would stall on an empty line
            self.buf.maybe_extract_lines()
            raw = bytes(self.buf)
        if isinstance(event, events.ConnectionClosed) and raw.strip():
            self.recorder.unparsed(raw, None, "the client left before the end of its headers")
        steps = super().read_headers(event)
        first = next(steps, None)
        if isinstance(first, commands.SendData):  # only a refusal is sent this early
            page = re.search(r"<p>(.*)</p>", first.data.decode(errors="replace"), re.DOTALL)
            yield from self._reject(raw, html.unescape(page[1]) if page else "malformed request")
        elif first is not None:
            yield first
            yield from steps
        elif len(raw) > HOLD_BYTES:
            yield from self._reject(raw, f"the headers are longer than {HOLD_BYTES >> 20} MB")

    def send(self, event: HttpEvent) -> CommandGenerator[None]:
        if self.state != self.done:
            yield from super().send(event)
        if self.response and self.response.status_code == 100:
            self.response = None  # or mitmproxy would think that the client has its answer

    def mark_done(self, *, request: bool = False, response: bool = False) -> CommandGenerator[None]:
        if request and self.timeout:
            self._deadline = time.monotonic() + self.timeout
            yield from self._check_deadline()
        yield from super().mark_done(request=request, response=response)
        if self.state == self.done:
            self.request = self.response = None  # or their bodies would wait for the collector

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        is_timer = isinstance(event, events.Wakeup)
        return self._wake_up() if is_timer else super()._handle_event(event)

    def _wake_up(self) -> CommandGenerator[None]:
        self._timer_runs = False
        if self.state == self.wait:
            yield from self._check_deadline()

    def _check_deadline(self) -> CommandGenerator[None]:
        left = self._deadline - time.monotonic()
        error = f"the API did not answer within {self.timeout:g} s"
        if self._timer_runs:
            return
        if left > 0:
            self._timer_runs = True
            yield commands.RequestWakeup(left)
        elif self.recorder.timed_out(self.conn.id, error):
            yield commands.SendData(self.conn, _http1.make_error_response(504, error))
            yield commands.CloseConnection(self.conn)

    def _reject(self, raw: bytes, error: str) -> CommandGenerator[None]:
        self.state = self.done
        if self.recorder.unparsed(raw, 400, error):
            yield commands.SendData(self.conn, _http1.make_error_response(400, error))
        yield commands.CloseConnection(self.conn)


class Stream(stock.HttpStream):
    """Holds a body while it is small and quick, and shows the recorder what is streamed."""

    recorder: Recorder

    def _handle_event(self, event: events.Event) -> CommandGenerator[None]:
        is_timer = isinstance(event, events.Wakeup)
        return self._wake_up() if is_timer else super()._handle_event(event)

    def _wake_up(self) -> CommandGenerator[None]:
        if is_holding_back() and len(self.response_body_buf) > PIECE // 2:
            yield commands.RequestWakeup(HOLD_SECONDS)  # the delay may be ours
        else:
            yield from self._release_response()

    def state_consume_request_body(self, event: events.Event) -> CommandGenerator[None]:
        yield from super().state_consume_request_body(event)
        if self._holds_too_much(len(self.request_body_buf)) and not self.flow.response:
            holding.let_go(self)
            held = RequestData(self.stream_id, bytes(self.request_body_buf))
            self.request_body_buf.clear()  # type: ignore[no-untyped-call]
            self.recorder.body_part(self.flow, held.data, of_request=True)
            self.flow.request.stream = True
            yield from self.start_request_stream()
            if self.client_state == self.state_stream_request_body:
                yield from super().state_stream_request_body(held)

    def state_stream_request_body(self, event: Any) -> CommandGenerator[None]:
        if isinstance(event, RequestData):
            self.recorder.body_part(self.flow, event.data, of_request=True)
        yield from super().state_stream_request_body(event)

    def state_wait_for_response_headers(self, event: Any) -> CommandGenerator[None]:
        yield from super().state_wait_for_response_headers(event)
        if not any(isinstance(e, ResponseEndOfMessage) for e in self._paused_event_queue):
            yield commands.RequestWakeup(HOLD_SECONDS)

    def state_consume_response_body(self, event: events.Event) -> CommandGenerator[None]:
        yield from super().state_consume_response_body(event)
        if self._holds_too_much(len(self.response_body_buf)):
            yield from self._release_response()

    def start_response_stream(self) -> CommandGenerator[None]:
        self.recorder.stream_starts(self.flow)
        if self.flow.error:
            yield from self.check_killed(False)
        else:
            yield from super().start_response_stream()

    def state_stream_response_body(self, event: events.Event) -> CommandGenerator[None]:
        if isinstance(event, ResponseData):
            self.recorder.body_part(self.flow, event.data, of_request=False)
        yield from super().state_stream_response_body(event)

    def check_invalid(self, request: bool) -> CommandGenerator[bool]:
        """Leave answers unchecked, since `ApiSide` has given each of them one clear length."""
        return request and (yield from super().check_invalid(request))

    def make_server_connection(self) -> CommandGenerator[bool]:
        parent: Any = self.context.layers[-2]
        if len(parent.connections) > _MOST_CONNECTIONS_KEPT:
            parent.connections = {
                connection: layer
                for connection, layer in parent.connections.items()
                if not connection.timestamp_end or connection is self.context.client
            }
        return super().make_server_connection()

    def flow_done(self) -> CommandGenerator[None]:
        yield from super().flow_done()
        flow = self.flow
        size = len(flow.request.raw_content or b"")
        size += len((flow.response and flow.response.raw_content) or b"")
        if size > PIECE // 4 and not self.child_layer:
            # This stream lives on until its timer and the collector have come. Its bodies need not.
            self.flow = HTTPFlow(flow.client_conn, flow.server_conn)

    def check_killed(self, emit_error_hook: bool) -> CommandGenerator[bool]:
        """Show the recorder the queued body of a flow that ends at its headers."""
        queued = self._paused_event_queue
        if self.client_state == self.state_wait_for_request_headers and (
            self.flow.error or any(isinstance(event, RequestProtocolError) for event in queued)
        ):
            for event in queued:
                if isinstance(event, RequestData):
                    self.recorder.body_part(self.flow, event.data, of_request=True)
        return super().check_killed(emit_error_hook)

    def handle_protocol_error(self, event: Any) -> CommandGenerator[None]:
        if self.client_state == self.state_consume_request_body:
            self.recorder.body_part(self.flow, bytes(self.request_body_buf), of_request=True)
        # The client gets the cut response as the API sent it, rather than a 502.
        yield from self._release_response()
        yield from super().handle_protocol_error(event)

    def _holds_too_much(self, size: int) -> bool:
        return holding.is_too_much(self, size, self.recorder.max_body)

    def _release_response(self) -> CommandGenerator[None]:
        """If a response is being held, send on what has come, and stream the rest."""
        if self.server_state != self.state_consume_response_body or not self.flow.response:
            return
        holding.let_go(self)
        held = ResponseData(self.stream_id, bytes(self.response_body_buf))
        self.response_body_buf.clear()  # type: ignore[no-untyped-call]
        self.recorder.body_part(self.flow, held.data, of_request=False)
        self.flow.response.stream = True
        yield from self.start_response_stream()
        if held.data and self.server_state == self.state_stream_response_body:
            yield from super().state_stream_response_body(held)


SUBCLASSES = (WithoutTrailers, ApiSide, ClientSide, Stream)
