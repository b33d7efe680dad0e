"""What a user may choose about a gate's checks, by options or in the `[gate]` table."""

import re
from typing import NamedTuple

from restmeter.config.durations import parse_duration
from restmeter.config.problems import Problem, read_named, suggestion, unwanted
from restmeter.config.settings import Settings
from restmeter.config.values import read_texts

CHECK_NAMES = (
    *("runs", "minimums", "apis", "operations", "fields", "credentials", "faults", "server-log"),
    *("logged-errors", "code-coverage", "spec-coverage", "conformance", "slowdown"),
)


class GateChoices(NamedTuple):
    """The checks that are off, the ids of the accepted changes, and the bound on a slowdown."""

    skip: frozenset[str] = frozenset()
    accept: frozenset[str] = frozenset()
    max_slowdown_s: float | None = None


def gate_choices(
    settings: Settings, skip: object, accept: object, max_slowdown: object
) -> GateChoices:
    """The options with the `[gate]` table. They add to its lists, and replace its bound."""
    table = settings.command_table("gate", [] if max_slowdown is None else ["max_slowdown"])
    bound = None if max_slowdown is None else parse_duration(max_slowdown, "--max-slowdown")
    return GateChoices(
        frozenset([*table.get("skip", ()), *read_named("--skip", read_check_names, skip)]),
        frozenset([*table.get("accept", ()), *read_named("--accept", read_change_ids, accept)]),
        bound or table.get("max_slowdown"),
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
