"""The names of the gate's checks and the ids of its changes, as users type them."""

import re

from restmeter.config.problems import Problem, suggestion, unwanted
from restmeter.config.values import read_texts

CHECK_NAMES = (
    *("runs", "minimums", "apis", "operations", "fields", "credentials", "faults", "server-log"),
    *("logged-errors", "code-coverage", "spec-coverage", "conformance", "slowdown"),
)


def read_check_names(value: object) -> tuple[str, ...]:
    """One name of `CHECK_NAMES`, or several."""
    for name in (names := read_texts(value)):
        if name not in CHECK_NAMES:
            raise Problem(f"has {name!r}, which is no check. {suggestion(name, CHECK_NAMES)}")
    return names


def read_change_ids(value: object) -> tuple[str, ...]:
    """One id as a failed check prints it, or several."""
    for text in (ids := read_texts(value)):
        if not re.fullmatch(r"[0-9a-f]{12}", text):
            raise unwanted(text, "the id that a failed check printed, such as 3f9a0c41be27")
    return ids
