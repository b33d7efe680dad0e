"""Applies each patch if mitmproxy has what it needs, and says what follows if not.

Without a patch that keeps requests from being lost, nothing is recorded: a log with unknown gaps
would give wrong numbers that look right. Without a patch for speed, the recording goes on.
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mitmproxy import version

from ..folder import RecordingError
from . import inventory, mitmdump, stock_heads
from .targets import find_changed_signatures, find_missing

if TYPE_CHECKING:
    from ..recorder import Recorder
    from .embedding import EmbeddedProxy

TESTED_VERSION = "12.3.1" if sys.version_info >= (3, 12) else "11.0.2"

_NO_PROXY = "restmeter needs that to run the proxy"
_LOST_BY_LAYERS = (
    "Without that, malformed requests, streamed or broken-off bodies and answers that follow a "
    "1xx could be lost"
)
_LOST_IN_MITMDUMP = (
    "Without that, requests could be lost when a script is reloaded, or another script answers them"
)


def build_proxy(
    recorder: Recorder,
    *,
    target: str,
    timeout: float | None,
    insecure: bool,
    ca_file: Path | None,
) -> tuple[EmbeddedProxy, list[str]]:
    """A patched proxy without a port, and a notice for each speed patch left out."""
    _require(find_missing(inventory.EMBEDDING), _NO_PROXY)
    _require(find_missing([*inventory.LAYERS, *inventory.API_SIDE]), _LOST_BY_LAYERS)
    from . import layers
    from .embedding import EmbeddedProxy

    _require(find_changed_signatures(*layers.SUBCLASSES), _LOST_BY_LAYERS)
    proxy = EmbeddedProxy(recorder, target, insecure, ca_file)
    layers.install(recorder, timeout)
    obstacles = [_try_dispatch(proxy), _try_tuning(proxy.master)]
    return proxy, [
        f"{_lacks(missing)}, so recording is slower. Nothing is lost."
        for missing in obstacles
        if missing
    ]


def join_mitmdump(master: Any, first: Any, last: Any) -> None:
    """Put `first` before all the scripts of a stock mitmdump, and `last` after them."""
    _require(find_missing(inventory.MITMDUMP), _LOST_IN_MITMDUMP)
    if not mitmdump.surround_scripts(master, first, last):
        _require(["a ScriptLoader in its chain of addons"], _LOST_IN_MITMDUMP)
    if not find_missing(inventory.STOCK_HTTP2):  # it is missing before version 7
        from . import stock_http2

        stock_http2.install()
    if not find_missing(inventory.STOCK_HEADS):  # it is missing from version 7 on
        stock_heads.install()


def _try_dispatch(proxy: EmbeddedProxy) -> list[str]:
    """Install the patch, or else return what it lacks."""
    if missing := find_missing(inventory.DISPATCH):
        return missing
    from . import dispatch

    if not (changed := dispatch.install(proxy.master)):
        proxy.call_at_once = dispatch.Handler.own.call
    return changed


def _try_tuning(master: Any) -> list[str]:
    """Install the patch, or else return what it lacks."""
    if missing := find_missing(inventory.TUNING):
        return missing
    from . import tuning

    return tuning.install(master)


def _require(missing: list[str], consequence: str) -> None:
    if missing:
        raise RecordingError(
            f"{_lacks(missing)}. {consequence}, so nothing is recorded. Install the version that "
            f"restmeter is tested with: pip install mitmproxy=={TESTED_VERSION}"
        )


def _lacks(missing: list[str]) -> str:
    return f"mitmproxy {version.VERSION} lacks {', '.join(missing)}"
