"""The columns of a table with one row per run."""

from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]

NAME = ("api", "tool", "run")
SHARES = ("branch_coverage", "line_coverage", "method_coverage")
AREAS = ("operations_auc", "faults_auc", "branch_auc", "line_auc", "method_auc")
FINDS = ("operations_covered", "unique_faults", "fault_signatures")
TRAFFIC = ("requests", *(f"responses_{n}xx" for n in "2345"), "unanswered", "operations_with_5xx")
USUAL = (*FINDS, *SHARES, *AREAS)
METRICS = (*USUAL, *TRAFFIC)
BUDGETS = ("budget_s", "budget_requests")

_MOST_NAMED = 20


def listed(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def name_of(row: Row) -> str:
    return "/".join(row[key] for key in NAME)
