"""Reads experiment.json, in which `restmeter run` says what a results folder is the result of."""

import os
from dataclasses import dataclass
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_text
from restmeter.proxy_addons.folder import RecordingError, parse_versioned

NAME = "experiment.json"
FORMAT = 1

_MEND = "Mend it, or have `restmeter run` write it again."


@dataclass(frozen=True)
class ExperimentRecord:
    """What the latest `restmeter run` was given. Paths are absolute, and may no longer exist."""

    source: Path | None  # the experiment's file, or a RESTgym checkout; None in an anonymised copy
    skip: tuple[tuple[str, str], ...]  # each an API and a tool that is not run against it
    settings: Path | None  # its restmeter.toml
    files: tuple[Path, ...]  # those that it takes to do the experiment again
    secret_files: tuple[Path, ...]  # the same, but they hold credentials


def read_record(results_folder: Path) -> ExperimentRecord | None:
    """The folder's record, or None if it has none. A damaged one is an error."""
    if not (path := results_folder / NAME).is_file():
        return None
    try:
        facts = parse_versioned(path, read_text(path), FORMAT, _MEND)
    except RecordingError as error:
        raise RestmeterError(str(error)) from None

    def refusal(key: str, wanted: str) -> RestmeterError:
        return RestmeterError(f'{path}: "{key}" must be {wanted}. {_MEND}')

    def one_path(key: str) -> Path | None:
        if (name := facts.get(key)) is not None and not _are_names([name]):
            raise refusal(key, "a path")
        return _resolved(results_folder, name) if name else None

    def paths(key: str) -> tuple[Path, ...]:
        if not _are_names(names := facts.get(key, [])):
            raise refusal(key, "a list of paths")
        return tuple(_resolved(results_folder, name) for name in names)

    skip = facts.get("skip")
    if not isinstance(skip, list) or not all(_are_names(pair) and len(pair) == 2 for pair in skip):
        raise refusal("skip", 'a list of pairs such as ["pets", "fuzzer"]')
    return ExperimentRecord(
        source=one_path("source"),
        skip=tuple((api, tool) for api, tool in skip),
        settings=one_path("settings"),
        files=paths("files"),
        secret_files=paths("secret_files"),
    )


def _are_names(value: object) -> bool:
    """Whether this is a list of texts that could each name a file."""
    try:
        return isinstance(value, list) and all(n and b"\0" not in os.fsencode(n) for n in value)
    except (TypeError, UnicodeError):
        return False


def _resolved(folder: Path, name: str) -> Path:
    # Path.resolve raises on a circle of links.
    return Path(os.path.realpath(folder / name))
