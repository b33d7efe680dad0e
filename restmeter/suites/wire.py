"""Turns a step or a logged request into bytes that can mean only one request to the target."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from restmeter.protos.rpc_kinds import STREAMS_IN
from restmeter.proxy_addons.credentials import Pairs
from restmeter.proxy_addons.grpc_calls import CONTENT_TYPE, is_grpc_request
from restmeter.proxy_addons.headers import TEST_HEADER, TOKEN, header_lines
from restmeter.suites.fields import with_values, without_fields
from restmeter.suites.model import Role, Step
from restmeter.suites.targets import Targets, fill_route

LABEL_NAME, _LONGEST_LABEL = TEST_HEADER.encode(), 1000
_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_ORIGIN = re.compile(rb"^https?://[^/?]*/?", re.IGNORECASE)
# These say where a request goes, or where it ends.
_RESERVED_HEADER = re.compile(
    rb"host|forwarded|x-forwarded-host|content-length|transfer-encoding|connection|keep-alive"
    rb"|expect|upgrade|te|proxy-.*|:.*"
)


class Blocked(Exception):
    """Why a test cannot go on. It has neither passed nor failed."""


class Request(NamedTuple):
    """A request as bytes, without credentials. `role` says which account's are to be added."""

    method: bytes
    target: bytes
    headers: Pairs = ()
    body: bytes = b""
    role: Role | None = None
    passwords: tuple[str, ...] = ()  # of accounts, which it holds in its target or its body
    test: str | None = None  # the name that it is to be labelled with
    stays_open: bool = False  # as of a Step

    @property
    def is_grpc_call(self) -> bool:
        """Whether it is a gRPC call, whose body is frames."""
        return is_grpc_request(header_lines(self.headers))


def labelled(request: Request) -> Pairs:
    """A request's headers, with the one that names its test. Servers refuse a very long one."""
    if not request.test:
        return request.headers
    name = request.test.encode(errors="replace")[:_LONGEST_LABEL].decode(errors="ignore")
    others = (pair for pair in request.headers if pair[0].lower() != LABEL_NAME.lower())
    return (*others, (LABEL_NAME, quote(name, safe="").encode()))


def checked(request: Request) -> Request:
    """The request without anything that names a host. Raises Blocked if it cannot be sent."""
    if not TOKEN.fullmatch(request.method) or request.method.upper() == b"CONNECT":
        raise Blocked("its method cannot be sent")
    target = _ORIGIN.sub(b"/", request.target)
    if not target.startswith(b"/"):
        raise Blocked("its path does not start with /")
    headers = tuple(
        pair for pair in request.headers if not _RESERVED_HEADER.fullmatch(pair[0].lower())
    )
    headers += ((b"te", b"trailers"),) if request.is_grpc_call else ()
    for name, value in headers:
        if not TOKEN.fullmatch(name) or _CONTROL_CHARACTER.search(value):
            raise Blocked(f"its header {name.decode('latin-1')!a} is not one valid line")
    target = re.sub(rb"[^!-~]", lambda found: b"%%%02X" % found[0][0], target)
    return request._replace(target=target, headers=headers)


def from_step(step: Step, targets: Targets | None = None) -> Request:
    """Encode a step, whose bindings are filled in already, as a request.

    `targets` are those of the suite's specification.
    """
    targets = targets or Targets()
    step = targets.with_conditions(step)
    values = {
        name: ",".join(map(as_text, value if isinstance(value, list) else [value]))
        for name, value in step.path.items()
    }
    try:
        path = fill_route(targets.operation(step.operation).route, values)
    except KeyError as error:
        raise Blocked(f"it has no value for /path/{error.args[0]}") from None
    is_grpc_call = targets.operation(step.operation).rpc or step.content_type == CONTENT_TYPE
    target = path if is_grpc_call else step.base_path.rstrip("/") + path
    if query := urlencode(list(_form_pairs(step.query)), quote_via=quote):
        target += "?" + query
    headers = dict(step.header)
    kind, body = (
        (CONTENT_TYPE, _encode_message(step, targets)) if is_grpc_call else _encode_body(step)
    )
    if kind:
        headers = {name: value for name, value in headers.items() if name.lower() != "content-type"}
        headers["Content-Type"] = kind
    if is_grpc_call:
        headers["te"] = "trailers"
    pairs = tuple((_as_bytes(name), _as_bytes(as_text(value))) for name, value in headers.items())
    request = Request(_as_bytes(step.method), _as_bytes(target), pairs, body, step.role)
    return request._replace(stays_open=step.stays_open)


def can_be_sent(step: Step, targets: Targets) -> bool:
    """Whether a replay would send a step, given plain values for its bindings."""
    samples = {
        field: "".join(p if isinstance(p, str) else "x" for p in getattr(bound, "parts", "x"))
        for field, bound in step.bind.items()
    }
    if targets.operation(step.operation).rpc:  # a sample would not suit each type of field
        step = without_fields(step, [field for field in step.bind if field.startswith("/body/")])
        samples = {field: text for field, text in samples.items() if not field.startswith("/body/")}
        step = replace(step, body=_without_gaps(step.body))
    try:
        checked(from_step(with_values(step, samples), targets))
    except Blocked:
        return False
    return True


def _without_gaps(value: Any) -> Any:
    """A copy without the None that stands in a list for what is bound."""
    if isinstance(value, dict):
        return {name: _without_gaps(inner) for name, inner in value.items()}
    return [_without_gaps(v) for v in value if v is not None] if isinstance(value, list) else value


def _encode_message(step: Step, targets: Targets) -> bytes:
    operation = targets.operation(step.operation)
    if not operation.rpc or not targets.messages:
        raise Blocked(f"the specification has no method {operation.path}. Try: --spec FILE.proto")
    if operation.rpc in STREAMS_IN:
        raise Blocked(f"{operation.path} is {operation.rpc}, and a step sends only one message")
    if step.query:
        raise Blocked("it has a query, which a gRPC call cannot have. Put its fields under `body`")
    try:
        return targets.messages.encode(
            operation.path, "request", {} if step.body is None else step.body
        )
    except ValueError as error:
        raise Blocked(f"its body cannot be sent: {error}") from None


def _encode_body(step: Step) -> tuple[str | None, bytes]:
    kind, body = step.content_type, step.body
    lower = (kind or "").lower()
    if body is None:
        return kind, b""
    if isinstance(body, dict) and "x-www-form-urlencoded" in lower:
        return kind, urlencode(list(_form_pairs(body))).encode()
    if isinstance(body, dict) and lower.startswith("multipart/"):
        return _encode_multipart(lower.partition(";")[0], list(_form_pairs(body)))
    if isinstance(body, str) and "json" not in lower:
        return kind, _as_bytes(body)
    return kind or "application/json", json.dumps(body).encode()


def _encode_multipart(kind: str, fields: list[tuple[bytes, bytes]]) -> tuple[str, bytes]:
    boundary = b"restmeter"
    while any(boundary in value for _, value in fields):
        boundary += b"%d" % len(boundary)
    part = b'--%s\r\nContent-Disposition: form-data; name="%s"\r\n\r\n%s\r\n'
    parts = [part % (boundary, quote(name, "[] ").encode(), value) for name, value in fields]
    return f"{kind}; boundary={boundary.decode()}", b"".join(parts) + b"--%s--\r\n" % boundary


def _form_pairs(fields: dict[str, Any]) -> Iterator[tuple[bytes, bytes]]:
    for name, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            yield _as_bytes(name), _as_bytes(as_text(value))


def as_text(value: Any) -> str:
    """A JSON value as a path, a query or a header has it."""
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
