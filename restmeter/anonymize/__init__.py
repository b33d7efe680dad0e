"""Copies of traffic without its secrets."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from restmeter.metrics.session import Session

_MASKED = re.compile(r"\*{3}|%2[aA]%2[aA]%2[aA]|anon_[0-9a-f]{16}")


def is_masked(value: str) -> bool:
    """True if the value holds a `***` mask or a pseudonym, and so must never be sent."""
    return bool(_MASKED.search(value))


def write(
    session: "Session", out: Path, *, mask: bool = False, key_file: Path | None = None
) -> None:
    """Write the session's runs to the new folder `out`, with pseudonyms unless `mask` is set."""
    from restmeter.anonymize.tree import write_tree

    write_tree(session, out, mask, key_file)
