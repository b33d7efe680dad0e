"""Sizes as users type them."""

import re

from restmeter.errors import RestmeterError

_BYTES = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_LARGEST_BODY = 256 << 20


def parse_max_body(text: str) -> int:
    """The bytes in a `--max-body` such as `64kB`."""
    match = re.fullmatch(r"([0-9]{1,12})\s*(?:([kmg])i?)?b?", text.strip().lower())
    if match and (size := int(match[1]) * _BYTES[match[2] or ""]) <= _LARGEST_BODY:
        return size
    raise RestmeterError(f"--max-body is {text!r}, but must be a size up to 256MB, such as 64kB.")
