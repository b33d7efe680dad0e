"""Runs one test, and says how it went."""

import hashlib
import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from restmeter.config.settings import Options, PathLike
from restmeter.faults.reproducers import curl_line
from restmeter.faults.request_secrets import RequestSecrets
from restmeter.faults.traces import trace_in_body
from restmeter.formats.bodies import decode_body
from restmeter.metrics.session import Session
from restmeter.proxy_addons.headers import header
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.log import Log
from restmeter.suites import fields
from restmeter.suites.model import Step, Suite
from restmeter.suites.replay.sending import Sender
from restmeter.suites.replay.server_log import Finding, ServerLog, find_error, finding_of
from restmeter.suites.replay.wire import Blocked, Request, from_step
from restmeter.suites.targets import Targets

_PATIENCE_S = 1.0  # for the stack of a request that has already failed
_ERROR_CHARS = 500


class Test(NamedTuple):
    """A case of a suite, or one logged request, to be sent."""

    name: str
    steps: Sequence[Step | Request]
    obstacle: str | None = None  # why it cannot be sent

    @property
    def digest(self) -> str:
        """Changes when the steps do."""
        return hashlib.sha256(ascii(tuple(self.steps)).encode()).hexdigest()[:8]


class Plan(NamedTuple):
    """The tests of one replay, and what is needed to measure its run afterwards."""

    api: str
    specification: str | None
    base_paths: tuple[str, ...]
    tests: list[Test]
    ignore_case: bool = False
    suite: Suite | None = None  # unless the tests are logged requests

    def session_of(self, source: PathLike) -> Session:
        """A session over a replay of these tests, in which its requests match their operations."""
        options = Options(base_path=self.base_paths, ignore_case=self.ignore_case or None)
        return Session.for_sources([source], options)


@dataclass
class TestOutcome:
    """How one test went. This is one row of what `replay` returns."""

    test: str
    result: str
    step: int | None = None
    request: str | None = None
    status: int | None = None
    error: str | None = None
    function: str | None = None
    file: str | None = None
    line: int | None = None
    stack: str | None = None
    curl: str | None = None


