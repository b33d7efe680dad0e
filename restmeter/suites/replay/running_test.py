"""What one test has sent and received so far, from which its next step is filled in."""

import json
import secrets
import uuid
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from restmeter.formats.bodies import decode_body
from restmeter.formats.messages import location_id
from restmeter.proxy_addons.auth.login import Login
from restmeter.proxy_addons.headers import header
from restmeter.proxy_addons.journal import Row
from restmeter.suites import fields
from restmeter.suites.logins import password_fields
from restmeter.suites.model import (
    LOCATION_ID,
    NEW,
    SENT,
    UNIQUE_ALPHABETS,
    UNIQUE_SAMPLE,
    AccountFact,
    Binding,
    Reference,
    Role,
    Step,
    Text,
    Unique,
)
from restmeter.suites.replay.cast import Cast, Player
from restmeter.suites.replay.expectations import status_in_words
from restmeter.suites.targets import Targets
from restmeter.suites.wire import Blocked, Request, as_text, from_step


class RunningTest:
    """One run of one test. Whoever sends a request appends its answer to `answers`."""

    def __init__(self, cast: Cast, targets: Targets) -> None:
        self.answers: list[Row] = []
        self._cast, self._targets = cast, targets
        self._steps: list[Step] = []  # as they were sent
        self._newcomer: Player | None = None

    def request_for(self, step: Step) -> Request:
        """The next step with all its values. Raises Blocked if one cannot be had."""
        unique = cache(_make_unique)  # a step may need the same one twice, as to confirm it
        passwords = []

        def value_of(name: str, taken: Reference) -> Any:
            if isinstance(taken, Binding):
                return self._earlier_value(name, taken)
            if isinstance(taken, Unique):
                return unique(taken.form)
            value = self._fact(name, taken)
            passwords.extend([value] * (taken.name == "password"))
            return value

        values = {
            name: "".join(p if isinstance(p, str) else as_text(value_of(name, p)) for p in to.parts)
            if isinstance(to, Text)
            else value_of(name, to)
            for name, to in step.bind.items()
        }
        filled = fields.with_values(replace(step, bind={}), values) if values else step
        self._steps.append(filled)
        made_up = {name: value for name, value in values.items() if value}
        passwords += [made_up[name] for name in password_fields(made_up)]
        return from_step(filled, self._targets)._replace(passwords=tuple(passwords))

    def login_of(self, role: Role | None) -> Login | None:
        """The login that a role sends with, or None if it has no account."""
        player = self._player(role) if role else None
        return player.logged_in() if player else None

    def _player(self, role: Role) -> Player | None:
        if role == NEW and not self._newcomer:
            step, answer = next(
                pair for pair in zip(self._steps, self.answers, strict=False) if pair[0].signs_up
            )
            self._newcomer = self._cast.newcomer(fields.request_fields(step), _body(answer))
        return self._newcomer if role == NEW else self._cast.player(role)

    def _fact(self, name: str, fact: AccountFact) -> Any:
        if not (player := self._player(fact.role)):
            raise Blocked(f"{name} needs an account's {fact.name}. Add --auth FILE")
        if (value := player.fact(fact.name)) is None:
            raise Blocked(
                f"{name} needs the {fact.name} of {player.login.account['name']}, which neither "
                "the auth file, the login's answer nor its token gives"
            )
        return value

    def _earlier_value(self, name: str, binding: Binding) -> Any:
        at, source = binding.step - 1, binding.source
        answer = self.answers[at] if 0 <= at < len(self.answers) else None
        value = None
        # A refusal may have a field of the same name, such as an id of its own.
        if answer and (answer.status or 0) < 400:
            if source.startswith(f"{SENT}/"):
                value = fields.value_at(vars(self._steps[at]), source.removeprefix(SENT))
            else:
                value = _value_in_answer(answer, source)
                value = self._zero_id(self._steps[at], answer, source) if value is None else value
        if value is None:
            raise Blocked(
                f"{name} needs {source} of step {binding.step}, whose answer "
                f"({status_in_words(answer) if answer else 'none'}) did not give it"
            )
        return value

    def _zero_id(self, step: Step, answer: Row, source: str) -> Any:
        """The 0 that a gRPC call's answer leaves out, if the field is a number. Else None."""
        operation, messages = self._targets.operation(step.operation), self._targets.messages
        holder = _value_in_answer(answer, source.rpartition("/")[0])
        if operation.rpc and messages and source.startswith("/body/") and isinstance(holder, dict):
            keys = [key for key in fields.split_pointer(source)[1:] if not key.isdigit()]
            with suppress(KeyError, IndexError):
                zero = messages.zero_in_answer(operation.path, keys)
                return zero if zero in (0, "0") else None
        return None


def _value_in_answer(answer: Row, source: str) -> Any:
    if source == LOCATION_ID:
        text = location_id(header(answer.response_headers, "location") or "")
        return int(text) if text.isdecimal() and text == str(int(text[:18])) else text or None
    if source.startswith("/header/"):
        return header(answer.response_headers, source.removeprefix("/header/"))
    return fields.value_at({"body": _body(answer)}, source)


def _body(answer: Row) -> Any:
    """An answer's JSON, whatever type it declares, or else its text."""
    body: Any = decode_body(answer.response_headers, answer.response_body).text
    with suppress(ValueError, RecursionError):
        body = json.loads(body)
    return body


def _make_unique(form: str) -> Any:
    if form == "uuid":
        return str(uuid.uuid4())
    if form == "number":  # it fits a signed 32-bit column
        return 10**8 + secrets.randbelow(9 * 10**8)
    kinds = form or "a" * len(UNIQUE_SAMPLE)
    return "".join(secrets.choice(UNIQUE_ALPHABETS[kind]) for kind in kinds)
