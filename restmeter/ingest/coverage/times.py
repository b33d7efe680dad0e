"""The time in a report's file name."""

import re
from datetime import UTC, datetime

_STAMP = re.compile(
    r"(?<!\d)(\d{4})-?(\d\d)-?(\d\d)[T_ -](\d\d)[.:_-]?(\d\d)[.:_-]?(\d\d)(?:[.,](\d{1,9}))?"
    r"(\+\d\d[.:]?\d\d|-\d\d[.:]\d\d|-(?:0\d|1[0-2])[03]0)?(?!\d)"
)


def without_time(name: str) -> str:
    """What a name has in common with those of the same report's other dumps."""
    return _STAMP.sub("", name)


def time_in_name(name: str) -> float | None:
    """Epoch seconds from a name like `jacoco_2026-12-25T03.39.47.csv`; UTC unless it says."""
    if not (found := _STAMP.search(name)):
        return None
    year, month, day, hour, minute, second = map(int, found.groups()[:6])
    try:
        moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp()
    except ValueError:
        return None
    if zone := found[8]:
        moment -= int(f"{zone[0]}1") * (int(zone[1:3]) * 3600 + int(zone[-2:]) * 60)
    return moment + float(f"0.{found[7] or 0}")
