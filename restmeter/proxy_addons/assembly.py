"""Puts a recording together from its parts, for `restmeter record` and for attached images."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from .api_output import SERVER_LOG, WholeLines
from .api_process import ApiProcess
from .coverage.runtime import Coverage
from .file_follower import FileFollower
from .folder import open_output
from .launcher import Proxy, serve
from .recorder import Recorder
from .supervisor import Supervisor

_LAST_QUIET_S = 0.2  # of the server's log, before the recording ends


def run(
    proxy: Proxy,
    recorder: Recorder,
    listening: Callable[[str], None],
    *,
    coverage: Coverage | None = None,
    account: dict[str, Any] | None = None,
    command: Sequence[str] = (),
    environment: Mapping[str, str] = os.environ,
    server_log: Path | None = None,
    reflection: bool = False,
) -> int:
    """Record until stopped. Returns the command's exit status, or 0 without a command."""
    addons: list[object] = []
    auth = ask_api = None
    if account:
        from .auth.addon import Auth

        addons.append(auth := Auth(account, proxy.target))
    if reflection:
        from .asking import ask_for_descriptors

        ask_api = partial(ask_for_descriptors, proxy.target, auth)
    sampler = api = None
    if coverage:
        from .coverage.registry import choose_runtime
        from .coverage.sampler import CoverageSampler
        from .coverage.turns import FirstRequest, Turns

        runtime = choose_runtime(coverage, command, environment)
        sampler = CoverageSampler(
            recorder.out, runtime, coverage, lambda: recorder.log.count if recorder.log else 0
        )
        recorder.watcher = Turns(sampler) if coverage.per_request else None
        addons += [recorder.watcher or FirstRequest(sampler), sampler]
    if command:
        api = ApiProcess(command, proxy.target, recorder.out, recorder.output)
        recorder.catch_ups.append(api.catch_up)
    with ExitStack() as stack:
        if sampler:
            stack.callback(sampler.close)

        def follow_and_announce(url: str) -> None:
            if server_log and not api:  # only now, so that a failed start leaves nothing
                _follow(server_log, recorder, stack)
            listening(url)

        if server_log and api:
            _follow(server_log, recorder, stack)
        supervisor = Supervisor(api) if api else None
        serve(
            proxy, recorder, follow_and_announce, addons, supervisor, sampler, environment, ask_api
        )
    return api.status if api else 0


def _follow(server_log: Path, recorder: Recorder, stack: ExitStack) -> None:
    """Keep what is added to the file in the run folder, until `stack` closes."""
    warn = logging.getLogger("restmeter").warning
    if recorder.output is None:
        warn("--server-log is not kept, since --redact cannot take the secrets out of it.")
        return
    sink = stack.enter_context(closing(open_output(recorder.output, recorder.out / SERVER_LOG)))
    lines = WholeLines(sink)
    follower = FileFollower(server_log, lines.add)
    recorder.catch_ups.append(follower.catch_up)

    @stack.callback
    def take_the_rest() -> None:
        follower.close(_LAST_QUIET_S)
        lines.flush()
        if follower.problem:
            warn("%s was never read: %s. Check --server-log.", server_log, follower.problem)
