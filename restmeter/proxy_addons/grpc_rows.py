"""What differs in the row of a gRPC call: its status comes last, and the 200 before it is none."""

from __future__ import annotations

import re
import time
from typing import TYPE_CHECKING

from .grpc_calls import GIVEN_UP, call_status, code_name, grpc_status, is_grpc
from .headers import header, header_lines
from .journal import Row

if TYPE_CHECKING:
    from mitmproxy import http

DEADLINE_PASSED = "the call's deadline passed"
_SECONDS = {"H": 3600, "M": 60, "S": 1, "m": 1e-3, "u": 1e-6, "n": 1e-9}  # grpc-timeout's units
_EARLY_S = 0.005  # by which a server's coarse clock may see a deadline too soon
_STATUS_LINE = re.compile(rb"(?im)^grpc-status:[^\n]*\n")


def is_http2(request: http.Request) -> bool:
    return request.data.http_version == b"HTTP/2.0"


def is_call(request: http.Request) -> bool:
    return is_http2(request) and is_grpc(header_lines(request.headers.fields))


def is_past_deadline(timeout: str | None, started_at: float) -> bool:
    """Whether the time is up for a call with this `grpc-timeout`."""
    if not (allowed := re.fullmatch(r"([0-9]{1,8})([HMSmun])", timeout or "")):
        return False
    return time.time() + _EARLY_S >= started_at + int(allowed[1]) * _SECONDS[allowed[2]]


def as_call(row: Row, outcome_without_status: str | None = None) -> Row:
    """The row with the call's own status. Give `outcome_without_status` if it was broken off."""
    code = grpc_status(row.response_headers)
    if row.outcome == "answered" and code in GIVEN_UP:
        timeout = header(row.request_headers, "grpc-timeout")
        if is_past_deadline(timeout, row.started_at):
            return as_call(_as_left_at_deadline(row, code), "timeout")
    status = call_status(row, was_left=outcome_without_status in ("timeout", "unfinished"))
    if row.outcome in ("addon", "rejected"):
        return row._replace(status=status)
    if code is not None:
        return row._replace(status=status, outcome="answered", error=None)
    if status is not None:
        return row
    error = row.error or "the API ended the call without a grpc-status"
    return row._replace(status=None, outcome=outcome_without_status or "dropped", error=error)


def _as_left_at_deadline(row: Row, code: int) -> Row:
    """A call that the API has just given up at its deadline, as if the client had left it first.

    Both ends give up at that moment, and which is first is chance, so it must make no fault.
    """
    return row._replace(
        response_headers=_STATUS_LINE.sub(b"", row.response_headers or b""),
        outcome="cut",
        error=f"{DEADLINE_PASSED}, and the API ended it with {code_name(code)}",
    )
