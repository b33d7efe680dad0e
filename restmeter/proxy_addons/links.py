"""Keeps clients at the proxy when the API's answers name the API's own address."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from .addresses import USUAL_PORTS, address_of
from .codings import salvage, salvageable_codings
from .grpc_rows import is_http2

if TYPE_CHECKING:
    from mitmproxy import http

_CLIENT_HOST = "restmeter_client_host"  # a key of `flow.metadata`
_AUTHORITY = rb"(?P<host>[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?(?![\w@:-])"
_ORIGIN = rb"(?:(?P<scheme>https?):)?//(?P<user>[^\s/?#@<>]*@)?" + _AUTHORITY
_AT_START = re.compile(rb"(?i)^" + _ORIGIN)
_REWRITTEN = {
    b"location": _AT_START,
    b"content-location": _AT_START,
    b"link": re.compile(rb"(?i)(?<=<)" + _ORIGIN),
    b"refresh": re.compile(rb"(?i)(?:(?<=;url=)|(?<= url=)|(?<=url=['\"]))" + _ORIGIN),
}
_NO_LINKS = re.compile(rb"(?i)-origin$|-policy")  # headers that only say what is allowed
# JSON may escape a slash.
_ANYWHERE = re.compile(rb"(?i)(?P<scheme>https?):\\?/\\?/(?:[\w:%.~-]{1,200}@)?" + _AUTHORITY)
_HOST = re.compile(rb"(?i)" + _AUTHORITY)
_LOOPBACK = {b"localhost", b"127.0.0.1", b"[::1]", b"0.0.0.0"}
_SEARCHED = 64 << 10  # at each end of a body; of a compressed one, only at its start
_ADVICE = {
    "target": "Try --keep-host.",
    "replaced": "Try --set keep_host_header=true.",
    "kept": "Give the API the proxy's address as its base URL.",
}


class Links:
    """Sets each request's `Host`, and points the links in its answer's headers back at the proxy.

    `host` is "target" to send the API its own address, and "kept" to send it the client's `Host`.
    It is "replaced" where mitmproxy has done the first already, so that the client's is unknown.
    """

    def __init__(self, target: str, host: str) -> None:
        url, self._host = urlsplit(target), host
        self.advice = _ADVICE[host]  # for when links still lead past the proxy
        self._scheme = url.scheme.encode()
        self._port = address_of(target)[1]
        name = (url.hostname or "").encode("idna")
        name = b"[%s]" % name if b":" in name else name
        self._names = _LOOPBACK if name in _LOOPBACK else {name}
        is_default = self._port == USUAL_PORTS[url.scheme]
        self._own_host = name if is_default else b"%s:%d" % (name, self._port)
        self._sign = b":%d" % self._port if not is_default else b"" if name in _LOOPBACK else name

    def direct(self, flow: http.HTTPFlow) -> None:
        """Note by which name the client knows the proxy, and set the `Host` that the API gets."""
        if self._host == "replaced":
            return
        request, headers = flow.request.data, flow.request.headers
        in_http2 = is_http2(flow.request)
        authority = request.authority if in_http2 else b""
        sent = authority or headers.get("host", "").encode(errors="surrogateescape")
        if _HOST.fullmatch(sent):
            flow.metadata[_CLIENT_HOST] = sent
        if self._host == "target" or not sent:
            if in_http2:
                request.authority = self._own_host
            if not in_http2 or "host" in headers:
                headers["Host"] = self._own_host

    def point_back(self, flow: http.HTTPFlow, response: http.Response) -> None:
        """Replace the API's address in the headers that clients follow."""
        fields = response.headers.fields
        if _REWRITTEN.keys().isdisjoint([name.lower() for name, _ in fields]):
            return

        def at_proxy(url: re.Match[bytes]) -> bytes:
            if not self._leads_past(url, flow):
                return url[0]
            if client_host := flow.metadata.get(_CLIENT_HOST):
                scheme = b"https" if _has_tls(flow) else b"http"
                return b"%s://%s%s" % (scheme, url["user"] or b"", client_host)
            path = url.string[url.end() : url.end() + 2]  # a relative link needs no name
            return b"/." if path == b"//" else b"" if path[:1] == b"/" else b"/"

        response.headers.fields = tuple(
            (name, form.sub(at_proxy, value) if (form := _REWRITTEN.get(name.lower())) else value)
            for name, value in fields
        )

    def still_lead_past(self, flow: http.HTTPFlow, headers: bytes, body: bytes) -> bool:
        """Whether an answer names the API's address elsewhere, as in its body."""
        urls: list[re.Match[bytes]] = []
        if b"://" in headers and flow.response:
            urls = [
                url
                for name, value in flow.response.headers.fields
                if name.lower() not in _REWRITTEN and not _NO_LINKS.search(name)
                for url in _ANYWHERE.finditer(value)
            ]
        for coding in reversed(salvageable_codings(headers)):
            body = salvage(body[:_SEARCHED], coding, _SEARCHED)
        ends = body if len(body) <= 2 * _SEARCHED else body[:_SEARCHED] + b" " + body[-_SEARCHED:]
        if b"http" in ends and (self._sign in ends or self._host == "kept"):
            urls += _ANYWHERE.finditer(ends)
        return any(self._leads_past(url, flow) for url in urls)

    def _leads_past(self, url: re.Match[bytes], flow: http.HTTPFlow) -> bool:
        """Whether a URL means the API, and is not how the client reaches the proxy."""
        scheme, name = (url["scheme"] or b"").lower(), url["host"].lower()
        authority = name + b":" + url["port"] if url["port"] else name
        if authority == flow.metadata.get(_CLIENT_HOST, b"").lower():
            # An API that was reached over TLS puts `https` before the `Host` that it was sent.
            return scheme == self._scheme == b"https" and not _has_tls(flow)
        if name not in self._names or (scheme, self._scheme) == (b"https", b"http"):
            return False  # the second is a move to TLS, and to point it back would make a loop
        if url["port"]:
            return int(url["port"]) == self._port
        # Also `http` from behind a TLS gateway.
        return self._port == USUAL_PORTS[self._scheme.decode()]


def _has_tls(flow: http.HTTPFlow) -> bool:
    return bool(flow.client_conn.tls_established)
