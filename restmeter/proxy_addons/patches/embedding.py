"""Runs mitmproxy inside our own process, with only the addons that recording needs."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mitmproxy import hooks, options
from mitmproxy.addons import core, disable_h2c, next_layer, proxyserver, script, tlsconfig
from mitmproxy.master import Master
from mitmproxy.proxy import mode_servers
from mitmproxy.proxy.layers.http import _hooks

from ..greeting import ServeHttp1
from ..paced_reader import PacedReader
from ..recorder import Recorder

_FLOW_HOOKS: dict[str, Any] = {
    "requestheaders": _hooks.HttpRequestHeadersHook,
    "request": _hooks.HttpRequestHook,
    "responseheaders": _hooks.HttpResponseHeadersHook,
    "response": _hooks.HttpResponseHook,
    "error": _hooks.HttpErrorHook,
}


class EmbeddedProxy:
    """mitmproxy as a reverse proxy, for one recording. Make it inside the running event loop."""

    def __init__(
        self, recorder: Recorder, target: str, insecure: bool, ca_file: Path | None
    ) -> None:
        master: Any = Master(options.Options())
        self.master = master
        self.should_exit: asyncio.Event = master.should_exit
        parts: list[Any] = [core.Core, disable_h2c.DisableH2C, proxyserver.Proxyserver]
        self.add(*[part() for part in [*parts, next_layer.NextLayer, _ApiTls]])
        server = master.addons.get("proxyserver")
        self.add(_Transports(server), recorder)
        master.options.update(
            mode=[f"reverse:{target}"],
            server=False,  # `listener` has the port
            keep_host_header=True,  # `links` sets it, once it has seen the client's
            # Or a refused connection would end before its request is read.
            connection_strategy="lazy",
            http2=False,  # `http2` has those clients, and others get HTTP/1 on both sides
            ssl_insecure=insecure,
            ssl_verify_upstream_trusted_ca=str(ca_file) if ca_file else None,
        )
        instance: Any = mode_servers.ServerInstance.make(f"reverse:{target}", server)
        self.serve: ServeHttp1 = instance.handle_stream
        self.call_at_once: Callable[[Any], bool] = lambda hook: False  # see `dispatch`

    async def call_hook(self, name: str, flow: Any) -> None:
        """Call a hook of every addon, for a flow that does not pass mitmproxy's layers."""
        hook = _FLOW_HOOKS[name]
        if not self.call_at_once(hook(flow)):
            await self.master.addons.handle_lifecycle(hook(flow))
            await flow.wait_for_resume()

    def add(self, *addons: object) -> None:
        self.master.addons.add(*addons)

    def import_script(self, path: Path) -> object:
        """A user's addon as a module. Its errors are logged, and not raised."""
        return script.load_script(str(path))

    def add_script(self, module: object) -> None:
        self.add(module)
        every_option = set(self.master.options.keys())
        self.master.addons.invoke_addon_sync(module, hooks.ConfigureHook(every_option))

    async def start_addons(self) -> None:
        await self.master.running()

    async def stop_addons(self) -> None:
        await self.master.done()


class _Transports:
    """Puts a `PacedReader` on each connection to the API, and notes which clients have TLS."""

    name = "restmeter_transports"

    def __init__(self, server: Any) -> None:
        self._server = server

    def client_connected(self, client: Any) -> None:
        handler = self._server.connections.get(client.id)
        if handler and handler.transports[client].writer.get_extra_info("ssl_object"):
            client.timestamp_tls_setup = time.time()

    def server_connected(self, data: Any) -> None:
        if handler := self._server.connections.get(data.client.id):
            streams = handler.transports[data.server]
            streams.reader = PacedReader.take_over(streams.reader, streams.writer.transport)


class _ApiTls(tlsconfig.TlsConfig):
    """TLS towards the API only, so that no certificate authority is made in the user's home."""

    name = "tlsconfig"

    def configure(self, updated: Any) -> None:
        """Load no certificates."""

    def request(self, flow: Any) -> None:
        """Serve no revocation list, as mitmproxy 12 would for its own authority."""

    def tls_start_client(self, tls_start: Any) -> None:
        """Take no TLS within the TLS that `greeting` has taken off."""
