"""Reads the time that a logger put on an entry."""

import re
from calendar import timegm
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_KEY = r"(?:^|\s)(?:time|timestamp|ts|t|asctime|date|datetime|timemillis|epochsecond)="
_FIELD = re.compile(rf'{_KEY}"?([^\n]{{5,60}})')
_EPOCH = re.compile(r"(\d{10})\.?(\d{0,9})(?!\d)")
_NANOSECONDS = re.compile(r"^nanoofsecond=(\d{1,9})$", re.MULTILINE)
_TIME = re.compile(
    r"(?:(\d{4})[-/](\d\d)[-/](\d\d)(?:T| - | )"
    r"|(\d\d)[-/]([A-Z][a-z]{2})[-/](\d{4})[: ]"
    r"|([A-Z][a-z]{2}) (\d\d?), (\d{4}) |(?<![\d:.]))"
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d):(?P<second>[0-6]\d)(?:[.,](?P<fraction>\d{1,9}))?"
    r"(?:\s(?P<half>[AP])M\b)?(?P<zone>Z\b| ?(?:UTC|GMT)\b(?![+-])| ?[+-][01]\d:?[0-5]\d\b)?"
)


class Stamp(NamedTuple):
    """A time as a log wrote it."""

    seconds: float  # since the epoch as if the zone were UTC or, without a date, since midnight
    resolution: float  # the true time is up to this much later
    has_zone: bool  # if so, `seconds` is converted


def read_stamp(header: str) -> Stamp | None:
    """The time in a field of that name, else the first near the start of an entry."""
    if field := _FIELD.search(header) if "=" in header else None:
        if epoch := _EPOCH.match(field[1]):
            nanoseconds = _NANOSECONDS.search(header)
            digits = epoch[2] or (nanoseconds[1].zfill(9) if nanoseconds else "")
            return Stamp(float(f"{epoch[1]}.{digits}0"), _resolution(digits), True)
        if stamp := _written_time(field[1]):
            return stamp
    return _written_time(header[:120])


def _written_time(text: str) -> Stamp | None:
    if not (found := _TIME.search(text)):
        return None
    hour, fraction, zone = int(found["hour"]), found["fraction"] or "", found["zone"]
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"] == "P")
    seconds = hour * 3600 + int(found["minute"]) * 60 + float(f"{found['second']}.{fraction}0")
    with suppress(ValueError):  # no such date, so the time of day must do
        seconds += _midnight(found.groups()[:9])
    if zone and (digits := re.sub(r"\D", "", zone)):
        seconds += (int(digits[:2]) * 3600 + int(digits[2:]) * 60) * (1 if "-" in zone else -1)
    return Stamp(seconds, _resolution(fraction), bool(zone))


@lru_cache(maxsize=16)
def _midnight(parts: tuple[str | None, ...]) -> int:
    """The start of the day that one of the three forms of a date names, or 0 without a date."""
    for year, month, day in (parts[:3], parts[5:2:-1], (parts[8], parts[6], parts[7])):
        if year and month and day:
            number = int(month) if month.isdecimal() else _MONTHS.index(month.lower()) + 1
            return timegm((int(year), number, int(day), 0, 0, 0))
    return 0


def _resolution(fraction: str) -> float:
    return 10.0 ** -len(fraction)
