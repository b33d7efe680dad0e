"""Durations as users type them."""

import re

from restmeter.config.problems import read_named, unwanted

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_PART = r"(\d+(?:\.\d+)?)\s*(ms|min|s|m|h|d)\s*"


def parse_duration(text: object, what: str) -> float:
    """The seconds in the duration that was given for the option `what`."""
    return read_named(what, read_duration, text)


def read_duration(text: object) -> float:
    """Seconds in `90s`, `60m` or `1h30m`. A bare number could be either, so it is refused."""
    if isinstance(text, str) and re.fullmatch(f"(?:{_PART})+", typed := text.strip().lower()):
        seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, typed))
        if seconds > 0:
            return seconds
    raise unwanted(text, "a duration above zero with a unit, such as 90s, 60m or 1h30m")
