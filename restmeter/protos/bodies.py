"""The JSON that stands for a gRPC call's bodies wherever they are read.

A study, and a replay, hold that JSON as the bodies, so that a call is read as any exchange is.
"""

import json
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from restmeter.proxy_addons.grpc_calls import code_name, grpc_status, is_grpc
from restmeter.proxy_addons.headers import header
from restmeter.proxy_addons.journal import Row

if TYPE_CHECKING:
    from restmeter.protos.messages import Messages, Side

PROBLEM_START = "the gRPC "


class Transcoded(NamedTuple):
    """A call with JSON for each body that has some. The others are still frames."""

    row: Row
    whole_failure: str | None  # a failed call's status with its details and messages, if it has any
    problem: str | None


def is_transcoded(body: bytes | None) -> bool:
    """Whether a call's body is JSON. A frame begins with a flag, which is 0 or 1."""
    return bool(body and body[0] in b'{["-0123456789tfn')


def transcode(row: Row, messages: "Messages | None") -> Transcoded:
    """A failed call's answer is its status, which takes no descriptors. All else is its messages.

    The size of JSON that holds only some of the messages is one more than its length, which is how
    any body is known to be cut.
    """
    path, values, problems = (row.path or b"").decode(errors="replace"), {}, []
    code = grpc_status(row.response_headers)
    sides: tuple[Side, ...] = (
        ("request", "response") if is_grpc(row.response_headers) else ("request",)
    )
    for side in sides:
        headers, body, size = (
            getattr(row, f"{side}_{part}") for part in ("headers", "body", "size")
        )
        if messages and body is not None:
            value, is_whole, problem = messages.decode(path, side, headers, body, size)
            problems += [f"{PROBLEM_START}{side} {problem}"] if problem else []
            if value is not None:
                values[side] = value
                row = _with_json(row, side, value, is_whole)
    whole_failure = None
    if code and row.response_body is not None:
        status = {"code": code, "status": code_name(code)}
        if message := header(row.response_headers, "grpc-message"):
            status["message"] = unquote(message)
        details = messages.error_details(row.response_headers) if messages else None
        if more := {k: v for k, v in (("details", details), ("sent", values.get("response"))) if v}:
            whole_failure = _as_json(status | more)
        row = _with_json(row, "response", status, is_whole=True)
    return Transcoded(row, whole_failure, next(iter(problems), None))


def _with_json(row: Row, side: str, value: Any, is_whole: bool) -> Row:
    body = _as_json(value).encode()
    changes: dict[str, Any] = {f"{side}_body": body, f"{side}_size": len(body) + (not is_whole)}
    return row._replace(**changes)


def _as_json(value: Any) -> str:
    """With sorted keys, since a map's order on the wire means nothing."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
