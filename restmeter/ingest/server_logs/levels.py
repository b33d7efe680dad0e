"""Reads how grave a logger took an entry to be."""

import re
from enum import IntEnum

from restmeter.faults.traces.lines import LEVELS

_WORD = re.compile(rf"\b({LEVELS})\b")
_FIELD = re.compile(
    r'(?:^|\s)(?:log\.?)?(?:level|levelname|severity)="?(\w+)|^(fail|warn|info|dbug): '
)
_JETTY = re.compile(r"jetty|\bo\.?e\.?j\.?\w|HttpChannel")


class Level(IntEnum):
    """An entry that names no level counts as an error."""

    INFO = 0
    WARNING = 1
    ERROR = 2


_LESSER = dict.fromkeys(("trace", "debug", "dbug", "info", "information", "notice"), Level.INFO)
_LESSER |= dict.fromkeys(("warn", "warning"), Level.WARNING)


def read_level(header: str) -> Level:
    """The level in a field of that name, else the first that an entry names."""
    found = _FIELD.search(header, 0, 2000) or _WORD.search(header, 0, 200)
    level = _LESSER.get(found[found.lastindex or 0].lower(), Level.ERROR) if found else Level.ERROR
    # Jetty only warns of an exception that nobody caught.
    return Level.ERROR if level is Level.WARNING and _JETTY.search(header, 0, 300) else level
