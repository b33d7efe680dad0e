"""Starts the recording proxy and, if asked, the API, and runs them until they are stopped."""

from __future__ import annotations

import asyncio
import gc
import logging
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import open_files
from .folder import RecordingError
from .greeting import Greeter
from .http2.client_connection import Http2Proxy
from .http2.exchange import Services
from .links import Links
from .listener import Listener
from .patches import checked
from .recorder import Recorder
from .supervisor import STOP_SIGNALS, Supervisor
from .tls import CERTIFICATE, Certificate

if TYPE_CHECKING:
    from .coverage.sampler import CoverageSampler
    from .patches.embedding import EmbeddedProxy

_GC_OBJECTS = 5000  # so that most requests are over before a collection looks at them


@dataclass(frozen=True)
class Proxy:
    """Where the proxy listens, where it sends requests, and how."""

    target: str  # scheme, host and port
    host: str
    port: int
    scripts: Sequence[Path] = ()
    timeout: float | None = None
    insecure: bool = False
    ca_file: Path | None = None
    keep_host: bool = False


def serve(
    proxy: Proxy,
    recorder: Recorder,
    listening: Callable[[str], None],
    addons: Sequence[object] = (),
    api: Supervisor | None = None,
    sampler: CoverageSampler | None = None,
    environment: Mapping[str, str] = os.environ,
    ask_api: Callable[[], dict[str, bytes]] | None = None,
) -> None:
    """Record until `api` ends or, without one, until SIGTERM, SIGINT or SIGHUP.

    `listening` is given the URL that clients use. `addons` go after the user's scripts.
    `ask_api` is called before any client is served, and returns files for the run folder.
    """

    async def record() -> None:
        mitmproxy, notices = checked.build_proxy(
            recorder,
            target=proxy.target,
            timeout=proxy.timeout,
            insecure=proxy.insecure,
            ca_file=proxy.ca_file,
        )
        recorder.links = Links(proxy.target, "kept" if proxy.keep_host else "target")
        for path in proxy.scripts:
            _load_script(mitmproxy, path, console)
        mitmproxy.add(*addons)
        prepared = sampler.start(environment) if sampler else environment
        if api:
            api.start(prepared)
        else:
            _stop_on_signals(mitmproxy.should_exit)
        opened = False
        try:
            if api and not await api.ready():
                return
            if sampler:
                await asyncio.to_thread(sampler.confirm)
            files = await asyncio.to_thread(ask_api) if ask_api else {}
            listener, url = _listen(proxy)
            greeter = _make_greeter(proxy, recorder, mitmproxy)
            recorder.open(files | {CERTIFICATE: greeter.certificate.pem})
            opened, console.starting = True, False
            await mitmproxy.start_addons()
            gc.freeze()  # what is loaded by now stays, and need not be searched for garbage
            gc.set_threshold(_GC_OBJECTS)
            listener.start(greeter.serve, recorder, open_files.raise_limit())
            listening(url)
            for notice in notices:
                logging.getLogger("restmeter").warning("%s", notice)
            stopped = mitmproxy.should_exit
            before_signal = sampler.before_signal if sampler else None
            await (api.watch(before_signal, stopped) if api else stopped.wait())
        finally:
            if api:
                await api.stop()
            if opened:
                await mitmproxy.stop_addons()
            logging.getLogger("asyncio").disabled = True  # it reports each open connection

    root, console = logging.getLogger(), _Console()
    root.addHandler(console)
    root.setLevel(logging.INFO)  # what users' addons log is shown, as under mitmdump
    logging.getLogger("mitmproxy").setLevel(logging.WARNING)
    try:
        _run_event_loop(record())
    finally:
        root.removeHandler(console)
    if recorder.failure:
        raise recorder.failure


def _make_greeter(proxy: Proxy, recorder: Recorder, mitmproxy: EmbeddedProxy) -> Greeter:
    http2 = Http2Proxy(Services(recorder, mitmproxy.call_hook, proxy.timeout), proxy.target)
    return Greeter(Certificate(proxy.host), mitmproxy.serve, http2.serve)


def _run_event_loop(main: Coroutine[Any, Any, None]) -> None:
    try:
        run = import_module("uvloop").run
    except (ImportError, AttributeError):  # it is optional, and old versions have no `run`
        run = asyncio.run
    run(main)


def _stop_on_signals(should_exit: asyncio.Event) -> None:
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            asyncio.get_running_loop().add_signal_handler(number, should_exit.set)


def _listen(proxy: Proxy) -> tuple[Listener, str]:
    """Open the proxy's port, and return it with the URL that clients use."""
    host = f"[{proxy.host}]" if ":" in proxy.host else proxy.host
    try:
        listener = Listener(proxy.host, proxy.port)
    except (OSError, UnicodeError) as error:
        number = (error.errno or 0) if isinstance(error, OSError) else 0
        cause = os.strerror(number) if number > 0 else error
        raise RecordingError(
            f"cannot listen on {host}:{proxy.port}: {cause}. "
            "Choose another address with --listen; port 0 takes any free port."
        ) from error
    return listener, f"http://{host}:{listener.port}"


def _load_script(mitmproxy: EmbeddedProxy, path: Path, console: _Console) -> None:
    console.error = None
    module = mitmproxy.import_script(path)
    try:
        if console.error:
            raise console.error
        mitmproxy.add_script(module)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise RecordingError(
            f"cannot load the addon {path}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
        ) from error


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
