"""Which test account plays which role, and what is known about each."""

import base64
import copy
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from restmeter.formats.messages import parse_body
from restmeter.openapi.credentials import basic_login, token_claims
from restmeter.proxy_addons.auth.accounts import Account
from restmeter.proxy_addons.auth.login import Login, LoginError, login_body
from restmeter.suites import logins
from restmeter.suites.fields import request_fields, with_values
from restmeter.suites.model import ADMIN, NEW, Role, Step
from restmeter.suites.replay.call_logins import login_for
from restmeter.suites.targets import Targets
from restmeter.suites.wire import Blocked


class Player:
    """An account during one replay or, if a test signed it up, during that test."""

    def __init__(self, login: Login, known: Mapping[str, Any] | None = None) -> None:
        self.login = login
        self._known = {**_login_and_password(login.account), **(known or {})}

    def logged_in(self) -> Login:
        """Its login, with fresh credentials if they are due. Raises Blocked."""
        try:
            self.login.refresh()
        except LoginError as error:
            raise Blocked(f"{self.login.account['name']} cannot log in: {error}") from None
        return self.login

    def fact(self, name: str) -> Any:
        """One of ACCOUNT_FACTS, from the auth file, the login's answer or the token. Else None."""
        if name in self._known:
            return self._known[name]
        used, documents = self.logged_in().credentials, []
        with suppress(ValueError, RecursionError):
            documents.append(json.loads(self.login.answer))
        sent = used.headers + used.cookies + used.query
        documents += [token_claims(value.decode("latin-1")) for _, value in sent]
        for wanted in ("username", "email") if name == "login" else (name,):
            for facts in map(logins.facts_in, documents):
                if wanted in facts:
                    return facts[wanted][1]
        login = str(self._known.get("login", self.login.account["name"]))
        is_fit = name in ("login", "username") or (name == "email" and "@" in login)
        return login if is_fit else None


class Cast:
    """The accounts of one replay, by their roles.

    If the tests have the role `admin`, an account that is named so plays it and takes no number.
    """

    def __init__(
        self,
        accounts: Sequence[Account],
        target: str,
        roles: Collection[Role],
        targets: Targets | None = None,
    ) -> None:
        targets = targets or Targets()
        self._target, self._targets, self._players = target, targets, dict[Role, Player]()
        for account in accounts:
            is_admin = ADMIN in roles and logins.is_admin_name(account["name"])
            role = ADMIN if is_admin else len(self._players.keys() - {ADMIN}) + 1
            self._players.setdefault(role, Player(login_for(account, target, targets)))

    def player(self, role: Role) -> Player | None:
        return self._players.get(role)

    def logins_of(self, roles: Collection[Role]) -> list[Login]:
        return [player.login for role, player in self._players.items() if role in roles]

    def lacks(self, roles: Iterable[Role]) -> str | None:
        """Why a test with these roles cannot be run. Without any account, it is tried anyway."""
        for role in sorted(roles, key=str) if self._players else ():
            if role == ADMIN and role not in self._players:
                return "it needs an administrator. Add an account named admin to the auth file"
            if role != NEW and role not in self._players:
                return f"it needs an ordinary account for role {role}. Add one to the auth file"
        return None

    def newcomer(self, sign_up: Mapping[str, Any], answer: Any) -> Player:
        """The account that a sign-up with these fields made. It logs in as the others do."""
        for model in (player.login.account for player in self._players.values()):
            if like := _login_and_password(model).get("login"):
                name, passwords = logins.login_field(sign_up, like), logins.password_fields(sign_up)
                if not name or not passwords:
                    raise Blocked("its sign-up has no login name, or no password")
                account = _with_other_login(model, sign_up[name], sign_up[passwords[0]])
                known = {fact: value for fact, (_, value) in logins.facts_in(answer).items()}
                known = logins.account_names(sign_up) | known | {"login": sign_up[name]}
                return Player(login_for(account, self._target, self._targets), known)
        raise Blocked("it signs up an account, but no account of --auth shows how to log in as it")


def _login_and_password(account: Account) -> dict[str, str]:
    """The name and the password that an account logs in with, if it has them."""
    login = account.get("loginEndpointAuth", {})
    if user := login.get("payloadUserPwd"):
        return {"login": user["username"], "password": user["password"]}
    sent = request_fields(_payload(login))
    if (name := logins.login_field(sent)) and (passwords := logins.password_fields(sent)):
        return {"login": sent[name], "password": sent[passwords[0]]}
    headers = [*account.get("fixedHeaders", []), *login.get("headers", [])]
    basic = next(filter(None, (basic_login(each["value"]) for each in headers)), ())
    return dict(zip(("login", "password"), basic, strict=False))


def _with_other_login(model: Account, name: str, password: str) -> Account:
    account: Account = copy.deepcopy(model) | {"name": "the account that the test signed up"}
    login, old = account.get("loginEndpointAuth", {}), _login_and_password(model)
    if user := login.get("payloadUserPwd"):
        user |= {"username": name, "password": password}
    elif isinstance((payload := _payload(login)).body, dict):
        sent = request_fields(payload)
        changes = dict.fromkeys(logins.password_fields(sent)[:1], password)
        changes |= {pointer: name for pointer in sent if sent[pointer] == old["login"]}
        body = with_values(payload, changes).body
        is_json = login["payloadRaw"].lstrip().startswith("{")
        login["payloadRaw"] = json.dumps(body) if is_json else urlencode(body, doseq=True)
    for header in [*account.get("fixedHeaders", []), *login.get("headers", [])]:
        if basic_login(header["value"]) == (old["login"], old["password"]):
            header["value"] = "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()
    return account


def _payload(login: Mapping[str, Any]) -> Step:
    """A login's body, as a step whose fields can be read and set."""
    kind = f"Content-Type: {login.get('contentType', '')}".encode()
    return Step("POST /", body=parse_body(kind, login_body(dict(login)), True))
