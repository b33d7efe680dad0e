"""Reads runner.json, in which `restmeter run` says how a run was timed and made."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_text
from restmeter.ingest.facts import RunInfo
from restmeter.proxy_addons.folder import RecordingError, check_seconds, parse_versioned

NAME = "runner.json"
FORMAT = 1

_TIMES = ("tool_started_at", "budget_s")


def with_runner_times(info: RunInfo, folder: Path | None) -> RunInfo:
    """The run's facts, with the tool's start and budget from runner.json if there is one.

    The runner knows better than the recorder, which is told only whole minutes.
    """
    facts = read_runner_file(folder)
    return replace(info, **{key: facts[key] for key in _TIMES if facts.get(key) is not None})


def read_runner_file(folder: Path | None) -> dict[str, Any]:
    """All that a run folder's runner.json says, with its times checked. Empty if it has none."""
    if not folder or not (path := folder / NAME).is_file():
        return {}
    mend = "Mend it, or delete it to count time from the first request."
    try:
        facts = parse_versioned(path, read_text(path), FORMAT, mend)
        for key in _TIMES:
            check_seconds(path, key, facts.get(key), mend)
    except RecordingError as error:
        raise RestmeterError(str(error)) from None
    return facts
