"""The hooks that stand for RESTgym's script, in a container that `restmeter run` has started.

No signal reaches a mitmdump that a shell has put in the background, so the runner asks for the
recording's end with a file, and gets another once all is written.
"""

from __future__ import annotations

import asyncio
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from mitmproxy import ctx

from .drop_in import ADDON
from .folder import FINISH_ANSWER, FINISH_REQUEST

_POLL_S = 0.2
_OUT = Path("/results", *(os.environ.get(name, "") for name in ("API", "TOOL", "RUN")))


def load(loader: Any) -> None:
    options = json.loads(Path(__file__).with_name("restgym_options.json").read_bytes())
    ADDON.install(loader, {**options, "restmeter_out": str(_OUT)})


def running() -> None:
    ADDON.running()
    # Its lines for each request would break up the API's stack traces.
    ctx.options.flow_detail, ctx.options.termlog_verbosity = 0, "warn"
    _finish_when_asked()


def _finish_when_asked() -> None:
    is_asked = (_OUT / FINISH_REQUEST).exists()
    if is_asked:
        ADDON.finish()
    _hand_over([*_OUT.rglob("*")] if is_asked else [*_OUT.glob("*/")])
    if is_asked:
        (_OUT / FINISH_ANSWER).touch()
    else:
        asyncio.get_event_loop().call_later(_POLL_S, _finish_when_asked)


def _hand_over(paths: list[Path]) -> None:
    """Give what root has written to the run folder's owner, who could not delete it otherwise."""
    owner = _OUT.stat()
    for path in paths:
        with suppress(OSError):
            if path.lstat().st_uid != owner.st_uid:
                os.lchown(path, owner.st_uid, owner.st_gid)
