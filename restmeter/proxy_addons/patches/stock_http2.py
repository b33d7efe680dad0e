"""Has a stock mitmdump pass on the API's HTTP/2 headers as they are.

It would end the connection, with all its calls, over a `grpc-message` that ends with a space.
"""

from __future__ import annotations

from typing import Any

from mitmproxy.proxy.layers.http._http2 import Http2Client


def install() -> None:
    settings: Any = Http2Client.h2_conf
    # mitmproxy sets this anew for each connection, from an option that guards HTTP/1 too.
    never = property(lambda _: False, lambda _, wanted: None)
    settings.__class__ = type("Lenient", (type(settings),), {"validate_inbound_headers": never})
