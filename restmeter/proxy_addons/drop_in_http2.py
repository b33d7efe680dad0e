"""Has a stock mitmdump, version 7 and later, pass on gRPC calls and HTTP/2 without TLS."""

from __future__ import annotations

from typing import Any

from .grpc_rows import is_call, is_http2
from .in_flight import OUTCOME

_PREFACE = b"PRI * HTTP/2.0"
_NEEDS_HTTP2 = "restmeter_needs_http2"  # an attribute of a client's connection


def notice_preface(next_layer: Any) -> None:
    """mitmproxy speaks HTTP/2 only where TLS has agreed on it, so say that it has."""
    if next_layer.data_client().startswith(_PREFACE):
        next_layer.context.client.alpn = b"h2"
        setattr(next_layer.context.client, _NEEDS_HTTP2, True)


def stream_call(flow: Any) -> None:
    """Hold back no message of a call, unless a script has answered it."""
    if is_call(flow.request) and not (flow.response or flow.error):
        flow.request.stream = flow.request.stream or True
        setattr(flow.client_conn, _NEEDS_HTTP2, True)


def stream_answer(flow: Any) -> None:
    if is_call(flow.request):
        flow.response.stream = flow.response.stream or True


def choose_protocol(connecting: Any) -> None:
    if getattr(connecting.client, _NEEDS_HTTP2, False):
        if connecting.server.tls:
            connecting.server.alpn_offers = [b"h2", b"http/1.1"]
        else:
            connecting.server.alpn = b"h2"


def note_cancellation(flow: Any) -> None:
    """mitmproxy has the same words for a stream that either side has given up."""
    is_cancelled = flow.error and flow.error.msg.endswith("(CANCEL)")
    if is_http2(flow.request) and (is_cancelled or not flow.client_conn.connected):
        flow.metadata[OUTCOME] = "timeout"
