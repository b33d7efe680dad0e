"""Sends requests to the one target, as the test accounts, and writes each into the run."""

import http.client
import json
import re
import socket
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from functools import cache, partial
from urllib.parse import quote, quote_plus

from restmeter.errors import RestmeterError, warn
from restmeter.formats.bodies import decode_body
from restmeter.formats.messages import parse_response
from restmeter.protos.bodies import transcode
from restmeter.proxy_addons.auth.account_secrets import account_secrets, starred_credentials
from restmeter.proxy_addons.auth.accounts import Account
from restmeter.proxy_addons.auth.login import Login, LoginError
from restmeter.proxy_addons.auth.masking import Mask
from restmeter.proxy_addons.credentials import Credentials
from restmeter.proxy_addons.grpc_calls import is_grpc_request
from restmeter.proxy_addons.headers import cookies_set, header_lines, header_values
from restmeter.proxy_addons.http2_client import send_call, verifying_context, with_deadline
from restmeter.proxy_addons.in_flight import Body
from restmeter.proxy_addons.journal import Row
from restmeter.proxy_addons.log import Log
from restmeter.proxy_addons.redaction.text import is_masked
from restmeter.suites.logins import tokens_in
from restmeter.suites.replay.target import Target, origin_of
from restmeter.suites.targets import Targets
from restmeter.suites.wire import Blocked, Request, checked, labelled

_MAX_BODY = 1 << 20
_QUIET_STREAM_S = 0.25  # after which one that stays open is left
# Around a whole value in a query, a form or JSON.
_BEFORE_VALUE, _AFTER_VALUE = rb'(?:(?<=[=\n])|(?<=: "))', rb'(?=["&\r]|$)'


