"""Logs an account in, and again when the API stops accepting it. Needs no mitmproxy."""

from __future__ import annotations

import http.client
import json
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple
from urllib.parse import SplitResult, quote, urlencode, urlsplit

from ..credentials import Credentials, Pairs
from ..headers import cookies_set
from .accounts import HEADER_VALUE, Account

TIMEOUT_S = 20
# A fuzzer draws many 401s that no login cures. So after a few logins, they are spaced out.
BURST = 3
SPACING_S = 5.0
MAX_ANSWER = 1 << 20


class Answer(NamedTuple):
    """What came back for a login."""

    status: int
    headers: http.client.HTTPMessage
    body: bytes


class LoginError(Exception):
    """A login failed. The message holds nothing of the account or of the answer's body."""


class Login:
    """One account's standing with the API at `target`. Threads may share it."""

    def __init__(
        self,
        account: Account,
        target: str,
        tls: ssl.SSLContext | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.account, self.target, self.tls = account, target, tls
        self.credentials = Credentials(_header_pairs(account.get("fixedHeaders", [])))
        self.answer = b""  # the body of the latest login's answer
        self._fixed = self.credentials.headers
        self._stale = "loginEndpointAuth" in account
        self._clock, self._lock = clock, threading.Lock()
        self._paid_until = clock()

    @property
    def due(self) -> bool:
        """Whether `refresh` would call the API."""
        return self._stale and self._paid_until - self._clock() <= (BURST - 1) * SPACING_S

    def refresh(self) -> Credentials:
        """The credentials to send now, after a login if one is due. Blocks; raises LoginError."""
        with self._lock:
            if self.due:
                self.credentials = self._log_in(self.account["loginEndpointAuth"])
                self._stale = False
            return self.credentials

    def rejected(self, used: Credentials) -> None:
        """Report a 401. It says nothing about credentials newer than those that were `used`."""
        if used is self.credentials and "loginEndpointAuth" in self.account:
            self._stale = True

    def _log_in(self, login: dict[str, Any]) -> Credentials:
        url = urlsplit(login.get("externalEndpointURL") or self.target)
        path = login.get("endpoint") or (url.path or "/") + (url.query and f"?{url.query}")
        call = f"{login['verb']} {url.scheme}://{url.netloc}{path.partition('?')[0]}"
        headers = {
            name.decode().title(): value for name, value in _header_pairs(login.get("headers", []))
        }
        if "contentType" in login:
            headers["Content-Type"] = login["contentType"].encode()
        cost = SPACING_S
        try:
            path = quote(path, "/?&=%+:;,@!$'()*[]")
            answer = self._send(url, login["verb"], path, headers, login_body(login))
            self.answer = answer.body
            return self._credentials_in_answer(login, answer)
        except LoginError as error:
            raise LoginError(f"{call} {error}") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            if isinstance(error, ConnectionRefusedError):
                cost = 0  # the API is not up yet, and its first request must not go without
            elif isinstance(error, socket.timeout):
                cost *= BURST  # or every request would wait as long
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise LoginError(f"{call} got no answer ({cause})") from None
        finally:
            self._paid_until = max(self._paid_until, self._clock()) + cost

    def _send(
        self, url: SplitResult, verb: str, path: str, headers: dict[str, bytes], body: bytes | None
    ) -> Answer:
        """Unlike urllib, this follows no redirect and reads no proxy variable."""
        connection = (
            http.client.HTTPSConnection(url.netloc, timeout=TIMEOUT_S, context=self.tls)
            if url.scheme == "https"
            else http.client.HTTPConnection(url.netloc, timeout=TIMEOUT_S)
        )
        with closing(connection):
            connection.request(verb, path, body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read(MAX_ANSWER))

    def _credentials_in_answer(self, login: dict[str, Any], answer: Answer) -> Credentials:
        if answer.status >= 400:
            raise LoginError(f"was answered with {answer.status}")
        cookies = _extract_cookies(answer) if login.get("expectCookies") else ()
        found = Credentials(self._fixed, cookies, secrets=tuple(value for _, value in cookies))
        if "token" not in login:
            return found
        rule = login["token"]
        token = _extract_token(rule, answer)
        name = rule["sendName"].encode()
        sent = (name, rule.get("sendTemplate", "{token}").encode().replace(b"{token}", token))
        found = found._replace(secrets=(*found.secrets, token))
        if rule["sendIn"] == "query":
            return found._replace(query=(sent,))
        return found._replace(headers=Credentials((sent,)).in_headers(self._fixed))


def _header_pairs(headers: list[dict[str, str]]) -> Pairs:
    return tuple((header["name"].encode(), header["value"].encode()) for header in headers)


def login_body(login: dict[str, Any]) -> bytes | None:
    """What an account's `loginEndpointAuth` sends."""
    text: str | None = login.get("payloadRaw")
    if user := login.get("payloadUserPwd"):
        fields = {user["usernameField"]: user["username"], user["passwordField"]: user["password"]}
        text = json.dumps(fields) if "json" in login["contentType"].lower() else urlencode(fields)
    return None if text is None else text.encode()


def _extract_cookies(answer: Answer) -> Pairs:
    # Only a header's first line is read, so that no line break gets into our own requests.
    values = answer.headers.get_all("Set-Cookie", [])
    if jar := cookies_set(re.split(r"[\r\n]", value.lstrip())[0] for value in values):
        return tuple((name.encode("latin-1"), text.encode("latin-1")) for name, text in jar.items())
    raise LoginError(f"was answered with {answer.status}, but with no cookie")


def _extract_token(rule: dict[str, str], answer: Answer) -> bytes:
    selector, in_header = rule["extractSelector"], rule["extractFrom"] == "header"
    token = answer.headers.get(selector) if in_header else _value_at_pointer(selector, answer.body)
    if not isinstance(token, str) or not token or not HEADER_VALUE.fullmatch(token):
        place = f"its header {selector}" if in_header else f'its body at "{selector}"'
        raise LoginError(f"was answered with {answer.status}, but with no token in {place}")
    return token.encode("latin-1" if in_header else "utf-8")


def _value_at_pointer(pointer: str, body: bytes) -> Any:
    """The value at a JSON Pointer in a body, or None.

    The empty pointer also takes a body of plain text.
    """
    try:
        value = json.loads(body, parse_int=str, parse_float=str)
        for step in pointer.split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            value = value[int(key)] if isinstance(value, list) and key.isdigit() else value[key]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None if pointer else body.decode(errors="replace").strip()
    return value
