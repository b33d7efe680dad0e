"""Has the new clients of a stock mitmdump wait quietly while it is out of open files."""

from __future__ import annotations

import asyncio
import errno
import socket
import time
from typing import Any

_RETRY_S = 0.1


def let_clients_wait(master: Any, *, threaded: bool) -> None:
    """`threaded` is for mitmproxy 6 and earlier, whose server accepts on a thread of its own."""
    if threaded:
        master.server.socket = _PatientListener(master.server.socket)
        return
    # asyncio tries again by itself, but logs a traceback each time.
    loop = asyncio.get_event_loop()
    report = loop.get_exception_handler() or type(loop).default_exception_handler

    def report_others(loop: Any, context: dict[str, Any]) -> None:
        lacks_files = getattr(context.get("exception"), "errno", None) == errno.EMFILE
        if not (lacks_files and "socket" in context):
            report(loop, context)

    loop.set_exception_handler(report_others)


class _PatientListener:
    """Stands for the socket of a server whose thread would end at the first failed `accept`."""

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener

    def __getattr__(self, name: str) -> Any:
        return getattr(self._listener, name)

    def accept(self) -> tuple[socket.socket, Any]:
        while True:
            try:
                return self._listener.accept()
            except OSError as error:
                if error.errno != errno.EMFILE:
                    raise
                time.sleep(_RETRY_S)