class Tester:
    """Runs and judges the tests of one replay.

    With a server log, only one thread may use it: new lines belong to the latest request.
    """

    def __init__(
        self,
        sender: Sender,
        log: Log,
        server: ServerLog | None,
        quiet_s: float,
        declared: Collection[str],
        targets: Targets,
    ) -> None:
        """`declared` has the names that the specification declares secret."""
        self._declared, self._targets = declared, targets
        self._sender, self._log, self._server, self._quiet_s = sender, log, server, quiet_s
        self._latest: tuple[TestOutcome, Test, list[Row]] | None = None
        self._unexplained = 0  # failures in a row for which the log had no stack

    def run(self, test: Test) -> TestOutcome:
        """Send a test's steps in order, until one fails or is blocked."""
        outcome = TestOutcome(test.name, "passed")
        answers: list[Row] = []
        logged: list[Row] = []
        try:
            if test.obstacle:
                raise Blocked(test.obstacle)
            for number, step in enumerate(test.steps, 1):
                outcome.step, outcome.request, outcome.status = number, None, None
                request = (
                    step
                    if isinstance(step, Request)
                    else from_step(_with_bound_values(step, answers), self._targets)
                )
                answer, row = self._sender.send(request, self._log, test.name, test.digest)
                answers.append(answer)
                logged.append(row)
                self._latest = outcome, test, logged
                outcome.status = row.status
                line = b" ".join([request.method, row.path or b""]).decode()
                in_target = RequestSecrets(row.path, None, None, declared=self._declared)
                outcome.request = in_target.masked(line)
                if finding := self._judge(row):
                    self._fail(outcome, test, logged, finding)
                    break
                if row.status == 401 and request.role and not self._sender.logins:
                    raise Blocked("it got 401 and needs an account. Add --auth FILE")
        except Blocked as reason:
            outcome.result, outcome.error = "blocked", self._sender.masked(str(reason))
        return outcome

    def finish(self) -> None:
        """Give the last test what the server logs late."""
        if self._server and self._latest and self._latest[0].result != "failed":
            finding = find_error(self._server.read(self._quiet_s, _PATIENCE_S))
            if finding:
                self._fail(*self._latest, finding)

    def _judge(self, row: Row) -> Finding | None:
        """The error of the latest request, from its answer and the server's log, or None."""
        seen = _error_in_answer(row)
        if not self._server:
            return seen
        is_worth_waiting = seen and self._unexplained < 3
        text = self._server.read(self._quiet_s, _PATIENCE_S if is_worth_waiting else 0)
        logged = find_error(text)
        if logged and logged.stack:
            self._unexplained = 0
        elif seen:
            self._unexplained += 1
        if seen and logged and not logged.stack:
            return seen._replace(error=f"{seen.error}; logged: {logged.error}")
        return logged or seen

    def _fail(self, outcome: TestOutcome, test: Test, rows: list[Row], finding: Finding) -> None:
        masked = self._sender.masked
        outcome.result, outcome.step, outcome.status = "failed", len(rows), rows[-1].status
        error = masked(finding.error)
        for row in rows:  # a step may fail on what an earlier one sent
            sent = row.path, row.request_headers, row.request_body
            error = RequestSecrets(*sent, declared=self._declared).masked(error)
        outcome.error, outcome.stack = error[:_ERROR_CHARS], finding.stack and masked(finding.stack)
        if frame := finding.frame:
            outcome.function, outcome.file = masked(frame.function), masked(frame.file)
            outcome.line = frame.line
        outcome.curl = "\n".join(map(self._curl, test.steps, rows))

    def _curl(self, step: Step | Request, row: Row) -> str:
        names = []
        if step.role and self._sender.logins:
            used = self._sender.logins[step.role - 1].credentials
            names = [name.decode() for name, _ in used.headers + used.query] + ["cookie"]
            names = [name for name in names if "*" in (header(row.request_headers, name) or "*")]
        line = curl_line(
            row.method or b"",
            row.path or b"",
            row.request_headers,
            row.request_body,
            credentials=[*names, *self._declared],
            own_variables=f"_ROLE_{step.role}" if step.role and step.role > 1 else "",
        )
        bindings = step.bind.items() if isinstance(step, Step) else ()
        notes = [f"{name!a} is {to.source!a} of step {to.step}" for name, to in bindings]
        return f"{line} # {'; '.join(notes)}" if notes else line


def _error_in_answer(row: Row) -> Finding | None:
    if row.error:
        return Finding(row.error if row.status else f"no answer: {row.error}")
    if not 500 <= (row.status or 0) <= 599:
        return None
    text = decode_body(row.response_headers, row.response_body).text
    brief = f"status {row.status}: {' '.join(text.split())}".removesuffix(": ")
    return finding_of(trace) if (trace := trace_in_body(text)) else Finding(brief)


def _with_bound_values(step: Step, answers: list[Row]) -> Step:
    values = {}
    for name, binding in step.bind.items():
        answer = answers[binding.step - 1] if 0 < binding.step <= len(answers) else None
        # A refusal may have a field of the same name, such as an id of its own.
        value = (
            _value_in_answer(answer, binding.source)
            if answer and (answer.status or 0) < 400
            else None
        )
        if value is None:
            raise Blocked(
                f"{name} needs {binding.source} of step {binding.step}, whose answer "
                f"({answer.status if answer else 'none'}) did not give it"
            )
        values[name] = value
    return fields.with_values(replace(step, bind={}), values) if values else step


def _value_in_answer(answer: Row, source: str) -> Any:
    if source.startswith("/header/"):
        return header(answer.response_headers, source.removeprefix("/header/"))
    body: Any = decode_body(answer.response_headers, answer.response_body).text
    with suppress(ValueError, RecursionError):
        body = json.loads(body)
    return fields.value_at({"body": body}, source)
