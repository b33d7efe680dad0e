"""Checks the options that ask for code coverage while recording."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from restmeter.config.addresses import LOOPBACK, parse_address
from restmeter.config.durations import parse_duration
from restmeter.errors import RestmeterError
from restmeter.proxy_addons.coverage.code_filter import CodeFilter
from restmeter.proxy_addons.coverage.runtime import Coverage


def plan_sampling(
    command: Sequence[str],
    *,
    classes: Sequence[Path] = (),
    code: Sequence[Path] = (),
    code_include: Sequence[str] = (),
    code_exclude: Sequence[str] = (),
    per_request: bool = False,
    jacoco: str | None = None,
    interval: str = "5s",
    jacoco_agent: Path | None = None,
    jacoco_cli: Path | None = None,
) -> Coverage | None:
    """What to sample and how, with JaCoCo's jars found. None if no coverage is asked for."""
    seconds = parse_duration(interval, "--interval")
    code_filter = CodeFilter(tuple(code_include), tuple(code_exclude))
    has_jacoco_options = bool(jacoco or jacoco_agent or jacoco_cli)
    check_code_options(bool(classes), bool(code), has_jacoco_options, code_filter, per_request)
    coverage = Coverage(seconds, classes, code, code_filter, per_request)
    if classes:
        return _with_jacoco(coverage, command, jacoco, jacoco_agent, jacoco_cli)
    if has_jacoco_options:
        raise RestmeterError(
            "code coverage needs the API's class files. Add --classes with its jar or folder."
        )
    if code and not command:
        raise RestmeterError(
            "--code measures an API that restmeter starts. End with -- and the API's command."
        )
    return coverage if code else None


def check_code_options(
    has_classes: bool,
    has_code: bool,
    has_jacoco_options: bool,
    code_filter: CodeFilter,
    per_request: bool,
) -> None:
    """Refuse options that contradict each other, or that have no code to apply to."""
    if has_code and (has_classes or has_jacoco_options):
        raise RestmeterError(
            "--code is for Python, Node.js and Go, while --classes and JaCoCo's options are for a "
            "JVM. Keep one kind."
        )
    given = {
        "--per-request": per_request,
        "--code-include": code_filter.include,
        "--code-exclude": code_filter.exclude,
    }
    for option, value in given.items():
        if value and not (has_code or has_classes):
            raise RestmeterError(
                f"{option} needs code to measure. Add --code with the API's sources or, for a JVM, "
                "--classes with its jar."
            )


def _with_jacoco(
    coverage: Coverage,
    command: Sequence[str],
    jacoco: str | None,
    own_agent: Path | None,
    own_cli: Path | None,
) -> Coverage:
    from restmeter.capture.jacoco import agent_jar, cli_jar
    from restmeter.proxy_addons.coverage.jvm.runtime import has_agent

    agent = None if jacoco is None else parse_address(jacoco, "--jacoco", 6300)
    adds_agent = bool(command) and not has_agent(command, os.environ)
    if not adds_agent and not agent:
        raise RestmeterError(
            "--classes needs --jacoco HOST:PORT, where the API's JaCoCo agent listens. Or end with "
            "-- and a command that starts the API without an agent, and restmeter adds one."
        )
    if not adds_agent and own_agent:
        raise RestmeterError("the API has its own JaCoCo agent. Leave out --jacoco-agent.")
    if agent and (agent[1] == 0 or (adds_agent and agent[0] not in LOOPBACK)):
        raise RestmeterError(
            f"--jacoco is {jacoco!r}, but needs a port above 0, and an agent that restmeter adds "
            "listens only on loopback. Try 127.0.0.1:6300."
        )
    jar = agent_jar(own_agent) if adds_agent else None
    return replace(coverage, cli_jar=cli_jar(own_cli), agent_jar=jar, agent=agent)
