"""Checks the options that ask for code coverage while recording."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from restmeter.config.addresses import LOOPBACK, parse_address
from restmeter.config.durations import parse_duration
from restmeter.errors import RestmeterError

if TYPE_CHECKING:
    from restmeter.proxy_addons.assembly import Coverage


def plan_sampling(
    command: Sequence[str],
    classes: Sequence[Path] = (),
    jacoco: str | None = None,
    interval: str = "5s",
    jacoco_agent: Path | None = None,
    jacoco_cli: Path | None = None,
) -> "Coverage | None":
    """What to sample and how, with JaCoCo's jars found. None if no coverage is asked for."""
    seconds = parse_duration(interval, "--interval")
    agent = None if jacoco is None else parse_address(jacoco, "--jacoco", 6300)
    if not classes:
        if agent or jacoco_agent or jacoco_cli:
            raise RestmeterError(
                "code coverage needs the API's class files. Add --classes with its jar or folder."
            )
        return None
    from restmeter.proxy_addons.assembly import Coverage, has_agent

    adds_agent = bool(command) and not has_agent(command, os.environ)
    if not adds_agent and not agent:
        raise RestmeterError(
            "--classes needs --jacoco HOST:PORT, where the API's JaCoCo agent listens. Or end with "
            "-- and a command that starts the API without an agent, and restmeter adds one."
        )
    if not adds_agent and jacoco_agent:
        raise RestmeterError("the API has its own JaCoCo agent. Leave out --jacoco-agent.")
    if agent and (agent[1] == 0 or (adds_agent and agent[0] not in LOOPBACK)):
        raise RestmeterError(
            f"--jacoco is {jacoco!r}, but needs a port above 0, and an agent that restmeter adds "
            "listens only on loopback. Try 127.0.0.1:6300."
        )
    from restmeter.capture.jacoco import agent_jar, cli_jar

    jar = agent_jar(jacoco_agent) if adds_agent else None
    return Coverage(classes, seconds, cli_jar(jacoco_cli), jar, agent)
