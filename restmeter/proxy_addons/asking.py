"""`--spec reflection`: asks the API for its descriptors before any client is served."""

from __future__ import annotations

import socket
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from .addresses import address_of
from .reflection import DESCRIPTORS, fetch_descriptors
from .tls import api_context

if TYPE_CHECKING:
    from .auth.addon import Auth

_PATIENCE_S, _POLL_S = 10, 0.05  # for an API that was started together with the recorder


def ask_for_descriptors(target: str, auth: Auth | None) -> dict[str, bytes]:
    """The file for the run folder, by its name. No run is left behind if this fails."""
    _await_port(target)
    headers = auth.credentials_for_own_call().in_headers(()) if auth else ()
    tls = api_context(["h2"]) if target.startswith("https:") else None
    return {DESCRIPTORS: fetch_descriptors(target, tls=tls, headers=headers)}


def _await_port(target: str) -> None:
    address, deadline = address_of(target), time.monotonic() + _PATIENCE_S
    with suppress(OSError):  # the call itself will say what is wrong
        while time.monotonic() < deadline:
            with suppress(ConnectionRefusedError), socket.create_connection(address, _PATIENCE_S):
                return
            time.sleep(_POLL_S)
