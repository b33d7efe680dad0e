"""The numbers in a report's records, and what becomes of a record whose numbers make no sense."""

import re

MAX_LINE = 2**31 - 1

_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|\+?inf(?:inity)?", re.I | re.ASCII)


class BadRecord(Exception):
    """One record cannot be read, and is left out. The message follows "the report has"."""


def whole_number(text: str | None, what: str, most: int = MAX_LINE) -> int:
    """Parse a number such as `3`, `3.0` or `3e0`, or raise BadRecord, which calls it `what`."""
    digits = (text or "").strip()
    number = float(digits) if digits.isdecimal() or _NUMBER.fullmatch(digits) else -1.0
    if not (0 <= number <= most and number.is_integer()):
        raise BadRecord(f"{digits[:20]!r} for {what}, where a whole number belongs")
    return int(number)


def line_number(text: str | None, what: str) -> int:
    """Parse the number of a line of code, which is never 0."""
    if not (number := whole_number(text, what)):
        raise BadRecord(f"0 for {what}, where lines start at 1")
    return number


def was_hit(text: str | None, what: str) -> bool:
    """Whether a count of hits is above zero. It may be huge, or in floating point.

    `-` stands for code that never ran. A negative count is no hit either, as in lcov itself.
    """
    digits = (text or "").strip()
    if digits == "-":
        return False
    if not (digits.isdecimal() or _NUMBER.fullmatch(digits)):
        raise BadRecord(f"{digits[:20]!r} for {what}, where a count of hits belongs")
    return float(digits) > 0


def stated_count(text: str | None) -> int | None:
    """A count in a summary, or None if it is absent or no count."""
    try:
        return whole_number(text, "a count", 10**15)
    except BadRecord:
        return None
