"""The JSON that stands for a gRPC call's bodies wherever they are read.

A study, and a replay, hold that JSON as the bodies, so that a call is read as any exchange is.
"""

import base64
import json
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from restmeter.protos.sides import SIDES, parts_of, path_of, with_body
from restmeter.proxy_addons.grpc_calls import code_name, grpc_status, is_grpc
from restmeter.proxy_addons.headers import header
from restmeter.proxy_addons.journal import Row

if TYPE_CHECKING:
    from restmeter.protos.messages import Messages

PROBLEM_START = "the gRPC "


class Transcoded(NamedTuple):
    """A call with JSON for each body that has some. The others are still frames."""

    row: Row
    whole_failure: str | None  # a failed call's status with its details and messages, if it has any
    problem: str | None


def is_transcoded(body: bytes | None) -> bool:
    """Whether a call's body is JSON, and not frames, which begin with a 0 or a 1."""
    if not body or body[0] <= 1:
        return False
    try:
        json.loads(body)
    except (ValueError, RecursionError):  # a client may send anything
        return False
    return True


def bytes_in(encoded: str) -> bytes:
    """What a text of base64 in that JSON stands for, or nothing if it is none."""
    try:
        return base64.b64decode(encoded + "==", altchars=b"-_")
    except ValueError:
        return b""


def transcode(row: Row, messages: "Messages | None") -> Transcoded:
    """A failed call's answer is its status, which takes no descriptors. All else is messages."""
    values, problems = {}, []
    for side in SIDES if is_grpc(row.response_headers) else SIDES[:1]:
        headers, body, size = parts_of(row, side)
        if messages and body is not None:
            values[side], is_whole, problem = messages.decode(
                path_of(row), side, headers, body, size
            )
            problems += [f"{PROBLEM_START}{side} {problem}"] if problem else []
            if values[side] is not None:
                row = with_body(row, side, _as_json(values[side]).encode(), is_whole)
    whole_failure, code = None, grpc_status(row.response_headers)
    if code and (row.response_body is not None or (row.status or 0) >= 500):
        status = {"code": code, "status": code_name(code)}
        if message := header(row.response_headers, "grpc-message"):
            status["message"] = unquote(message)
        details = messages.error_details(row.response_headers) if messages else None
        if more := {k: v for k, v in (("details", details), ("sent", values.get("response"))) if v}:
            whole_failure = _as_json(status | more)
        row = with_body(row, "response", _as_json(status).encode())
    return Transcoded(row, whole_failure, next(iter(problems), None))


def _as_json(value: Any) -> str:
    """With sorted keys, since a map's order on the wire means nothing."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
