"""What a client and the log are told of a request that the API did not answer to its end."""

from __future__ import annotations

import re
import time
from typing import TYPE_CHECKING

from h2.errors import ErrorCodes

from .messages import failed_call_fields
from .passage import Passage
from .stream import Broken, Stream

if TYPE_CHECKING:
    from mitmproxy import http

# For each outcome, the proxy's own answer: a status of HTTP, and one of gRPC.
_ANSWERS = {"timeout": (504, 4), "rejected": (400, 13)}
_UNAVAILABLE = (502, 14)
_SECONDS = {"H": 3600, "M": 60, "S": 1, "m": 1e-3, "u": 1e-6, "n": 1e-9}  # grpc-timeout's units
_EARLY_S = 0.005  # by which a server's coarse clock may see a deadline too soon


def explain_reset(why: Broken, request: http.Request) -> Broken:
    """Tell a reset for which the API is not to blame from others."""
    if why.reset_code == ErrorCodes.REFUSED_STREAM:
        return why._replace(outcome="refused")
    allowed = re.fullmatch(r"([0-9]{1,8})([HMSmun])", request.headers.get("grpc-timeout", ""))
    if allowed and why.reset_code is not None:
        deadline = request.timestamp_start + int(allowed[1]) * _SECONDS[allowed[2]]
        if time.time() + _EARLY_S >= deadline:
            return why._replace(outcome="timeout", reason="the call's deadline passed")
    return why


def tell_failure(client: Stream, why: Broken, answer: Passage | None, *, is_call: bool) -> None:
    """Pass the API's reset on, or else end the stream as a client would see a lost connection."""
    status, code = _ANSWERS.get(why.outcome, _UNAVAILABLE)
    if why.reset_code is not None:
        client.reset(why.reset_code)
    elif not (answer and answer.sink):
        if is_call:
            client.send_head(failed_call_fields(code, why.reason, has_begun=False))
        else:
            client.send_head([(b":status", b"%d" % status), (b"content-type", b"text/plain")])
            client.send(why.reason.encode(errors="replace"))
        client.end([])
        client.reset(ErrorCodes.NO_ERROR)  # if it is still sending
    elif not answer.messages:
        client.reset(ErrorCodes.INTERNAL_ERROR)
    elif not answer.messages.is_in_message:
        client.end(failed_call_fields(code, why.reason, has_begun=True))
        client.reset(ErrorCodes.NO_ERROR)
    elif client.carrier:  # after half a message, clients take any other ending as INTERNAL
        client.carrier.close()
