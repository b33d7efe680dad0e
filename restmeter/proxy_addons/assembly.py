"""Puts a recording together from its parts, for `restmeter record` and for attached images."""

from __future__ import annotations

import logging
import os
import re
import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .api_output import SERVER_LOG, WholeLines
from .file_follower import FileFollower
from .folder import open_output
from .launcher import Proxy, serve
from .recorder import Recorder
from .redaction.keys import KEY_VARIABLE
from .supervisor import Supervisor

_KEEP_FRAMES = "-XX:-OmitStackTraceInFastThrow"  # or hot code throws exceptions without them
_LAST_QUIET_S = 0.2  # of the server's log, before the recording ends


@dataclass(frozen=True)
class Coverage:
    """Which classes JaCoCo measures, how often, and where its agent is."""

    classes: Sequence[Path]
    interval_s: float
    cli_jar: Path | None
    agent_jar: Path | None = None  # to add to the command; None if the API has its agent
    agent: tuple[str, int] | None = None  # None takes a free port on loopback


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
) -> int:
    """Record until stopped. Returns the command's exit status, or 0 without a command."""
    addons: list[object] = []
    last_dump = None
    if account:
        from .auth.addon import Auth

        addons.append(Auth(account, proxy.target))
    if coverage:
        from .coverage.sampler import CoverageSampler

        agent = coverage.agent or _free_address()
        sampler = CoverageSampler(
            recorder.out,
            agent,
            coverage.classes,
            coverage.interval_s,
            lambda: recorder.log.count if recorder.log else 0,
            coverage.cli_jar,
        )
        addons.append(sampler)
        last_dump = sampler.sample_now
        if coverage.agent_jar:
            environment = _with_agent(environment, coverage.agent_jar, agent)
    api = None
    if command:
        # A debug page may print the API's environment.
        environment = {name: text for name, text in environment.items() if name != KEY_VARIABLE}
        api = Supervisor(command, environment, proxy.target, recorder.out, recorder.output)
        recorder.catch_ups.append(api.catch_up)
    with ExitStack() as stack:

        def follow_and_announce(url: str) -> None:
            if server_log and not api:  # only now, so that a failed start leaves nothing
                _follow(server_log, recorder, stack)
            listening(url)

        if server_log and api:
            _follow(server_log, recorder, stack)
        serve(proxy, recorder, follow_and_announce, addons, api, last_dump)
    return api.status if api else 0


def has_agent(command: Sequence[str], environment: Mapping[str, str]) -> bool:
    """Whether a command starts a JaCoCo agent of its own, since a JVM cannot have two."""
    options = [environment.get(name, "") for name in ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS")]
    return any(re.search(r"-javaagent:[^=]*jacoco", text) for text in [*command, *options])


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


def _free_address() -> tuple[str, int]:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return "127.0.0.1", server.getsockname()[1]


def _with_agent(
    environment: Mapping[str, str], jar: Path, address: tuple[str, int]
) -> dict[str, str]:
    option = f"-javaagent:{jar.resolve()}=output=tcpserver,address={address[0]},port={address[1]}"
    if re.search(r"[\s']", option):
        option = f'"{option}"'
    # First, so that it sees classes as they are on disk, before another agent changes them.
    options = f"{option} {_KEEP_FRAMES} {environment.get('JAVA_TOOL_OPTIONS', '')}".strip()
    return {**environment, "JAVA_TOOL_OPTIONS": options}
