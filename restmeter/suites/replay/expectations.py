"""Holds an answer to what its step expects: a status class, and the shape that its traffic had."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote

from restmeter.formats.bodies import decode_body
from restmeter.formats.messages import parse_body
from restmeter.formats.shapes import ANY, Outline, Shape
from restmeter.output.text import in_short
from restmeter.protos.bodies import is_transcoded
from restmeter.proxy_addons.grpc_calls import code_name, grpc_status, is_grpc_request
from restmeter.proxy_addons.headers import header
from restmeter.proxy_addons.journal import Row
from restmeter.suites.model import Step
from restmeter.suites.targets import Targets

TURNED_AWAY = (401, 403, 404)  # before the operation's own code had a say
_SAID_CHARS = 200


class Verdict(NamedTuple):
    """Why a test ends at a step, and with which result."""

    result: str
    reason: str


def status_in_words(answer: Row) -> str:
    """Such as `404` or, of a gRPC call, `NOT_FOUND (404)`."""
    code = grpc_status(answer.response_headers) if is_grpc_request(answer.request_headers) else None
    return str(answer.status) if code is None else f"{code_name(code)} ({answer.status})"


def failure_text(answer: Row) -> str:
    """What an answer that is no success says, on one line."""
    text = decode_body(answer.response_headers, answer.response_body).text
    if is_grpc_request(answer.request_headers) and grpc_status(answer.response_headers):
        text = unquote(header(answer.response_headers, "grpc-message") or "")
    return " ".join(text.split())


def judge_status(step: Step, answer: Row) -> Verdict | None:
    """None if the status is as expected. The answer is whole, and no 5XX."""
    status, named = answer.status or 0, status_in_words(answer)
    if step.expect and status == 429:
        return Verdict("blocked", f"it got {named}, too many requests. Slow down with --rate")
    if step.expect in (None, f"{status // 100}XX") or (step.may_be_refused and status < 400):
        return None
    if step.expect == "4XX":
        who = f"role {step.role}" if step.role else "a request without credentials"
        return Verdict("failed", f"{step.operation} should refuse {who}, but gave {named}")
    text = failure_text(answer)
    said = f": {text[:_SAID_CHARS]}" if text and status >= 400 else ""
    if not step.may_be_refused:
        said += " (if a value is taken, put ${unique} in it)" * (status == 409)
        return Verdict("failed", f"{step.operation} should give {step.expect}, not {named}{said}")
    if status in TURNED_AWAY:
        return Verdict("blocked", f"{step.operation} never got past {named}{said}")
    return Verdict("refused", f"{step.operation} gave {named}{said}")


def judge_shape(
    step: Step, answer: Row, outlines: Mapping[str, Outline], targets: Targets
) -> str | None:
    """What a 2XX answer lacks of its operation's outline, or None. A cut body is not judged."""
    outline = outlines.get(step.operation, ANY)
    if outline == ANY or step.expect != "2XX" or not 200 <= (answer.status or 0) <= 299:
        return None
    if len(answer.response_body or b"") < (answer.response_size or 0):
        return None
    body = parse_body(answer.response_headers, answer.response_body, False)
    operation = targets.operation(step.operation)
    if operation.rpc and not is_transcoded(answer.response_body):
        is_misfit = answer.outcome == "answered"
        return (
            f"the answer of {step.operation} does not fit the specification" if is_misfit else None
        )
    if operation.rpc and step.may_be_refused:
        return None  # a flag that the traffic never set may rightly leave parts out
    if not isinstance(body, dict | list):
        # A new request may rightly have nothing to say, as with 204.
        return None if step.may_be_refused else f"{step.operation} no longer answers with JSON"
    shape = Shape()
    shape.add(body)
    if operation.rpc and targets.messages:
        zero_of = partial(targets.messages.zero_in_answer, operation.path)
        outline = _without_zeros(outline, shape, zero_of)
    problems = in_short(shape.breaches(outline), 5)
    return f"in the answer of {step.operation}, {problems}" if problems else None


def _without_zeros(
    outline: Outline,
    shape: Shape,
    zero_of: Callable[[Sequence[str]], Any],
    keys: Sequence[str] = (),
    is_in_list: bool = False,
) -> Outline:
    """An outline less the fields that are absent only because protobuf leaves out a zero value.

    A list holds whatever the server has, so there an unset field passes, as a null does in REST.
    """
    if isinstance(outline, list):  # one without keys is a stream
        items = shape.items or Shape()
        return [_without_zeros(item, items, zero_of, keys, bool(keys)) for item in outline]
    if not isinstance(outline, dict):
        return outline
    kept = {}
    for name, inner in outline.items():
        with suppress(KeyError):  # the specification has lost the field
            if name not in shape.fields and (zero_of([*keys, name]) is not None or is_in_list):
                continue
        below = shape.fields.get(name, Shape())
        kept[name] = _without_zeros(inner, below, zero_of, [*keys, name], is_in_list)
    return kept
