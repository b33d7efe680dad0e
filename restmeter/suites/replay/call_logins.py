"""Logs an account in whose `endpoint` is a gRPC method. Its payload is that method's JSON."""

import http.client
import io
import json
from typing import Any, cast

from restmeter.protos.bodies import transcode
from restmeter.proxy_addons.auth.accounts import Account
from restmeter.proxy_addons.auth.login import TIMEOUT_S, Login, LoginError
from restmeter.proxy_addons.http2_client import send_call
from restmeter.suites.model import Step
from restmeter.suites.targets import Targets
from restmeter.suites.wire import Blocked, from_step

_MAX_ANSWER = 1 << 20


def login_for(account: Account, target: str, targets: Targets) -> Login:
    """The account's login: by a call if it names a method of the specification, else by HTTP."""
    endpoint = account.get("loginEndpointAuth", {}).get("endpoint")
    if endpoint and targets.operation(f"POST {endpoint}").rpc:
        return _CallLogin(account, target, targets)
    return Login(account, target)


class _CallLogin(Login):
    """Is a Login in all but its connection."""

    def __init__(self, account: Account, target: str, targets: Targets) -> None:
        super().__init__(account, target)
        self._targets = targets

    def _connection(self, scheme: str, address: str) -> http.client.HTTPConnection:
        return cast(http.client.HTTPConnection, _Call(self.target, self._targets))


class _Call:
    """Stands in for the connection of one login, and then for its response."""

    def __init__(self, target: str, targets: Targets) -> None:
        self._target, self._targets = target, targets

    def request(self, _: str, path: str, body: bytes | None, headers: dict[str, Any]) -> None:
        metadata = {name: value.decode() for name, value in headers.items()}
        try:
            step = Step(f"POST {path}", header=metadata, body=json.loads(body or b"{}"))
            request = from_step(step, self._targets)
        except (Blocked, ValueError):  # their texts may quote the password
            raise LoginError("takes a payload that is its request as JSON") from None
        row = send_call(
            *(self._target, request.target, request.headers, request.body),
            tls=None,
            timeout_s=TIMEOUT_S,
            max_body=_MAX_ANSWER,
        )
        if row.status is None:
            raise LoginError(f"got no answer ({row.error})")
        row = transcode(row._replace(path=request.target), self._targets.messages).row
        self.status, self.read = row.status, io.BytesIO(row.response_body or b"").read
        self.headers = http.client.parse_headers(io.BytesIO(row.response_headers or b""))

    def getresponse(self) -> "_Call":
        return self

    def close(self) -> None:
        """The call has closed its own connection."""
