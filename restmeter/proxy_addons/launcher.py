"""A reverse proxy with only the parts of mitmproxy that recording needs."""

from __future__ import annotations

import asyncio
import gc
import logging
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from mitmproxy import hooks, options
from mitmproxy.addons import core, disable_h2c, next_layer, proxyserver, script, tlsconfig
from mitmproxy.master import Master

from .folder import RecordingError
from .patches import layers, tuning
from .recorder import Recorder
from .supervisor import STOP_SIGNALS, Supervisor

_GC_OBJECTS = 5000  # so that most requests are over before a collection looks at them


@dataclass(frozen=True)
class Proxy:
    target: str  # scheme, host and port
    host: str
    port: int
    scripts: Sequence[Path] = ()
    timeout: float | None = None
    insecure: bool = False
    ca_file: Path | None = None


def serve(
    proxy: Proxy,
    recorder: Recorder,
    listening: Callable[[str], None],
    addons: Sequence[object] = (),
    api: Supervisor | None = None,
    before_api_stops: Callable[[], object] | None = None,
) -> None:
    """Record until `api` ends or, without one, until SIGTERM, SIGINT or SIGHUP.

    `listening` is given the URL that clients use. `addons` go after the user's scripts.
    """

    async def record() -> None:
        master = _master(proxy, recorder, addons, console)
        if api:
            api.start()
        else:
            _stop_on_signals(master)
        opened = False
        try:
            if api and not await api.ready():
                return
            url = await _listen(master.addons.get("proxyserver"), proxy)
            recorder.open()
            opened, console.starting = True, False
            await master.running()
            gc.freeze()  # what is loaded by now stays, and need not be searched for garbage
            gc.set_threshold(_GC_OBJECTS)
            listening(url)
            stopped = master.should_exit
            await (api.watch(before_api_stops, stopped) if api else stopped.wait())
        finally:
            if api:
                await api.stop()
            if opened:
                await master.done()
            logging.getLogger("asyncio").disabled = True  # it reports each open connection

    root, console = logging.getLogger(), _Console()
    root.addHandler(console)
    root.setLevel(logging.INFO)  # what users' addons log is shown, as under mitmdump
    logging.getLogger("mitmproxy").setLevel(logging.WARNING)
    try:
        _run(record())
    finally:
        root.removeHandler(console)
    if recorder.failure:
        raise recorder.failure


def _run(main: Coroutine[Any, Any, None]) -> None:
    try:
        run = import_module("uvloop").run
    except (ImportError, AttributeError):  # it is optional, and old versions have no `run`
        run = asyncio.run
    run(main)


def _master(proxy: Proxy, recorder: Recorder, addons: Sequence[object], console: _Console) -> Any:
    master: Any = Master(options.Options())
    parts: list[Any] = [core.Core, disable_h2c.DisableH2C, proxyserver.Proxyserver]
    master.addons.add(*[part() for part in [*parts, next_layer.NextLayer, _ApiTls]], recorder)
    master.options.update(
        mode=[f"reverse:{proxy.target}"],
        listen_host=proxy.host,
        listen_port=proxy.port,
        connection_strategy="lazy",  # or a refused connection would end before its request is read
        http2=False,
        ssl_insecure=proxy.insecure,
        ssl_verify_upstream_trusted_ca=str(proxy.ca_file) if proxy.ca_file else None,
    )
    layers.install(recorder, proxy.timeout)
    tuning.install(master)
    for path in proxy.scripts:
        _load(master, path, console)
    master.addons.add(*addons)
    return master


def _stop_on_signals(master: Any) -> None:
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            master.event_loop.add_signal_handler(number, master.should_exit.set)


async def _listen(server: Any, proxy: Proxy) -> str:
    host = f"[{proxy.host}]" if ":" in proxy.host else proxy.host
    if not await server.setup_servers():
        error = next(iter(server.servers)).last_exception
        known = isinstance(error, OSError) and (error.errno or 0) > 0
        cause = os.strerror(error.errno) if known else error
        raise RecordingError(
            f"cannot listen on {host}:{proxy.port}: {cause}. "
            "Choose another address with --listen; port 0 takes any free port."
        )
    return f"http://{host}:{server.listen_addrs()[0][1]}"


def _load(master: Any, path: Path, console: _Console) -> None:
    console.error = None
    module = script.load_script(str(path))  # which logs its errors instead of raising them
    try:
        if console.error:
            raise console.error
        master.addons.add(module)
        master.addons.invoke_addon_sync(module, hooks.ConfigureHook(set(master.options.keys())))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise RecordingError(
            f"cannot load the addon {path}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
        ) from error


class _ApiTls(tlsconfig.TlsConfig):
    """TLS towards the API only, so that no certificate authority is made in the user's home."""

    name = "tlsconfig"

    def configure(self, updated: Any) -> None:
        """Load no certificates."""

    def request(self, flow: Any) -> None:
        """Serve no revocation list, as mitmproxy 12 would for its own authority."""

    def tls_start_client(self, tls_start: Any) -> None:
        logging.warning("A client tried HTTPS. Give it the proxy's http:// address.")


class _Console(logging.Handler):
    """Prints what mitmproxy and addons log. Errors at the start are kept, to be raised instead."""

    starting = True
    error: BaseException | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == "restmeter" and logging.getLogger("restmeter").handlers:
            return
        if (
            self.starting
            and record.levelno >= logging.ERROR
            and record.name not in ("root", "restmeter")
        ):
            self.error = record.exc_info[1] if record.exc_info else None
        else:  # messages may quote traffic, which must not steer the terminal
            text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", self.format(record))
            print(text, file=sys.stderr)
