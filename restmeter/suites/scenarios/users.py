"""Tells whose each request is, and splits a user's requests where they fell idle."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from restmeter.errors import RestmeterError, warn
from restmeter.formats import messages
from restmeter.proxy_addons.redaction.secret_names import identifies_user, is_password
from restmeter.suites import fields
from restmeter.suites.calls import Call

_LOGIN = re.compile(r"/(?:(?:log|sign)[-_]?(?:in|out|on|off)|authenticate|oauth2?/token)/?$", re.I)
_SET_COOKIE = "/header/set-cookie"


@dataclass(eq=False)
class Visit:
    """One user's requests, up to an idle gap."""

    user: str | None
    last_at: float | None


def parse_identity(texts: Sequence[object], where: str) -> list[tuple[str, str]]:
    """Read rules such as `header:X-User` as (kind, name). `where` names them in a message."""
    rules = []
    for text in texts:
        kind, _, name = str(text).partition(":")
        if kind not in ("header", "cookie", "field") or not name.strip():
            raise RestmeterError(
                f"{where} is {text!r}, but must be header:NAME, cookie:NAME or field:NAME. "
                "Try: header:X-User"
            )
        rules.append((kind, name.strip()))
    return rules


def is_starred(text: str) -> bool:
    """Whether a text is masked with stars.

    Unlike a pseudonym, a mask is the same for every user.
    """
    return text.endswith("***") or text == "*" * len(text)


def split_visits(
    calls: Sequence[Call], identity: Sequence[tuple[str, str]], gap_s: float
) -> list[tuple[Call, Visit]]:
    """Pair each of a run's passing calls with its visit.

    Logins and logouts are left out: those are the auth file's job.
    """
    accounts: dict[str, str] = {}  # by token, so that a user who logs in again stays one user
    current: dict[str | None, Visit] = {}
    found = []
    for call in calls:
        if _note_login(call, accounts):
            continue
        user = _user_by_rules(call, identity) if identity else _user_by_credential(call, accounts)
        visit, now = current.get(user), call.started_at
        if visit is None or is_idle(visit.last_at, now, gap_s):
            visit = current[user] = Visit(user, now)
        visit.last_at = now
        if call.passed:
            found.append((call, visit))
    if identity and found and set(current) == {None}:
        warn("No request of a run has the identity asked for, so all count as one user's.")
    if any(user and is_starred(user) for user in current):
        warn(
            "Masked identities cannot be told apart. That is fine for the one account of "
            "`record --auth`. For several users, anonymise without --mask."
        )
    return found


def is_idle(since: float | None, now: float | None, gap_s: float) -> bool:
    """Whether more than the gap lies between two times. False if either is unknown."""
    return since is not None and now is not None and now - since > gap_s


def _note_login(call: Call, accounts: dict[str, str]) -> bool:
    """Whether a call logs in or out. The tokens that a login gave are added to `accounts`."""
    sent = fields.request_fields(call.step)
    tokens: list[str] = []
    if call.passed and any(map(_holds_password, sent)):
        for pointer, value in fields.walk(call.response()):
            if isinstance(value, str) and identifies_user(
                fields.split_pointer(pointer)[-1], "response"
            ):
                tokens += call.cookies_set().values() if pointer == _SET_COOKIE else [value]
        names = [
            str(v) for p, v in sent.items() if p.startswith("/body") and not _holds_password(p)
        ]
        if names and not any(map(is_starred, names)):
            accounts.update({token.rpartition(" ")[2]: f"account {names}" for token in tokens})
    return bool(tokens or _LOGIN.search(call.step.operation))


def _holds_password(pointer: str) -> bool:
    return any(map(is_password, fields.split_pointer(pointer)))


def _user_by_credential(call: Call, accounts: dict[str, str]) -> str | None:
    words = (call.credential or "").split()
    return next((accounts[word] for word in words if word in accounts), call.credential)


def _user_by_rules(call: Call, identity: Sequence[tuple[str, str]]) -> str | None:
    for kind, name in identity:
        if kind == "header":
            value = call.headers.get(name.lower())
        elif kind == "cookie":
            value = messages.cookies(call.headers).get(name)
        else:
            sent = fields.request_fields(call.step).items()
            value = next((v for p, v in sent if name in (p, fields.split_pointer(p)[-1])), None)
        if value not in (None, ""):
            return str(value)
    return None
