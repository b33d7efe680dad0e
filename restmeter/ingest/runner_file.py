"""Reads runner.json, in which `restmeter run` says when the tool started and how long it had."""

from dataclasses import replace
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.formats.files import read_text
from restmeter.ingest.facts import RunInfo
from restmeter.proxy_addons.folder import RecordingError, check_seconds, parse_versioned

NAME = "runner.json"
FORMAT = 1


def with_runner_times(info: RunInfo, folder: Path | None) -> RunInfo:
    """The run's facts, with the tool's start and budget from runner.json if there is one.

    The runner knows better than the recorder, which is told only whole minutes.
    """
    if not folder or not (path := folder / NAME).is_file():
        return info
    mend = "Mend it, or delete it to count time from the first request."
    try:
        facts = parse_versioned(path, read_text(path), FORMAT, mend)
        known = {
            key: facts[key] for key in ("tool_started_at", "budget_s") if facts.get(key) is not None
        }
        for key, value in known.items():
            check_seconds(path, key, value, mend)
    except RecordingError as error:
        raise RestmeterError(str(error)) from None
    return replace(info, **known)
