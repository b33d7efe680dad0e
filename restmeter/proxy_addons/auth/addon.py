"""The addon that signs every request in as one account, and keeps its secrets out of the log."""

from __future__ import annotations

import asyncio
import logging
import ssl
import threading
from contextlib import suppress
from typing import Any

from mitmproxy import ctx, http

from ..credentials import Credentials
from ..grpc_calls import UNAUTHENTICATED, grpc_status
from ..grpc_rows import is_call
from ..headers import header_lines
from ..recorder import PROBE, Recorder
from .account_secrets import account_secrets, starred_credentials
from .accounts import Account
from .login import Login, LoginError
from .masking import Mask

log = logging.getLogger("restmeter")


class Auth:
    """Adds one account's credentials to each request, for as long as the proxy runs.

    Goes after the recorder. `account` comes from `accounts.choose_account`; `target` is the API.
    """

    name = "restmeter_auth"

    def __init__(self, account: Account, target: str) -> None:
        self.login = Login(account, target)
        self.mask = Mask(secret.encode() for secret in account_secrets(account))
        self._waiting: list[http.HTTPFlow] = []  # for the login that is under way
        self._used: dict[str, Credentials] = {}  # by flow, until it is answered
        self._recorder: Recorder | None = None
        self._complaint: str | None = None

    def running(self) -> None:
        self.join(ctx.master.addons.get(Recorder.name))  # type: ignore[no-untyped-call]

    def join(self, recorder: Recorder | None) -> None:
        """Mask what `recorder` writes, and trust the servers that the proxy trusts."""
        self._recorder = recorder
        if recorder and self.mask not in recorder.masks:
            recorder.masks.insert(0, self.mask)
        if ctx.options.ssl_insecure:
            self.login.tls = ssl._create_unverified_context()
        elif authorities := ctx.options.ssl_verify_upstream_trusted_ca:
            self.login.tls = ssl.create_default_context(cafile=authorities)

    def requestheaders(self, flow: http.HTTPFlow) -> None:
        if flow.error or flow.metadata.get(PROBE):
            return
        if not self._waiting and not self.login.due:
            self._add_credentials(flow)
            return
        flow.intercept()  # type: ignore[no-untyped-call]  # old mitmproxy has no async hooks
        self._waiting.append(flow)
        if len(self._waiting) == 1:
            loop = asyncio.get_running_loop()
            threading.Thread(target=self._log_in, args=[loop], daemon=True).start()

    def response(self, flow: http.HTTPFlow) -> None:
        used = self._used.pop(flow.id, None)
        if used and flow.response and _is_unauthenticated(flow.request, flow.response):
            self.login.rejected(used)

    error = response

    def credentials_for_own_call(self) -> Credentials:
        """Log in if that is due, and wait for it. Call this only before clients are served."""
        self.join(None)
        self._release_waiting(self._try_login())
        return self.login.credentials

    def _try_login(self) -> str | None:
        """Returns why it failed, if it did."""
        try:
            self.login.refresh()
        except LoginError as error:
            return str(error)
        return None

    def _log_in(self, loop: asyncio.AbstractEventLoop) -> None:
        complaint = None
        try:
            complaint = self._try_login()
        finally:
            with suppress(RuntimeError):  # the proxy has stopped
                loop.call_soon_threadsafe(self._release_waiting, complaint)

    def _release_waiting(self, complaint: str | None) -> None:
        if complaint and complaint != self._complaint:
            log.warning(
                "%s cannot log in: %s. Requests go on without a new login. Check the auth file.",
                self.login.account["name"],
                complaint,
            )
        self._complaint = complaint
        self.mask.add(self.login.credentials.secrets)
        waiting, self._waiting = self._waiting, []
        for flow in waiting:
            self._add_credentials(flow)
            flow.resume()  # type: ignore[no-untyped-call]

    def _add_credentials(self, flow: Any) -> None:
        used, request = self.login.credentials, flow.request.data
        if is_call(flow.request):  # its path names the method, and can have no query
            used = used._replace(query=())
        request.headers.fields = used.in_headers(request.headers.fields)
        request.path = used.in_path(request.path)
        self._used[flow.id] = self.login.credentials
        if self._recorder and (exchange := self._recorder.in_flight.get(flow.id)):
            exchange.hidden = starred_credentials(used)


def _is_unauthenticated(request: http.Request, response: http.Response) -> bool:
    if is_call(request):
        code = grpc_status(header_lines((response.trailers or response.headers).fields))
        if code is not None:
            return code == UNAUTHENTICATED
    return response.status_code == 401
