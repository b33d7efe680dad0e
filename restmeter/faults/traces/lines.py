"""What the readers of each language share: moving by lines, and knowing types and log lines."""

import re
from collections.abc import Iterator

TYPE = (
    r"(?:[\w$]{1,60}\.){0,15}(?:[A-Z][\w$]{0,80})?"
    r"(?:Exception|Error|Throwable|Fault|Violation|DoesNotExist)(?:\$\w{1,60})?"
)
PYTHON_HEADER = "Traceback (most recent call last)"
LEVELS = "ERROR|SEVERE|FATAL|CRITICAL|WARN|WARNING|NOTICE|INFO|DEBUG|TRACE"
# How a logger begins an entry: with a time or a level.
ENTRY_START = re.compile(
    r"\W{0,3}(?:\w{1,8}\W{1,3})?(?:\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d|\d\d?[-/]\w{2,3}[-/]\d{4}"
    rf"|[A-Z][a-z]{{2}} \d\d?, \d{{4}})|\W{{0,3}}(?:{LEVELS})\b|(?:fail|warn|info|crit|dbug): "
)
TROUBLE = re.compile(r"(?i)err|exception|panic|warn|severe|fatal|fail|crit")


def line_at(text: str, start: int) -> tuple[str, int]:
    """The line that starts here, and where it ends."""
    end = text.find("\n", start)
    end = len(text) if end < 0 else end
    return text[start:end], end


def lines_above(text: str, end: int, floor: int, most: int) -> Iterator[tuple[str, int]]:
    """The line that ends at `end` and those before it, each with its start, down to `floor`."""
    for _ in range(most):
        if end <= floor:
            return
        start = text.rfind("\n", floor, end) + 1 or floor
        yield text[start:end], start
        end = start - 1


def lines_below(text: str, end: int, most: int) -> Iterator[tuple[str, int]]:
    """The lines after the one that ends at `end`, each with its own end."""
    for _ in range(most):
        if end + 1 >= len(text):
            return
        line, end = line_at(text, end + 1)
        yield line, end
