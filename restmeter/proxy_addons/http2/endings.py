"""What a client and the log are told of a request that the API did not answer to its end."""

from __future__ import annotations

from typing import TYPE_CHECKING

from h2.errors import ErrorCodes

from ..grpc_rows import DEADLINE_PASSED, is_past_deadline
from .messages import failed_call_fields
from .passage import Passage
from .stream import Broken, Stream

if TYPE_CHECKING:
    from mitmproxy import http

# For each outcome, the proxy's own answer: a status of HTTP, and one of gRPC.
_ANSWERS = {"timeout": (504, 4), "rejected": (400, 13)}
_UNAVAILABLE = (502, 14)


def explain_reset(why: Broken, request: http.Request) -> Broken:
    """Tell a reset for which the API is not to blame from others."""
    if why.reset_code == ErrorCodes.REFUSED_STREAM:
        return why._replace(outcome="refused")
    timeout = request.headers.get("grpc-timeout")
    if why.reset_code is not None and is_past_deadline(timeout, request.timestamp_start):
        return why._replace(outcome="timeout", reason=DEADLINE_PASSED)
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
