"""What a user may choose about a gate's checks, by options or in the `[gate]` table."""

from typing import NamedTuple

from restmeter.config.durations import parse_duration
from restmeter.config.gate_names import read_change_ids, read_check_names
from restmeter.config.problems import read_named
from restmeter.config.settings import Settings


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
