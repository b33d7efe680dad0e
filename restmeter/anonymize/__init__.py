"""Copies of traffic without its secrets."""

import re

_MASKED = re.compile(r"\*{3}|%2[aA]%2[aA]%2[aA]|anon_[0-9a-f]{16}")


def is_masked(value: str) -> bool:
    """True if the value holds a `***` mask or a pseudonym, and so must never be sent."""
    return bool(_MASKED.search(value))
