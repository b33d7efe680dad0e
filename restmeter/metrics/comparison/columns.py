"""The columns of a table with one row per run."""

from collections.abc import Iterable
from typing import Any

from restmeter.output.text import in_short
from restmeter.queries import registry

Row = dict[str, Any]

NAME = ("api", "tool", "run")
AREAS = tuple(metric.area for metric in registry.CURVES if metric.area)
USUAL = tuple(metric.name for metric in registry.METRICS if metric.compared == "usually")
METRICS = (*USUAL, *(m.name for m in registry.METRICS if m.compared == "on request"))
BUDGETS = ("budget_s", "budget_requests")

_MOST_NAMED = 20


def join_names(names: Iterable[str]) -> str:
    """Names joined by commas for a message. Beyond the first few, they are only counted."""
    return in_short(names, _MOST_NAMED)


def name_of(row: Row) -> str:
    """A row's run as `api/tool/run`."""
    return "/".join(row[key] for key in NAME)
