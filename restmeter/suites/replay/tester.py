"""Runs one test, and says how it went."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from restmeter.faults.reproducers import curl_line
from restmeter.faults.request_secrets import RequestSecrets
from restmeter.faults.traces import trace_in_body
from restmeter.formats.bodies import decode_body
from restmeter.openapi.security import declared_secrets
from restmeter.proxy_addons.auth.login import Login
from restmeter.proxy_addons.grpc_calls import grpc_status, is_grpc_request
from restmeter.proxy_addons.headers import header, header_fields, header_lines
from restmeter.proxy_addons.http2_client import LEFT_OPEN
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.log import Log
from restmeter.suites.model import PASSING, Binding, Step
from restmeter.suites.replay import expectations
from restmeter.suites.replay.cast import Cast
from restmeter.suites.replay.plans import Plan, Test, TestOutcome
from restmeter.suites.replay.running_test import RunningTest
from restmeter.suites.replay.sending import Sender
from restmeter.suites.replay.server_log import Finding, ServerLog, find_error, finding_of
from restmeter.suites.wire import LABEL_NAME, Blocked, Request

_PATIENCE_S = 1.0  # for the stack of a request that has already failed
_ERROR_CHARS = 500


class _Sent(NamedTuple):
    """One step of a test, the account that sent it, and its exchange as it was logged."""

    step: Step | Request
    login: Login | None
    row: Row


class Tester:
    """Runs and judges the tests of one replay.

    With a server log, only one thread may use it: new lines belong to the latest request.
    """

    def __init__(
        self,
        plan: Plan,
        sender: Sender,
        cast: Cast,
        log: Log,
        server: ServerLog | None,
        quiet_s: float,
    ) -> None:
        self._declared = set(declared_secrets(json.loads(plan.specification or "{}")))
        self._targets = sender.targets
        self._outlines = plan.suite.answers if plan.suite else {}
        self._sender, self._cast, self._log = sender, cast, log
        self._server, self._quiet_s = server, quiet_s
        self._latest: tuple[TestOutcome, list[_Sent]] | None = None
        self._unexplained = 0  # failures in a row for which the log had no stack

    def run(self, test: Test) -> TestOutcome:
        """Send a test's steps in order, until one fails, is refused or is blocked.

        A success of the wrong shape, or for the wrong account, fails the test too, but the later
        steps are still sent. So the gate sees what they do, and as many requests as before.
        """
        outcome, sent = TestOutcome(test.name, "passed"), list[_Sent]()
        wrong: list[tuple[int, str]] = []
        try:
            if obstacle := test.obstacle or self._cast.lacks(test.roles()):
                raise Blocked(obstacle)
            self._send_steps(test, outcome, sent, wrong)
        except Blocked as reason:
            outcome.result, outcome.error = "blocked", self._sender.masked(str(reason))
        if wrong and outcome.result != "failed":
            number, problem = wrong[0]
            self._fail(outcome, sent[:number], Finding(problem))
        return outcome

    def finish(self) -> None:
        """Give the last test what the server logs late."""
        if self._server and self._latest and self._latest[0].result != "failed":
            finding = find_error(self._server.read(self._quiet_s, _PATIENCE_S))
            if finding:
                self._fail(*self._latest, finding)

    def _send_steps(
        self, test: Test, outcome: TestOutcome, sent: list[_Sent], wrong: list[tuple[int, str]]
    ) -> None:
        running, subject = RunningTest(self._cast, self._targets), _last_steps(test.steps)
        for number, step in enumerate(test.steps, 1):
            outcome.step, outcome.request, outcome.status = number, None, None
            request = step if isinstance(step, Request) else running.request_for(step)
            request = request._replace(test=test.name if isinstance(step, Step) else None)
            login = running.login_of(request.role)
            answer, row = self._sender.send(request, login, self._log, test.name, test.digest)
            running.answers.append(answer)
            sent.append(_Sent(step, login, row))
            self._latest = outcome, sent
            outcome.request, outcome.status = self._request_line(row), row.status
            had_reached = outcome.reached
            outcome.reached |= number in subject and 200 <= (row.status or 0) <= 299
            if finding := self._judge(row):
                return self._fail(outcome, sent, _with_code(finding, row))
            turned_away = (401, 403) if isinstance(step, Step) and step.expect else (401,)
            if row.status in turned_away and request.role and not login:
                named = expectations.status_in_words(row)
                reason = f"it got {named} and needs an account. Add --auth FILE"
                if isinstance(step, Step) and step.expect in PASSING and not step.may_be_refused:
                    return self._fail(outcome, sent, Finding(reason))
                raise Blocked(reason)
            if isinstance(step, Request) or (had_reached and (step.may_be_refused or wrong)):
                continue  # an account before this one got through, and may have used the thing up
            if row.error == LEFT_OPEN and row.status is None:
                continue  # a watch that had nothing to tell
            verdict = expectations.judge_status(step, row)
            if verdict and verdict.result == "failed" and step.expect not in PASSING:
                wrong.append((number, verdict.reason))
            elif verdict:
                if verdict.result == "failed":
                    return self._fail(outcome, sent, Finding(verdict.reason))
                outcome.result, outcome.error = verdict.result, self._shown(verdict.reason, sent)
                return None
            if problem := expectations.judge_shape(step, answer, self._outlines, self._targets):
                wrong.append((number, problem))
        return None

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

    def _fail(self, outcome: TestOutcome, sent: Sequence[_Sent], finding: Finding) -> None:
        masked, last = self._sender.masked, sent[-1].row
        outcome.result, outcome.step, outcome.status = "failed", len(sent), last.status
        outcome.request, outcome.error = self._request_line(last), self._shown(finding.error, sent)
        outcome.stack = finding.stack and masked(finding.stack)
        if frame := finding.frame:
            outcome.function, outcome.file = masked(frame.function), masked(frame.file)
            outcome.line = frame.line
        outcome.curl = "\n".join(map(self._curl, sent))

    def _shown(self, error: str, sent: Sequence[_Sent]) -> str:
        """An error without secrets. A step may fail on what an earlier one sent."""
        error = self._sender.masked(error)
        for _, _, row in sent:
            request = row.path, row.request_headers, row.request_body
            error = RequestSecrets(*request, declared=self._declared).masked(error)
        return error[:_ERROR_CHARS]

    def _request_line(self, row: Row) -> str:
        line = b" ".join([row.method or b"", row.path or b""]).decode()
        return RequestSecrets(row.path, None, None, declared=self._declared).masked(line)

    def _curl(self, sent: _Sent) -> str:
        step, login, row = sent
        names = []
        if login:
            used = login.credentials
            names = [name.decode() for name, _ in used.headers + used.query] + ["cookie"]
            names = [name for name in names if "*" in (header(row.request_headers, name) or "*")]
        line = curl_line(
            row.method or b"",
            row.path or b"",
            header_lines(f for f in header_fields(row.request_headers) if f[0] != LABEL_NAME),
            row.request_body,
            credentials=[*names, *self._declared],
            own_variables="" if step.role in (None, 1) else f"_ROLE_{step.role}".upper(),
        )
        notes = [
            f"{name!a} is {taken.source!a} of step {taken.step}"
            for name, taken in (step.references() if isinstance(step, Step) else ())
            if isinstance(taken, Binding)
        ]
        return f"{line} # {'; '.join(notes)}" if notes else line


def _last_steps(steps: Sequence[Step | Request]) -> range:
    """The numbers of the steps at a test's end that try one request as several accounts."""
    first = len(steps)
    while first > 1 and isinstance(probe := steps[first - 2], Step) and probe.expect not in PASSING:
        if probe.operation != getattr(steps[-1], "operation", None):
            break
        first -= 1
    return range(first, len(steps) + 1)


def _with_code(finding: Finding, row: Row) -> Finding:
    """An exception says nothing of the code that a gRPC call then ended with."""
    named = expectations.status_in_words(row)
    if (
        not is_grpc_request(row.request_headers)
        or not grpc_status(row.response_headers)
        or named in finding.error
    ):
        return finding
    return finding._replace(error=f"status {named}: {finding.error}")


def _error_in_answer(row: Row) -> Finding | None:
    if row.error and row.error != LEFT_OPEN:
        return Finding(row.error if row.status else f"no answer: {row.error}")
    if not 500 <= (row.status or 0) <= 599:
        return None
    text = decode_body(row.response_headers, row.response_body).text
    brief = f"status {expectations.status_in_words(row)}: {expectations.failure_text(row)}"
    brief = brief.removesuffix(": ")
    return finding_of(trace) if (trace := trace_in_body(text)) else Finding(brief)
