"""How a command's rows look in the table format. The other formats keep every column as it is."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Block:
    """Columns that are printed together under a title."""

    title: str
    columns: Sequence[str]


@dataclass(frozen=True)
class Layout:
    """Every field holds column names. Names that the rows lack are ignored."""

    headings: Mapping[str, str] = field(default_factory=dict)
    """Short headings. A newline stacks the words."""
    percent: Collection[str] = ()
    """Shares from 0 to 1, to show as percentages."""
    hidden: Collection[str] = ()
    whole: Collection[str] = ()
    """Text that is never wrapped or cut, such as a command to copy."""
    blocks: Sequence[Block] = ()
    """Columns in no block follow in a last one. A block with only NULLs shrinks to one line."""
    keys: Sequence[str] = ("api", "tool", "run")
    """What names a row: never wrapped or cut, and repeated in each block."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """A sentence with `{}` for the value. It replaces the column when all rows agree."""


METRICS = Layout(
    headings={
        "responses_2xx": "2xx",
        "responses_3xx": "3xx",
        "responses_4xx": "4xx",
        "responses_5xx": "5xx",
        "unanswered": "no answer",
        "operations_covered": "operations\ncovered",
        "operations_total": "operations\nin all",
        "operations_with_5xx": "operations\nwith 5xx",
        "unique_faults": "unique\nfaults",
        "fault_signatures": "fault\nsignatures",
        "branch_coverage": "branches",
        "line_coverage": "lines",
        "method_coverage": "methods",
        "operations_auc": "operations",
        "faults_auc": "faults",
        "branch_auc": "branches",
        "line_auc": "lines",
        "method_auc": "methods",
        "budget_s": "budget\nseconds",
        "budget_requests": "budget\nrequests",
    },
    percent=("branch_coverage", "line_coverage", "method_coverage"),
    blocks=(
        Block("Traffic", ("requests", *(f"responses_{n}xx" for n in "2345"), "unanswered")),
        Block(
            "Operations and faults",
            (
                "operations_covered",
                "operations_total",
                "operations_with_5xx",
                "unique_faults",
                "fault_signatures",
            ),
        ),
        Block("Code coverage", ("branch_coverage", "line_coverage", "method_coverage")),
        Block(
            "Areas under the curves",
            (
                *(f"{curve}_auc" for curve in ("operations", "faults", "branch", "line", "method")),
                "budget_s",
                "budget_requests",
            ),
        ),
    ),
    notes={
        "definitions": "Definitions: {}.",
        "budget_s": "Time budget: {} s.",
        "budget_requests": "Request budget: {}.",
    },
)
