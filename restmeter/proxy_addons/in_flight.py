"""Turns what mitmproxy knows of a request into a row."""

from __future__ import annotations

import re
import time
from typing import TYPE_CHECKING

from .credentials import Credentials
from .grpc_rows import as_call, is_call, is_http2
from .headers import header_lines
from .journal import Row

if TYPE_CHECKING:
    from mitmproxy import http

# Not in a quote of what the API sent. Before version 7, mitmproxy quotes the API's address first.
_NO_FILES = re.compile(r"^(?:Server connection to .*|[^'\"]*)Too many open files")
_ERROR_CHARS = 500  # mitmproxy's messages quote whatever the peer sent
# An attribute of a request whose answer's headers had to be mended: those that the API sent.
SENT_HEADERS = "restmeter_sent_headers"
# Two more: it asks only whether the API is up, and the API has answered it in HTTP/2.
IS_PROBE, MET_HTTP2 = "restmeter_is_probe", "restmeter_met_http2"
OUTCOME = "restmeter_outcome"  # a key of `flow.metadata`, where the cause of an error is known


class Body:
    """The first bytes of a body, and its true size."""

    def __init__(self, cap: int) -> None:
        self.cap = cap
        self.kept = bytearray()
        self.size = 0

    def add(self, data: bytes) -> None:
        self.kept += data[: self.cap - len(self.kept)]
        self.size += len(data)

    def stored(self, whole: bytes | None) -> tuple[bytes, int]:
        """`whole` is the body where mitmproxy held it; otherwise it came in parts, by `add`."""
        if whole is None or self.size:
            return bytes(self.kept), self.size
        return whole[: self.cap], len(whole)


class InFlight:
    """A request in flight."""

    def __init__(self, flow: http.HTTPFlow, cap: int) -> None:
        self.flow = flow
        self.request = flow.request  # mitmproxy 6 takes it from a flow whose body is malformed
        self.hidden: Credentials | None = None  # logged in place of the real ones
        self.seq = 0  # set once a row has been written for it
        self.request_body, self.response_body = Body(cap), Body(cap)
        self.invalid = flow.error is not None and not was_killed(flow)
        self.is_call = is_call(flow.request)
        self.by_addon = False
        self.status: int | None = None
        self.responded_at: float | None = None
        self.response_headers: bytes | None = None

    def note_response(self, response: http.Response) -> None:
        """Keep the status and headers now, before other addons change them."""
        self.by_addon = response.raw_content is not None  # the API's body is still to come
        self.responded_at = response.timestamp_start
        sent = getattr(self.flow.request, SENT_HEADERS, None)
        self.response_headers = header_lines(response.headers.fields) if sent is None else sent
        if 0 <= response.status_code <= 999:  # mitmproxy takes any integer
            self.status = response.status_code

    def answered(self) -> Row:
        if self.status is None:
            return self._row("dropped", "the response has no valid status code")
        row = self._row("addon" if self.by_addon else "answered", None)
        return as_call(row) if self.is_call else row

    def interrupted(self, outcome: str, error: str) -> Row:
        """`outcome` holds unless the answer had begun."""
        if self.responded_at is None and self.flow.response and not was_killed(self.flow):
            self.note_response(self.flow.response)  # mitmproxy refused it before any hook
        begun = "addon" if self.by_addon else "cut"
        row = self._row(outcome if self.status is None else begun, error[:_ERROR_CHARS])
        return as_call(row, outcome) if self.is_call else row

    @property
    def lacked_files(self) -> bool:
        """Whether the proxy could not connect to the API for lack of open files."""
        return bool(self.flow.error and _NO_FILES.search(self.flow.error.msg))

    def failed(self) -> Row:
        flow = self.flow
        error = flow.error.msg if flow.error else "unknown error"
        if self.invalid or not flow.request:
            return self.interrupted("rejected", error)._replace(status=400)
        if was_killed(flow):
            return self.interrupted("rejected", "an addon killed the flow")
        if error.lower().startswith("client disconnected"):
            return self.interrupted("timeout", "the client stopped waiting")
        if flow.request.timestamp_end is None and error.startswith("HTTP/1 protocol error"):
            return self.interrupted("dropped" if "peer closed" in error else "rejected", error)
        if self.lacked_files:
            return self.interrupted("rejected", error)
        if outcome := flow.metadata.get(OUTCOME):
            return self.interrupted(outcome, error)
        if getattr(flow.request, MET_HTTP2, False):
            return self.interrupted("dropped", "the API speaks only HTTP/2")
        server = flow.server_conn  # mitmproxy 6 has another name for the peer
        reached = getattr(server, "peername" if hasattr(server, "peername") else "ip_address")
        return self.interrupted("dropped" if reached else "refused", error)

    def _row(self, outcome: str, error: str | None) -> Row:
        request, response = (self.flow.request or self.request).data, self.flow.response
        path, headers = request.path or request.authority, request.headers.fields
        if self.hidden:
            path, headers = self.hidden.in_path(path), self.hidden.in_headers(headers)
        request_body, request_size = self.request_body.stored(request.content)
        body, size, response_headers = None, None, self.response_headers
        if response is not None and self.responded_at is not None:
            body, size = self.response_body.stored(response.raw_content)
        if is_http2(self.request):
            if request.authority and "host" not in request.headers:
                headers = ((b"host", request.authority), *headers)
            if response_headers is not None and response and response.trailers:
                response_headers += header_lines(response.trailers.fields)
        return Row(
            started_at=request.timestamp_start,
            responded_at=self.responded_at,
            method=request.method,
            path=path,
            request_headers=header_lines(headers),
            request_body=request_body,
            request_size=request_size,
            status=self.status,
            response_headers=response_headers,
            response_body=body,
            response_size=size,
            outcome=outcome,
            error=error,
            seq=self.seq,
        )


def unparsed_row(raw: bytes, cap: int, status: int | None, error: str) -> Row:
    """The row for bytes that never became a flow. `status` is the proxy's answer, if any."""
    end = re.search(rb"\n\r?\n", raw)
    head, body = (raw[: end.start() + 1], raw[end.end() :]) if end else (raw, b"")
    line, _, headers = head.partition(b"\n")
    method, _, target = line.rstrip(b"\r").partition(b" ")
    path, found, _ = target.rpartition(b" HTTP/")
    return Row(
        started_at=time.time(),
        method=method,
        path=path if found else target,
        request_headers=headers,
        request_body=body[:cap],
        request_size=len(body),
        status=status,
        outcome="rejected" if status else "dropped",
        error=error[:_ERROR_CHARS],
    )


def was_killed(flow: http.HTTPFlow) -> bool:
    return flow.error is not None and flow.error.msg == flow.error.KILLED_MESSAGE
