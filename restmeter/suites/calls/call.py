"""A recorded request and its answer, as scenarios and suites are learned from them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from restmeter.proxy_addons.headers import cookies_set, header_values
from restmeter.suites.calls.answers import AnswerBody, AnswerParser
from restmeter.suites.calls.sent_requests import SentRequest
from restmeter.suites.model import Step

HEADERS, BODY, ANSWER = "headers", "body", "answer"


@dataclass(slots=True, eq=False)
class Call:
    """A recorded request, and what came back. Nothing may change it."""

    request: SentRequest
    status: int | None
    passed: bool  # it was answered with a status below 400
    run_id: int
    seq: int
    started_at: float | None
    client: str | None = field(repr=False)  # as a log without credentials has it
    test: str | None  # that sent it
    unlogged: frozenset[str]  # what the log lacks of it: HEADERS, BODY or ANSWER
    raw_headers: bytes | None = field(repr=False)  # all that were sent
    raw_answer_headers: bytes | None = field(repr=False)
    raw_answer: bytes | Callable[[], bytes] | None = field(repr=False)  # or what reads it
    parser: AnswerParser = field(repr=False)

    @property
    def step(self) -> Step:
        return self.request.step

    @property
    def operation(self) -> str:
        """That of its step, which need not be parsed for this."""
        return self.request.operation

    @property
    def credential(self) -> str | None:
        return self.request.credential

    @property
    def adds_several(self) -> bool:
        """Whether a list in its answer may hold new things. That of a POST's search does not."""
        is_batch = self.status == 201 or isinstance(self.step.body, list)
        return self.step.verb == "POST" and is_batch

    def with_step(self, step: Step) -> "Call":
        return replace(self, request=self.request.with_step(step))

    def answer_body(self) -> AnswerBody:
        body = self.raw_answer
        return self.parser.body(self.raw_answer_headers, body() if callable(body) else body)

    def answer_headers(self) -> dict[str, str]:
        return self.parser.headers(self.raw_answer_headers)

    def response(self) -> dict[str, Any]:
        """The answer as `header` and `body`, parsed only when asked for."""
        return {"header": self.answer_headers(), "body": self.answer_body().value}

    def cookies_set(self) -> dict[str, str]:
        """The cookies that the answer sets, by name."""
        return cookies_set(header_values(self.raw_answer_headers, "set-cookie"))
