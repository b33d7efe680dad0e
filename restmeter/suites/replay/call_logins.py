"""Logs an account in whose `endpoint` is a gRPC method. Its payload is that method's JSON."""

import http.client
import io
import json
from urllib.parse import SplitResult

from restmeter.protos.bodies import transcode
from restmeter.proxy_addons.auth.accounts import Account
from restmeter.proxy_addons.auth.login import MAX_ANSWER, TIMEOUT_S, Answer, Login, LoginError
from restmeter.proxy_addons.http2_client import send_call
from restmeter.suites.model import Step
from restmeter.suites.targets import Targets
from restmeter.suites.wire import Blocked, from_step


def login_for(account: Account, target: str, targets: Targets) -> Login:
    """The account's login: by a call if it names a method of the specification, else by HTTP."""
    endpoint = account.get("loginEndpointAuth", {}).get("endpoint")
    if endpoint and targets.operation(f"POST {endpoint}").rpc:
        return _CallLogin(account, target, targets)
    return Login(account, target)


class _CallLogin(Login):
    """A Login whose request is a gRPC call, and whose answer is that call's JSON."""

    def __init__(self, account: Account, target: str, targets: Targets) -> None:
        super().__init__(account, target)
        self._targets = targets

    def _send(
        self, url: SplitResult, verb: str, path: str, headers: dict[str, bytes], body: bytes | None
    ) -> Answer:
        metadata = {name: value.decode() for name, value in headers.items()}
        try:
            step = Step(f"POST {path}", header=metadata, body=json.loads(body or b"{}"))
            request = from_step(step, self._targets)
        except (Blocked, ValueError):  # their texts may quote the password
            raise LoginError("takes a payload that is its request as JSON") from None
        row = send_call(
            *(self.target, request.target, request.headers, request.body),
            tls=None,
            timeout_s=TIMEOUT_S,
            max_body=MAX_ANSWER,
        )
        if row.status is None:
            raise LoginError(f"got no answer ({row.error})")
        read = transcode(row, self._targets.messages).row
        fields = http.client.parse_headers(io.BytesIO(read.response_headers or b""))
        return Answer(row.status, fields, read.response_body or b"")
