"""Keeps the bytes of each request's head in mitmproxy 6 and earlier.

Its `error` hook hears of a request that does not parse, but is given nothing of it.
"""

from __future__ import annotations

import importlib
from typing import Any

RAW_HEAD = "restmeter_raw_head"  # a key of `flow.metadata`


def install() -> None:
    layer: Any = importlib.import_module("mitmproxy.proxy.protocol.http1").Http1Layer
    read_head = layer.read_request_headers

    def read_and_keep(self: Any, flow: Any) -> Any:
        reader = self.client_conn.rfile
        reader.start_log()
        try:
            return read_head(self, flow)
        finally:
            flow.metadata[RAW_HEAD] = reader.get_log()
            reader.stop_log()

    layer.read_request_headers = read_and_keep
