"""Checks the accounts of a Web Fuzzing Commons auth file. No message quotes a secret."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ..folder import RecordingError
from ..headers import TOKEN

if TYPE_CHECKING:
    from typing import TypeAlias

Account: TypeAlias = "dict[str, Any]"  # in quotes for Python 3.8
FORM = "application/x-www-form-urlencoded"
HEADER_VALUE = re.compile(r"[^\x00-\x08\x0a-\x1f\x7f]*")

# A shape is a type, a tuple of choices, a list of one shape, or a mapping. "!" marks a needed key.
_HEADERS = [{"name!": str, "value!": str}]
_TOKEN = {
    "extractFrom!": ("body", "header"),
    "extractSelector!": str,
    "sendIn!": ("header", "query"),
    "sendName!": str,
    "sendTemplate": str,
}
_LOGIN = {
    "verb!": ("POST", "GET", "PATCH", "DELETE", "PUT"),
    **dict.fromkeys(["endpoint", "externalEndpointURL", "payloadRaw", "contentType"], str),
    "payloadUserPwd": dict.fromkeys(
        ["username!", "password!", "usernameField!", "passwordField!"], str
    ),
    "headers": _HEADERS,
    "token": _TOKEN,
    "expectCookies": bool,
}
_ACCOUNT = {
    "name!": str,
    "requireMockHandling": bool,
    "fixedHeaders": _HEADERS,
    "loginEndpointAuth": _LOGIN,
}


def choose_account(document: Any, source: str, user: str | None) -> Account:
    """The checked account named `user`, or else the first. `source` is for messages."""
    found = merged_accounts(document, source)
    if user is not None and user not in found:
        raise RecordingError(f"{source} has no account {user!r}. Choose from: {', '.join(found)}.")
    return check_account(found[next(iter(found)) if user is None else user], source)


def merged_accounts(document: Any, source: str) -> dict[str, Account]:
    """The accounts by name, filled in from `authTemplate` but not yet checked."""
    entries = document.get("auth") if isinstance(document, dict) else None
    if not isinstance(entries, list) or not entries:
        raise RecordingError(f'{source} has no accounts. List them under the key "auth".')
    template = document.get("authTemplate") or {}
    if not isinstance(template, dict):
        raise RecordingError(f"{source}: authTemplate must be a mapping, like an account.")
    found: dict[str, Account] = {}
    for number, entry in enumerate(entries, 1):
        account = _fill_from_template(entry, template) if isinstance(entry, dict) else {}
        name = account.get("name")
        if not isinstance(name, str) or not name:
            raise RecordingError(f'{source}: account {number} needs a "name", as text. Add one.')
        if name in found:
            raise RecordingError(f"{source}: two accounts are named {name!r}. Rename one.")
        found[name] = account
    return found


def check_account(account: Account, source: str) -> Account:
    """Return the account if its keys and values are right, or raise RecordingError."""
    try:
        _require(
            "createUsers" not in account, "createUsers is not supported. Name an existing user"
        )
        _check_shape(account, _ACCOUNT, "")
        login = account.get("loginEndpointAuth")
        _require(login or account.get("fixedHeaders"), "add fixedHeaders or loginEndpointAuth")
        _check_headers(account.get("fixedHeaders", []), "fixedHeaders")
        if login:
            _check_login(login)
    except RecordingError as error:
        raise RecordingError(f"{source}, account {account['name']!r}: {error}.") from None
    return account


def _fill_from_template(own: dict[str, Any], template: dict[str, Any]) -> dict[str, Any]:
    result = {}
    for key, value in {**template, **own}.items():
        if isinstance(value, dict):
            default = template.get(key) if key in own else None
            value = _fill_from_template(value, default if isinstance(default, dict) else {})
        if value is not None:  # so that null takes back what the template says
            result[key] = value
    return result


def _check_shape(value: Any, shape: Any, place: str) -> None:
    if isinstance(shape, dict):
        _require(isinstance(value, dict), f"{place} must be a mapping")
        keys, prefix = [key.rstrip("!") for key in shape], place and f"{place}."
        for key in value:
            _require(key in keys, f"{prefix}{key} is unknown. The keys there are {', '.join(keys)}")
        for key, (marked, inner) in zip(keys, shape.items()):
            if key in value:
                _check_shape(value[key], inner, prefix + key)
            else:
                _require(key == marked, f"{prefix}{key} is missing. Add it")
    elif isinstance(shape, list):
        _require(isinstance(value, list), f"{place} must be a list")
        for index, item in enumerate(value):
            _check_shape(item, shape[0], f"{place}[{index}]")
    elif isinstance(shape, tuple):
        _require(value in shape, f"{place} must be one of {', '.join(shape)}")
    else:
        wanted = "text. Put it in quotes" if shape is str else "true or false"
        _require(isinstance(value, shape), f"{place} must be {wanted}")


def _check_login(login: dict[str, Any]) -> None:
    _require(
        ("endpoint" in login) != ("externalEndpointURL" in login),
        "give exactly one of endpoint and externalEndpointURL",
    )
    _require(login.get("endpoint", "/")[:1] == "/", "endpoint must be a path, such as /login")
    if "externalEndpointURL" in login:
        _require(
            _is_url(login["externalEndpointURL"]),
            "externalEndpointURL must be a URL without a user, such as https://host/login",
        )
    kind = login.get("contentType", "")
    _require(HEADER_VALUE.fullmatch(kind), "contentType must be one line")
    if "payloadUserPwd" in login:
        _require("payloadRaw" not in login, "give only one of payloadRaw and payloadUserPwd")
        _require(
            "json" in kind.lower() or kind.lower().startswith(FORM),
            f"payloadUserPwd needs the contentType application/json or {FORM}",
        )
    _check_headers(login.get("headers", []), "headers")
    token = login.get("token")
    _require(token or login.get("expectCookies"), "the login needs token, or expectCookies: true")
    if token:
        template = token.get("sendTemplate", "{token}")
        _require("{token}" in template, 'sendTemplate must hold {token}, as in "Bearer {token}"')
        _require(
            token["extractFrom"] == "header" or token["extractSelector"][:1] in ("", "/"),
            "extractSelector must be a JSON Pointer, such as /data/token",
        )
        if token["sendIn"] == "header":
            _check_headers([{"name": token["sendName"], "value": template}], "token")


def _check_headers(headers: list[dict[str, str]], place: str) -> None:
    for header in headers:
        name = header["name"]
        _require(
            TOKEN.fullmatch(name.encode(errors="replace")),
            f"{place}: a header's name has a space, colon or such",
        )
        _require(HEADER_VALUE.fullmatch(header["value"]), f"{place}: {name} must be one line")


def _is_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        has_address = bool(url.hostname) and url.port != 0 and not url.username
    except ValueError:
        return False
    return has_address and url.scheme in ("http", "https")


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise RecordingError(complaint)
