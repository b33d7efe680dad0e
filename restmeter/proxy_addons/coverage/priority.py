"""The priority of the processes that make reports."""

from __future__ import annotations

import shutil


def low_priority_prefix() -> list[str]:
    """The words that start a command at a low priority.

    It is not the lowest: on a busy machine the last report must still come.
    """
    return ["nice", "-n", "10"] if shutil.which("nice") else []
