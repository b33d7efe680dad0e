"""Recognises logins and sign-ups, and reads what they say about an account.

The traffic's users and a replay's test accounts are read by the same rules, so that what was one
user's id in the traffic becomes an account's id at replay.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

from restmeter.protos.method_names import MethodName
from restmeter.proxy_addons.redaction.names import words_of
from restmeter.proxy_addons.redaction.secret_names import identifies_user, is_password
from restmeter.suites.fields import split_pointer, walk

_LOGIN = re.compile(
    r"/(?:(?:log|sign)[-_]?(?:in|on)(?:/(?:access[-_]?)?token)?|authenticate|oauth2?/token)/?$",
    re.I,
)
_LOGOUT = re.compile(r"/(?:log|sign)[-_]?(?:out|off)(?:[-_/]?all)?/?$", re.I)
_ADMIN_NAME = re.compile(r"(?<!non)(?<!non[-_ ])admin(?!t)|super[-_ ]?user|^root$", re.I)
# What people log in with, the likeliest first.
_LOGIN_NAMES = (
    *("username", "login", "user", "email", "emailaddress", "mail", "identifier", "identity"),
    *("account", "accountname", "userid", "handle", "phone", "mobile", "name", "id"),
)
_FACT_NAMES = {
    "id": ("userid", "accountid", "id", "uid", "uuid", "pk", "sub"),
    "username": ("username", "login", "handle", "preferredusername"),
    "email": ("email", "emailaddress", "mail"),
}
_HOLDERS = {"user", "account", "me", "member", "profile", "data", "record", "result", "attributes"}
_MOST_FIELDS = 500


@lru_cache(maxsize=4096, typed=True)
def is_login(operation: str) -> bool:
    """Whether an operation's name says that it logs in."""
    if isinstance(operation, MethodName):
        return not operation.deed and bool(
            {"login", "signin", "logon", "authenticate"} & {*operation.words}
        )
    return bool(_LOGIN.search(operation))


@lru_cache(maxsize=4096, typed=True)
def is_logout(operation: str) -> bool:
    if isinstance(operation, MethodName):
        return bool({"logout", "signout", "logoff"} & {*operation.words})
    return bool(_LOGOUT.search(operation))


def password_fields(sent: Mapping[str, Any]) -> list[str]:
    """The fields of a query or a body that hold a password. A client's secret comes last."""
    found = [p for p in filter(_is_password_field, sent) if isinstance(sent[p], str)]
    return sorted(found, key=lambda pointer: "secret" in pointer.lower())


def login_field(sent: Mapping[str, Any], like: str = "") -> str | None:
    """The field of a login or a sign-up that names the account.

    Of several, it is the one that is an e-mail address if `like` is one.
    """
    named = [
        pointer
        for pointer, value in sent.items()
        if isinstance(value, str) and value and _plain_name(pointer) in _LOGIN_NAMES
    ]

    def rank(pointer: str) -> tuple[bool, int, int]:
        is_unlike = bool(like) and ("@" in like) != ("@" in sent[pointer])
        return is_unlike, _LOGIN_NAMES.index(_plain_name(pointer)), pointer.count("/")

    return min(named, key=rank, default=None)


def account_names(sent: Mapping[str, Any]) -> dict[str, str]:
    """What a login or a sign-up calls its account: its `login`, `username` and `email`."""
    fields = {"login": login_field(sent)}
    for fact in ("username", "email"):
        fields[fact] = next((p for p in sent if _plain_name(p) in _FACT_NAMES[fact]), None)
    return {fact: str(sent[pointer]) for fact, pointer in fields.items() if pointer}


def is_admin_name(name: str) -> bool:
    return bool(_ADMIN_NAME.search(name))


def tokens_in(answer: Mapping[str, Any]) -> dict[str, str]:
    """The credentials that an answer's `header` and `body` give out, by their pointers."""
    return {
        pointer: value
        for pointer, value in islice(walk(answer), _MOST_FIELDS)
        if isinstance(value, str) and identifies_user(split_pointer(pointer)[-1], "response")
    }


def facts_in(document: Any) -> dict[str, tuple[str, Any]]:
    """The id, username and email in a body that describes one account, each with its pointer."""
    leaves = [
        (pointer, value)
        for pointer, value in islice(walk(document), _MOST_FIELDS)
        if type(value) in (str, int)
        and value != ""
        and all(key.lower() in _HOLDERS for key in split_pointer(pointer)[:-1])
    ]
    found = {}
    for fact, names in _FACT_NAMES.items():
        ranked = [
            # In `{"id": …, "user": {"id": …}}`, the outer one is the session's.
            ("/user/" not in pointer, names.index(_plain_name(pointer)), len(pointer), at)
            for at, (pointer, _) in enumerate(leaves)
            if _plain_name(pointer) in names
        ]
        if ranked:
            found[fact] = leaves[min(ranked)[-1]]
    name = next((leaf for leaf in leaves if _plain_name(leaf[0]) == "name"), None)
    if name and not found.keys() & {"username", "email"} and " " not in str(name[1]):
        found["username"] = name  # nothing else names the account
    return found


@lru_cache(maxsize=16384)
def _is_password_field(pointer: str) -> bool:
    return (
        pointer.startswith(("/body/", "/query/"))
        and any(is_password(key) for key in split_pointer(pointer)[1:] if key != "credentials")
        and _plain_name(pointer) not in _LOGIN_NAMES
    )


@lru_cache(maxsize=16384)
def _plain_name(pointer: str) -> str:
    return "".join(words_of(pointer.rpartition("/")[2].rpartition("[")[2]))
