"""What differs in the row of a gRPC call: its status comes last, and the 200 before it is none."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .grpc_calls import call_status, grpc_status, is_grpc
from .headers import header_lines
from .journal import Row

if TYPE_CHECKING:
    from mitmproxy import http


def is_http2(request: http.Request) -> bool:
    return request.data.http_version == b"HTTP/2.0"


def is_call(request: http.Request) -> bool:
    return is_http2(request) and is_grpc(header_lines(request.headers.fields))


def as_call(row: Row, outcome_without_status: str | None = None) -> Row:
    """The row with the call's own status. Give `outcome_without_status` if it was broken off."""
    status = call_status(row, was_left=outcome_without_status in ("timeout", "unfinished"))
    if row.outcome in ("addon", "rejected"):
        return row._replace(status=status)
    if grpc_status(row.response_headers) is not None:
        return row._replace(status=status, outcome="answered", error=None)
    if status is not None:
        return row
    error = row.error or "the API ended the call without a grpc-status"
    return row._replace(status=None, outcome=outcome_without_status or "dropped", error=error)
