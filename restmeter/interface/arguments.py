"""Checks the arguments of a Python call as click checks a command's options."""

import os
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import Any

from restmeter.errors import RestmeterError

_FILES = ("script", "ca_file", "auth", "jacoco_agent", "jacoco_cli")
_FILES_OR_FOLDERS = ("code", "classes")
_PATHS = (*_FILES, *_FILES_OR_FOLDERS, "source", "out", "server_log", "earlier", "minimize")
_DURATIONS = ("budget", "timeout", "interval", "log_wait")
_REPEATED = (
    *("script", "code", "classes", "code_include", "code_exclude"),
    *("host", "command", "operations", "spec"),
)
_FLAGS = ("insecure", "keep_host", "redact", "per_request", "allow_remote", "faults")
_NUMBERS = {"concurrency": (int,), "rate": (int, float)}


def checked_arguments(given: dict[str, Any]) -> dict[str, Any]:
    """The arguments in the types that a command passes on. One value may stand for a list."""
    if isinstance(given.get("command"), str):
        raise RestmeterError(
            f"command is {given['command']!r}, but must be a list of words, "
            'as in ["uvicorn", "shop:app"].'
        )
    return {
        name: _checked_list(name, value) if name in _REPEATED else _checked(name, value)
        for name, value in given.items()
    }


def _checked_list(name: str, value: Any) -> list[Any]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    values = value if is_list else [value]
    return [_checked(name, each) for each in values if each is not None]


def _checked(name: str, value: Any) -> Any:
    if name in _FLAGS:
        return bool(value)
    if value is None and name not in ("source", "target"):
        return None
    if name in _NUMBERS:
        if type(value) not in _NUMBERS[name]:
            raise RestmeterError(f"{name} is {value!r}, but must be a number, such as 4.")
        return value
    if name in _DURATIONS and isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, os.PathLike) or (name in ("command", "max_body") and type(value) is int):
        value = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    if not isinstance(value, str):
        wanted = 'a duration, such as "30s"' if name in _DURATIONS else "text"
        wanted = "a path" if name in _PATHS else wanted
        raise RestmeterError(f"{name} is {value!r}, but must be {wanted}.")
    return _checked_path(name, Path(value)) if name in _PATHS else value


def _checked_path(name: str, path: Path) -> Path:
    if name in _FILES and not path.is_file():
        raise RestmeterError(f"{name} names {path}, which is not a file.")
    if name in _FILES_OR_FOLDERS and not path.exists():
        raise RestmeterError(f"{name} names {path}, which does not exist.")
    if name == "out" and path.is_file():
        raise RestmeterError(f"out names {path}, which is a file. Name a folder.")
    return path
