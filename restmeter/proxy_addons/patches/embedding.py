"""Runs mitmproxy inside our own process, with only the addons that recording needs."""

from __future__ import annotations

import asyncio
import logging
from pathlib import Path
from typing import Any

from mitmproxy import hooks, options
from mitmproxy.addons import core, disable_h2c, next_layer, proxyserver, script, tlsconfig
from mitmproxy.master import Master

from ..recorder import Recorder


class EmbeddedProxy:
    """mitmproxy as a reverse proxy, for one recording. Make it inside the running event loop."""

    def __init__(
        self,
        recorder: Recorder,
        target: str,
        host: str,
        port: int,
        insecure: bool,
        ca_file: Path | None,
    ) -> None:
        master: Any = Master(options.Options())
        self.master = master
        self.should_exit: asyncio.Event = master.should_exit
        parts: list[Any] = [core.Core, disable_h2c.DisableH2C, proxyserver.Proxyserver]
        self.add(*[part() for part in [*parts, next_layer.NextLayer, _ApiTls]], recorder)
        master.options.update(
            mode=[f"reverse:{target}"],
            listen_host=host,
            listen_port=port,
            # Or a refused connection would end before its request is read.
            connection_strategy="lazy",
            http2=False,
            ssl_insecure=insecure,
            ssl_verify_upstream_trusted_ca=str(ca_file) if ca_file else None,
        )

    def add(self, *addons: object) -> None:
        self.master.addons.add(*addons)

    def import_script(self, path: Path) -> object:
        """A user's addon as a module. Its errors are logged, and not raised."""
        return script.load_script(str(path))

    def add_script(self, module: object) -> None:
        self.add(module)
        every_option = set(self.master.options.keys())
        self.master.addons.invoke_addon_sync(module, hooks.ConfigureHook(every_option))

    async def listen(self) -> int:
        """Open the port and return its number, or raise whatever prevented that."""
        server = self.master.addons.get("proxyserver")
        if not await server.setup_servers():
            raise next(iter(server.servers)).last_exception
        return int(server.listen_addrs()[0][1])

    async def start_addons(self) -> None:
        await self.master.running()

    async def stop_addons(self) -> None:
        await self.master.done()


class _ApiTls(tlsconfig.TlsConfig):
    """TLS towards the API only, so that no certificate authority is made in the user's home."""

    name = "tlsconfig"

    def configure(self, updated: Any) -> None:
        """Load no certificates."""

    def request(self, flow: Any) -> None:
        """Serve no revocation list, as mitmproxy 12 would for its own authority."""

    def tls_start_client(self, tls_start: Any) -> None:
        logging.warning("A client tried HTTPS. Give it the proxy's http:// address.")