class Sender:
    """Sends the requests of one replay, and holds its rate limit and the secrets to mask.

    Threads may share it. Each request has a connection of its own, so none is found stale.
    """

    def __init__(
        self, target: Target, accounts: Sequence[Account], timeout_s: float, rate: float | None
    ) -> None:
        for account in accounts:
            url = account.get("loginEndpointAuth", {}).get("externalEndpointURL")
            if url and origin_of(url) != target:
                raise RestmeterError(
                    f"the account {account['name']!r} logs in at {origin_of(url)}, but a replay "
                    f"sends only to {target}. Get a token first, and give it under fixedHeaders."
                )
        self.target, self._timeout_s = target, timeout_s
        self._mask = Mask(
            secret.encode() for account in accounts for secret in account_secrets(account)
        )
        # Given a test's name and digest just before a request, it returns that request's start.
        self.begin_request: Callable[[str, str], float] = lambda *_: time.time()
        self.targets = Targets()  # whose methods' messages are decoded
        self._tls = cache(verifying_context)  # since each reads all of the system's authorities
        self._lock = threading.Lock()
        self._spacing_s, self._next_at = 1 / rate if rate else 0.0, 0.0

    def prepare(self, logins: Iterable[Login]) -> None:
        """Connect and log in, to fail early if the API is away or an account is wrong."""
        try:
            with closing(self._connection(("http/1.1", "h2"))) as connection:
                connection.connect()
        except (OSError, UnicodeError) as error:
            raise RestmeterError(
                f"cannot connect to {self.target}: {error}. Start the API, or correct --target."
            ) from None
        for login in logins:
            try:
                self._mask.add(login.refresh().secrets)
            except LoginError as error:
                raise RestmeterError(
                    f"{login.account['name']} cannot log in: {error}. Check the auth file."
                ) from None

    def send(
        self, request: Request, login: Login | None, log: Log, test: str, digest: str
    ) -> tuple[Row, Row]:
        """Send a request, and once more if a 401 leads to new credentials.

        Returns the exchange as it was, and as it was logged: without the accounts' secrets.
        Of a gRPC call, both have JSON for the frames that the log has.
        """
        request = checked(request)
        used = login.credentials if login else Credentials()
        _refuse_masked(request, used)
        begin = partial(self.begin_request, test, digest)
        rows = self._send_and_log(request, used, log, begin)
        if login and rows[0].status == 401:
            login.rejected(used)
            try:
                fresh = login.refresh()
            except LoginError as error:
                name = login.account["name"]
                warn("%s cannot log in: %s.", name, error)
                raise Blocked(f"it got 401, and {name} cannot log in again") from None
            if fresh != used:
                return self._send_and_log(request, fresh, log, begin)
        return rows

    def masked(self, text: str) -> str:
        """The text without the accounts' secrets."""
        return self._mask(Row(0, error=text)).error or ""

    def masked_bytes(self, data: bytes) -> bytes:
        """The bytes without the accounts' secrets, and as many as before."""
        return self._mask.mask_bytes(data)

    def _send_and_log(
        self, request: Request, used: Credentials, log: Log, begin: Callable[[], float]
    ) -> tuple[Row, Row]:
        with self._lock:
            self._mask.add(used.secrets)
            at = max(self._next_at, time.monotonic())
            self._next_at = at + self._spacing_s
        time.sleep(max(0, at - time.monotonic()))
        headers = [(b"Host", self.target.authority.encode()), *labelled(request)]
        if request.is_grpc_call:
            used, headers = used._replace(query=()), with_deadline(headers, self._timeout_s)
        elif request.body or request.method in (b"POST", b"PUT", b"PATCH"):
            headers.append((b"Content-Length", b"%d" % len(request.body)))
        signed = request._replace(
            target=used.in_path(request.target), headers=used.in_headers(headers)
        )
        hidden = starred_credentials(used)
        exchange = self._call if request.is_grpc_call else self._exchange
        row = exchange(signed, begin())._replace(
            method=request.method,
            path=hidden.in_path(signed.target),
            request_headers=header_lines(hidden.in_headers(signed.headers)),
            request_body=request.body,
            request_size=len(request.body),
        )
        with self._lock:
            logged = self._mask(self._without_login(row, request.passwords))
            log.append(logged)
        return self._readable(row), self._readable(logged)

    def _readable(self, row: Row) -> Row:
        return (
            transcode(row, self.targets.messages).row
            if is_grpc_request(row.request_headers)
            else row
        )

    def _without_login(self, row: Row, passwords: Sequence[str]) -> Row:
        """Star out even a short password where it was sent, and from now on the tokens it got."""
        if not passwords:
            return row
        answer = parse_response(row.response_headers, self._readable(row).response_body)
        tokens = [*tokens_in(answer).values()]
        tokens += cookies_set(header_values(row.response_headers, "set-cookie")).values()
        self._mask.add(text.encode(errors="replace") for text in (*tokens, *passwords))
        path, body = row.path or b"", row.request_body or b""
        if is_grpc_request(row.request_headers):
            for text in (each.encode() for each in passwords):
                length = bytes([len(text)]) if len(text) < 128 else b""  # as a field has it
                body = body.replace(length + text, length + b"*" * len(text))
            return row._replace(request_body=body)
        for password in passwords:
            for form in {
                password,
                json.dumps(password)[1:-1],
                quote(password, ""),
                quote_plus(password),
            }:
                alone = re.compile(_BEFORE_VALUE + re.escape(form.encode()) + _AFTER_VALUE)
                path, body = (alone.sub(b"*" * len(form.encode()), text) for text in (path, body))
        return row._replace(path=path, request_body=body)

    def _connection(self, protocols: tuple[str, ...] = ("http/1.1",)) -> http.client.HTTPConnection:
        """Make a connection to the target. Over TLS, it offers these `protocols`.

        Unlike urllib, this follows no redirect and reads no proxy variable.
        """
        address = self.target.host, self.target.port
        if self.target.scheme != "https":
            return http.client.HTTPConnection(*address, timeout=self._timeout_s)
        tls = self._tls(protocols)
        return http.client.HTTPSConnection(*address, timeout=self._timeout_s, context=tls)

    def _call(self, request: Request, started_at: float) -> Row:
        """As `_exchange`, for a gRPC call."""
        return send_call(
            *(str(self.target), request.target, request.headers, request.body),
            tls=self._tls(("h2",)) if self.target.scheme == "https" else None,
            timeout_s=self._timeout_s,
            max_body=_MAX_BODY,
            quiet_s=_QUIET_STREAM_S if request.stays_open else None,
        )._replace(started_at=started_at)

    def _exchange(self, request: Request, started_at: float) -> Row:
        """Send one request, and read its answer until the timeout. A failure is told in the row."""
        row, body, late = Row(started_at, outcome="refused"), Body(_MAX_BODY), threading.Event()
        timer = None
        with closing(self._connection()) as connection:
            try:
                connection.connect()
                row = row._replace(outcome="dropped")
                # The socket's own timeout starts anew with each byte, so it ends no slow stream.
                timer = threading.Timer(self._timeout_s, _hang_up, (connection.sock, late))
                timer.start()
                with closing(_send_request(connection, request)) as answer:
                    lines = "".join(f"{name}: {value}\r\n" for name, value in answer.getheaders())
                    row = row._replace(
                        responded_at=time.time(),
                        status=answer.status,
                        response_headers=lines.encode("latin-1", "replace"),
                        outcome="cut",
                    )
                    while data := answer.read1(1 << 16):
                        body.add(data)
                    if answer.length or late.is_set():
                        raise http.client.HTTPException("the body broke off")
                row = row._replace(outcome="answered")
            except (OSError, ValueError, http.client.HTTPException) as error:
                row = row._replace(error=f"{type(error).__name__}: {error}"[:500])
                if late.is_set() or isinstance(error, TimeoutError):
                    row = row._replace(
                        outcome="cut" if row.status else "timeout",
                        error=f"timeout after {self._timeout_s:g} s",
                    )
            finally:
                if timer:
                    timer.cancel()
        if row.status is None:
            return row
        return row._replace(response_body=bytes(body.kept), response_size=body.size)


def _send_request(
    connection: http.client.HTTPConnection, request: Request
) -> http.client.HTTPResponse:
    line = request.method.decode(), request.target.decode()
    connection.putrequest(*line, skip_host=True, skip_accept_encoding=True)
    for name, value in request.headers:
        connection.putheader(name, value)
    with suppress(BrokenPipeError, ConnectionResetError):  # an early answer may still be there
        connection.endheaders(request.body)
    return connection.getresponse()


def _hang_up(connection: socket.socket, late: threading.Event) -> None:
    late.set()
    with suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)  # below TLS, which another thread uses


def _refuse_masked(request: Request, used: Credentials) -> None:
    """Block a request that would send a mask in place of a real value."""
    blank = Credentials(query=tuple((name, b"") for name, _ in used.query))
    headers = header_lines(request.headers)
    parts = {
        "path or query": blank.in_path(request.target).decode(),
        "headers": headers.decode("latin-1"),
        "body": decode_body(headers, request.body).text,
    }
    for place, text in parts.items():
        if is_masked(text):
            raise Blocked(f"there is a masked value in its {place}")
