"""Turns away every request that does not come from this server's own pages or printed address."""

import hmac
import re
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any other name may be one that a web site has pointed at this machine. A tunnel changes the port.
_OWN_HOST = re.compile(r"(?:localhost|127\.0\.0\.1|\[::1\])(?::[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    # Figures colour their strokes by style attributes.
    "content-security-policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",  # with no-referrer, our own forms would have no Origin
    "x-content-type-options": "nosniff",
}


class Guard:
    """Checks the Host, the Origin and the token before any route sees a request.

    The token is in every address, and not in a cookie. A browser would send that to every port of
    this machine, and so to the API under test and into its recording.
    """

    def __init__(self, app: ASGIApp, token: str, ask_for_token: Callable[[Request], Response]):
        self._app, self._token, self._ask_for_token = app, token.encode(), ask_for_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host = ", ".join(request.headers.getlist("host"))
        if not _OWN_HOST.fullmatch(host):
            return PlainTextResponse("The Host must be localhost, 127.0.0.1 or [::1].\n", 403)
        if any(origin != f"http://{host}" for origin in request.headers.getlist("origin")):
            return PlainTextResponse("The request comes from another site's page.\n", 403)
        given = request.query_params.get("token", "").strip().encode(errors="replace")
        return None if hmac.compare_digest(given, self._token) else self._ask_for_token(request)
