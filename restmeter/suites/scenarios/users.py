"""Tells whose each request is, and splits a user's requests where they fell idle."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from restmeter.errors import RestmeterError, warn
from restmeter.formats import messages
from restmeter.openapi.credentials import basic_login
from restmeter.output.progress import track
from restmeter.protos.method_names import MethodName, verb_of
from restmeter.proxy_addons.redaction.replacements import FOREIGN_MASK
from restmeter.suites import fields, logins
from restmeter.suites.calls import Call
from restmeter.suites.scenarios.naming import ACCOUNT_WORDS, collection_of, is_adding, stems

_SIGN_UP = re.compile(r"sign[-_]?up|regist(?:er|ration)", re.IGNORECASE)
_KEY_COLLECTIONS = stems("token key apikey")
_SET_COOKIE = "/header/set-cookie"


@dataclass(eq=False)
class Visit:
    """One user's requests, up to an idle gap or the end of their test."""

    user: str | None
    last_at: float | None


class Visits(NamedTuple):
    """One run's calls, sorted by what they mean for its users."""

    calls: list[tuple[Call, Visit]]  # those that passed, or got 401 or 403; no logins
    logins: list[tuple[Call, str | None]]  # those that passed, each with its user
    sign_ups: dict[int, str | None]  # the user that each made, by its position in `calls`
    rejected: list[Call]  # for what they sent: with 400, 409 or 422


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
) -> Visits:
    """Pair a run's calls with their visits. Those that failed for another reason are left out."""
    accounts: dict[str, str] = {}  # by token and by name, so that each account is one user
    current: dict[tuple[str | None, str | None], Visit] = {}  # by user and test
    found, issuers = Visits([], [], {}, []), _issuers_of_keys(calls)
    for call in track(calls, "Telling users apart"):
        sent = fields.request_fields(call.step) if call.passed else {}
        if _is_sign_up(call, sent):
            found.sign_ups[len(found.calls)] = _note_account(call, sent, accounts)
        elif _is_login(call, sent):
            if call.passed:
                found.logins.append((call, _note_account(call, sent, accounts)))
            continue
        user = _user_by_rules(call, identity) if identity else _user_by_credential(call, accounts)
        if user and _makes_key(call):
            named = _account_in_path(call)
            holder = accounts.get(named, named if named and call.credential in issuers else user)
            accounts.update(dict.fromkeys(_keys_handed_out(call) - accounts.keys(), holder))
        visit, now = current.get((user, call.test)), call.started_at
        if visit is None or is_idle(visit.last_at, now, gap_s):
            visit = current[user, call.test] = Visit(user, now)
        visit.last_at = now
        if call.passed or call.status in (401, 403):
            found.calls.append((call, visit))
        elif call.status in (400, 409, 422):
            found.rejected.append(call)
    users = {user for user, _ in current}
    if identity and found.calls and users == {None}:
        warn("No request of a run has the identity asked for, so all count as one user's.")
    if any(user and is_starred(user) for user in users):
        warn(
            "Masked identities cannot be told apart. That is fine for the one account of "
            "`record --auth`. For several users, anonymise without --mask."
        )
    return found


def is_idle(since: float | None, now: float | None, gap_s: float) -> bool:
    """Whether more than the gap lies between two times. False if either is unknown."""
    return since is not None and now is not None and now - since > gap_s


def _is_sign_up(call: Call, sent: Mapping[str, Any]) -> bool:
    """Whether a call made an account that can log in. `sent` has its fields."""
    operation = call.operation
    if not call.passed or call.step.verb not in ("POST", "PUT") or logins.is_login(operation):
        return False
    if not logins.password_fields(sent) or not logins.login_field(sent):
        return False
    collection = collection_of(operation)
    if isinstance(operation, MethodName):
        is_account = operation.creates and collection.things & ACCOUNT_WORDS
        return bool(is_account or _SIGN_UP.search("".join(operation.words)))
    if _SIGN_UP.search("".join(collection.segments[-1:])):
        return True
    is_plural = "".join(collection.segments[-1:]).lower().endswith(("s", "people"))
    is_new = call.status == 201 or is_plural or not call.credential
    return is_adding(operation, call.status) and is_new and bool(collection.things & ACCOUNT_WORDS)


def _is_login(call: Call, sent: Mapping[str, Any]) -> bool:
    if logins.is_login(call.operation):
        return True
    has_both = call.passed and logins.password_fields(sent) and logins.login_field(sent)
    return bool(has_both and logins.tokens_in(call.response()))


def _note_account(call: Call, sent: Mapping[str, Any], accounts: dict[str, str]) -> str | None:
    """The user that a login or a sign-up is about. Its names and tokens go into `accounts`."""
    names = [f"account {name}" for name in logins.account_names(sent).values()]
    if not names or any(map(is_starred, names)):
        return None
    user = next((accounts[name] for name in names if name in accounts), names[0])
    accounts.update(dict.fromkeys(names, user))
    for pointer, value in logins.tokens_in(call.response()).items():
        for token in call.cookies_set().values() if pointer == _SET_COOKIE else [value]:
            accounts[token.rpartition(" ")[2]] = user
    return user


def _makes_key(call: Call) -> bool:
    """Whether a call made a further credential, as `POST /tokens` does."""
    is_post = call.passed and verb_of(call.operation) == "POST"
    return is_post and bool(collection_of(call.operation).things & _KEY_COLLECTIONS)


def _account_in_path(call: Call) -> str:
    """The user that a path such as `/users/ann/tokens` names, or an empty text."""
    for name, value in call.step.path.items():
        if collection_of(call.step.operation, name).things & ACCOUNT_WORDS:
            return f"account {value}"
    return ""


def _issuers_of_keys(calls: Sequence[Call]) -> set[str | None]:
    """The credentials that made keys for several accounts, and so not for their own user."""
    served = defaultdict[str | None, set[str]](set)
    for call in filter(_makes_key, calls):
        served[call.credential].add(_account_in_path(call))
    return {credential for credential, accounts in served.items() if len(accounts - {""}) > 1}


def _keys_handed_out(call: Call) -> set[str]:
    """The texts in the answer of a call that `_makes_key`, any of which may be that key."""
    values = (value for _, value in fields.walk(call.answer_body().value))
    return {v for v in values if isinstance(v, str) and len(v) >= 16 and not is_starred(v)}


def _user_by_credential(call: Call, accounts: dict[str, str]) -> str | None:
    if not call.credential or (call.client and re.search(FOREIGN_MASK, call.credential)):
        return call.client and f"client {call.client}"
    if basic := basic_login(call.credential):
        return accounts.get(f"account {basic[0]}", f"account {basic[0]}")
    words = call.credential.split()
    return next((accounts[word] for word in words if word in accounts), call.credential)


def _user_by_rules(call: Call, identity: Sequence[tuple[str, str]]) -> str | None:
    for kind, name in identity:
        if kind == "header":
            value = messages.headers_by_name(call.raw_headers).get(name.lower())
        elif kind == "cookie":
            value = messages.cookies(call.request.headers).get(name)
        else:
            sent = fields.request_fields(call.step).items()
            value = next((v for p, v in sent if name in (p, fields.split_pointer(p)[-1])), None)
        if value not in (None, ""):
            return str(value)
    return None
