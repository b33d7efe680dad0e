"""Network addresses as users type them."""

import re

from restmeter.errors import RestmeterError

LOOPBACK = {"localhost", "127.0.0.1", "::1"}


def parse_address(text: str, option: str = "--listen", example: int = 9090) -> tuple[str, int]:
    """The host and port of `HOST:PORT`. A bare port is on loopback."""
    match = re.fullmatch(r"(?:(?:\[([^\]]+)\]|([^:/\s]*)):)?([0-9]{1,5})", text)
    if not match or int(match[3]) > 65535:
        raise RestmeterError(
            f"{option} is {text!r}, but must be HOST:PORT, as in 127.0.0.1:{example}."
        )
    return match[1] or match[2] or "127.0.0.1", int(match[3])
