"""Reads runner.json, in which `restmeter run` says when the tool started and how long it had."""

import json
import math
from dataclasses import replace
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.files import read_text
from restmeter.ingest.facts import RunInfo

NAME = "runner.json"
FORMAT = 1


def corrected(info: RunInfo, folder: Path | None) -> RunInfo:
    """The runner knows better than the recorder, which is told only whole minutes."""
    if not folder or not (path := folder / NAME).is_file():
        return info
    mend = "Mend it, or delete it to count time from the first request."
    try:
        facts = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise RestmeterError(f"{path} is not valid JSON: {error}. {mend}") from None
    if not isinstance(facts, dict) or type(facts.get("format")) is not int:
        raise RestmeterError(f'{path} has no "format" number. {mend}')
    if facts["format"] > FORMAT:
        raise RestmeterError(
            f"{path} has format {facts['format']}, but this restmeter knows only format "
            f"{FORMAT}. Upgrade to a newer restmeter."
        )
    known = {
        key: facts[key] for key in ("tool_started_at", "budget_s") if facts.get(key) is not None
    }
    for key, value in known.items():
        if type(value) not in (int, float) or not 0 < value < math.inf:
            raise RestmeterError(
                f'{path}: "{key}" is {value!r}, but must be seconds above zero. {mend}'
            )
    return replace(info, **known)
