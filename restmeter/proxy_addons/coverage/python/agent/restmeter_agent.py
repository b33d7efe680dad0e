"""Runs coverage.py inside each of the API's Python processes, and hands its data to the hub.

It uses the bare `_socket` and `_thread`, so that gevent's patches neither reach nor notice it.
"""

from __future__ import annotations

import _socket
import atexit
import copy
import importlib.util
import json
import os
import sys
import sysconfig
from _thread import allocate_lock, start_new_thread
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any


def start() -> None:
    """Begin to measure this process. Whatever goes wrong, the process goes on."""
    if settings := os.environ.get("RESTMETER_COVERAGE"):
        try:
            Agent(json.loads(settings))
        except ConnectionError:
            pass  # the recording is over
        except Exception as error:
            print(f"restmeter: {sys.executable} cannot be measured: {error}", file=sys.stderr)


def import_coverage(folder: str) -> Any:
    """The coverage.py in that folder, without the folder's other packages."""
    spec = importlib.util.spec_from_file_location("coverage", Path(folder, "coverage/__init__.py"))
    assert spec
    assert spec.loader
    sys.modules["coverage"] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules["coverage"]
        raise
    return module


class Agent:
    """Measures this process, and those that it forks, until they end."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._lock = allocate_lock()
        self._arcs: dict[str, Any] = {}
        reply = self._connect()
        try:
            if "refusal" in reply:
                raise RuntimeError(reply["refusal"])
            self._collector = _start_coverage(reply["coverage"], settings["roots"])
        except BaseException:
            self._socket.close()
            raise
        # How the collector packs its data changes with its version, so a twin of it unpacks that.
        self._twin = copy.copy(self._collector)
        vars(self._twin).update(covdata=self, tracers=[], _activity=lambda: True)
        start_new_thread(self._serve, (self._socket,))
        os.register_at_fork(after_in_child=self._rejoin)
        atexit.register(self._leave_last_message)
        exit_at_once = os._exit

        def leave_and_exit(status: int) -> Any:
            self._leave_last_message()
            exit_at_once(status)

        os._exit = leave_and_exit

    def add_arcs(self, arcs: dict[str, Any]) -> None:
        """Called by the twin, as is the next method."""
        self._arcs = arcs

    def add_file_tracers(self, tracers: object) -> None:
        """There are no plugins."""

    def _connect(self) -> dict[str, str]:
        self._socket = _socket.socket(_socket.AF_INET, _socket.SOCK_STREAM)
        self._socket.settimeout(None)
        self._socket.connect(("127.0.0.1", self._settings["port"]))
        self._socket.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        greeting = {"mailbox": self._settings["mailbox"], **_describe_interpreter()}
        self._socket.sendall(json.dumps(greeting).encode() + b"\n")
        reply = b""
        while not reply.endswith(b"\n"):  # a question may follow, and is for the thread to read
            if not (byte := self._socket.recv(1)):
                raise ConnectionError("the recording is over")
            reply += byte
        return dict(json.loads(reply))

    def _rejoin(self) -> None:
        self._lock = allocate_lock()
        for arcs in self._collector.data.values():  # the parent hands those in
            arcs.clear()
        with suppress(OSError):
            self._socket.close()
            self._connect()
            start_new_thread(self._serve, (self._socket,))

    def _serve(self, connection: _socket.socket) -> None:
        with suppress(OSError):
            while connection.recv(1):
                with self._lock:
                    connection.sendall(self._take())

    def _leave_last_message(self) -> None:
        if self._lock.acquire(timeout=1):
            path = Path(self._settings["mailbox"], f"{os.getpid()}-{os.urandom(4).hex()}")
            with suppress(OSError):
                path.write_bytes(self._take())
                path.rename(f"{path}.json")
            self._lock.release()

    def _take(self) -> bytes:
        """The arcs since the last time. Other threads go on adding to the very same sets."""
        taken = {}
        for file, arcs in self._collector.data.copy().items():
            if arcs:
                taken[file] = arcs.copy()
                arcs -= taken[file]
        if not taken:
            return b"{}\n"
        self._twin.data = taken
        self._twin.flush_data()
        arcs = {file: sorted(pairs) for file, pairs in self._arcs.items()}
        message = {"executable": sys.executable, "arcs": arcs}
        return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def _start_coverage(folder: str, roots: list[str]) -> Any:
    coverage = import_coverage(folder)
    has_c_tracer = importlib.util.find_spec("coverage.tracer")
    # Without this, the lines after an `await` in SQLAlchemy, or a switch in gevent, are lost.
    has_greenlets = has_c_tracer and importlib.util.find_spec("greenlet")
    measurement = coverage.Coverage(
        data_file=None,
        config_file=False,
        branch=True,
        source=[str(root.parent if root.is_file() else root) for root in map(Path, roots)],
        concurrency=["thread", "greenlet"] if has_greenlets else ["thread"],
    )
    # sys.monitoring, the default from Python 3.14 on, tells of a line only once.
    measurement.set_option("run:core", "ctrace" if has_c_tracer else "pytrace")
    measurement._warn = lambda *_, **__: None  # the API's output is its own
    measurement.start()
    _outlast_ended_threads(measurement._collector)
    return measurement._collector


def _outlast_ended_threads(collector: Any) -> None:
    """Keep a server that starts a thread for each request from growing, and from hanging.

    coverage.py keeps the tracer of every thread that ever ran, and a tracer has a weak reference to
    its thread's greenlet. If greenlet frees that, it runs the reference's callback as a pending
    call, where Python 3.11 spins forever once another thread ends. So a tracer is let go with its
    thread, and holds the greenlet for as long as a frame keeps the tracer itself alive.
    """
    start_tracer = collector._start_tracer

    def start_thread_tracer() -> Any:
        tracer = start_tracer()
        del collector.tracers[1:]
        if current := collector.concur_id_func:
            tracer.concur_id_func = partial(current)
            # Twice, since greenlet searches the whole heap for a single reference.
            tracer.concur_id_func.kept_alive = current(), current()
        return tracer

    collector._start_tracer = start_thread_tracer


def _describe_interpreter() -> dict[str, str]:
    return {
        "executable": sys.executable,
        "version": "{}.{}".format(*sys.version_info),
        "suffix": sysconfig.get_config_var("EXT_SUFFIX"),  # of the C extensions that it can load
        "host": sysconfig.get_config_var("HOST_GNU_TYPE") or "",
    }
