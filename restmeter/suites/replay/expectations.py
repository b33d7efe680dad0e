"""Holds an answer to what its step expects: a status class, and the shape that its traffic had."""

from collections.abc import Mapping
from typing import NamedTuple

from restmeter.formats.bodies import decode_body
from restmeter.formats.messages import parse_body
from restmeter.formats.shapes import ANY, Outline, Shape
from restmeter.output.text import in_short
from restmeter.proxy_addons.journal import Row
from restmeter.suites.model import Step

TURNED_AWAY = (401, 403, 404)  # before the operation's own code had a say
_SAID_CHARS = 200


class Verdict(NamedTuple):
    """Why a test ends at a step, and with which result."""

    result: str
    reason: str


def judge_status(step: Step, answer: Row) -> Verdict | None:
    """None if the status is as expected. The answer is whole, and no 5XX."""
    status = answer.status or 0
    if step.expect and status == 429:
        return Verdict("blocked", "it got 429, too many requests. Slow down with --rate")
    if step.expect in (None, f"{status // 100}XX") or (step.may_be_refused and status < 400):
        return None
    if step.expect == "4XX":
        who = f"role {step.role}" if step.role else "a request without credentials"
        return Verdict("failed", f"{step.operation} should refuse {who}, but gave {status}")
    text = decode_body(answer.response_headers, answer.response_body).text
    said = f": {' '.join(text.split())[:_SAID_CHARS]}" if text.strip() and status >= 400 else ""
    if not step.may_be_refused:
        said += " (if a value is taken, put ${unique} in it)" * (status == 409)
        return Verdict("failed", f"{step.operation} should give {step.expect}, not {status}{said}")
    if status in TURNED_AWAY:
        return Verdict("blocked", f"{step.operation} never got past {status}{said}")
    return Verdict("refused", f"{step.operation} gave {status}{said}")


def judge_shape(step: Step, answer: Row, outlines: Mapping[str, Outline]) -> str | None:
    """What a 2XX answer lacks of its operation's outline, or None. A cut body is not judged."""
    outline = outlines.get(step.operation, ANY)
    if outline == ANY or step.expect != "2XX" or not 200 <= (answer.status or 0) <= 299:
        return None
    if len(answer.response_body or b"") < (answer.response_size or 0):
        return None
    body = parse_body(answer.response_headers, answer.response_body, False)
    if not isinstance(body, dict | list):
        # A new request may rightly have nothing to say, as with 204.
        return None if step.may_be_refused else f"{step.operation} no longer answers with JSON"
    shape = Shape()
    shape.add(body)
    problems = in_short(shape.breaches(outline), 5)
    return f"in the answer of {step.operation}, {problems}" if problems else None
