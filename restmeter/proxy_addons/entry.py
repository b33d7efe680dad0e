"""The entry point of an image from `restmeter attach`. Its arguments are the API's command."""

from __future__ import annotations

import glob
import json
import math
import os
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .coverage.code_filter import CodeFilter
from .coverage.runtime import Coverage
from .folder import RecordingError, is_folder_name
from .supervisor import SIGNALS

SETTINGS_FORMAT = 1
REFLECTION_VARIABLE = "RESTMETER_REFLECTION"  # by which an experiment asks for that
_HOME = Path(__file__).resolve().parents[1]


def main(command: list[str]) -> int:
    if os.getpid() == 1:
        _fork_from_init()
    try:
        return _record(command, _read_settings(), _first_environment())
    except RecordingError as error:
        print(f"restmeter: {error}", file=sys.stderr)
        return 2


def _fork_from_init() -> None:
    """Leave process 1 behind, to pass signals on and to reap orphans. Returns in the child."""
    heard = {*SIGNALS, signal.SIGCHLD}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, heard)
    recorder = os.fork()
    if recorder == 0:
        os.setsid()  # or Ctrl-C would reach it twice
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return
    while True:
        number = signal.sigwait(heard)
        if number != signal.SIGCHLD:
            os.kill(recorder, number)
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == recorder:
                code = os.waitstatus_to_exitcode(ended[1])
                os._exit(128 - code if code < 0 else code)


def _record(command: list[str], settings: dict[str, Any], environment: dict[str, str]) -> int:
    from .assembly import run
    from .launcher import Proxy
    from .recorder import Recorder

    if not command:
        raise RecordingError("there is no command to start the API. Give one after the image.")
    now = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
    defaults = {"api": settings["api"], "tool": "unknown", "run": now}
    facts: dict[str, Any] = {
        key: _name_from_environment(key.upper(), value) for key, value in defaults.items()
    }
    out = Path(settings["results"], *facts.values())
    if minutes := os.environ.get("TIME_BUDGET"):
        facts["budget_s"] = _budget_seconds(minutes)
    _check_writable(out)
    coverage = _plan_coverage(settings)
    if coverage and command[0].endswith("/java"):  # reports are made with the API's Java
        os.environ["PATH"] = ":".join([str(Path(command[0]).parent), *os.get_exec_path()])
    scripts = [_HOME / name for name in settings["addons"]]
    host, port = settings["listen"]
    proxy = Proxy(
        settings["target"], host, port, scripts, keep_host=bool(settings.get("keep_host"))
    )
    recorder = Recorder(out, facts, settings["max_body"])
    if settings.get("redaction") is not None:
        from .redaction.recording import RecordingRedactor

        recorder.redact(RecordingRedactor(settings["redaction"], str(_HOME / "settings.json")))
    return run(
        proxy,
        recorder,
        lambda url: print(f"Recording {url} -> {proxy.target} into {out}", file=sys.stderr),
        coverage=coverage,
        account=settings["account"],
        command=command,
        environment=environment,
        reflection=bool(settings.get("reflection") or os.environ.get(REFLECTION_VARIABLE)),
    )


def _read_settings() -> dict[str, Any]:
    path = _HOME / "settings.json"
    try:
        settings: dict[str, Any] = json.loads(path.read_bytes())
        if settings["format"] == SETTINGS_FORMAT:
            return settings
        cause = f"it has format {settings['format']}, and this image knows {SETTINGS_FORMAT}"
    except (OSError, ValueError, LookupError, TypeError) as error:
        cause = str(error)
    raise RecordingError(f"cannot use {path}: {cause}. Run restmeter attach again.")


def _first_environment() -> dict[str, str]:
    """The environment as the engine gave it, without the locale that Python adds to its own."""
    entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    return dict(entry.split("=", 1) for entry in entries if "=" in entry[1:])


def _name_from_environment(variable: str, default: str) -> str:
    name = os.environ.get(variable) or default
    if not is_folder_name(name):
        raise RecordingError(f"{variable} is {name!r}, but must be the name of one folder.")
    return name


def _budget_seconds(minutes: str) -> float:
    try:
        if 0 < (seconds := float(minutes) * 60) < math.inf:
            return seconds
    except ValueError:
        pass
    raise RecordingError(f"TIME_BUDGET is {minutes!r}, but must be minutes above zero, such as 60.")


def _check_writable(out: Path) -> None:
    nearest = next(path for path in (out, *out.parents) if os.path.exists(path))  # noqa: PTH110
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise RecordingError(
            f"user {os.getuid()} cannot write to {nearest}. Let that user write to the folder "
            'that you mount, or run the container with --user "$(id -u)".'
        )


def _plan_coverage(settings: dict[str, Any]) -> Coverage | None:
    classes = _find_paths(settings["classes"], "--classes naming the API's jar or class folder")
    code = _find_paths(settings.get("code", ()), "--code naming the API's sources")
    if not classes and not code:
        return None
    return Coverage(
        settings["interval_s"],
        classes,
        code,
        CodeFilter(settings.get("code_include", ()), settings.get("code_exclude", ())),
        settings.get("per_request", False),
        _HOME / "jacoco-cli.jar",
        _HOME / "jacoco-agent.jar",
        bundled=_HOME.parent / "runtime/coverage",
    )


def _find_paths(patterns: Sequence[str], remedy: str) -> list[Path]:
    found = []
    for pattern in patterns:
        paths = [pattern] if Path(pattern).exists() else sorted(glob.glob(pattern))  # noqa: PTH207
        if not paths:
            raise RecordingError(
                f"this image has no {Path(pattern).absolute()}. Run restmeter attach again, with "
                f"{remedy} inside the image."
            )
        found += [Path(path).absolute() for path in paths]
    return found


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
