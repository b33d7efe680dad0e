"""How a command's rows look in the table format. The other formats keep every column as it is."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from restmeter.queries import registry


@dataclass(frozen=True)
class Block:
    """Columns that are printed together under a title."""

    title: str
    columns: Sequence[str]


@dataclass(frozen=True)
class Layout:
    """How the table format shows one command's rows.

    Every field holds column names. Names that the rows lack are ignored.
    """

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
    order: Sequence[str] = ()
    """Columns that come first, in this order. It is for rows without blocks."""
    summary: str = ""
    """A paragraph about all the rows. Unlike the other fields, it is the text itself."""
    details: Mapping[str, str] = field(default_factory=dict)
    """Long texts and their labels. They follow the tables row by row, and keep their lines."""
    detail_title: Sequence[str] = ()
    """What names a row above its details."""


def _metric_block(title: str, *more: str) -> Block:
    return Block(title, [*(m.name for m in registry.METRICS if m.group == title), *more])


METRICS = Layout(
    headings={
        **{metric.name: metric.heading for metric in registry.METRICS},
        "budget_s": "budget\nseconds",
        "budget_requests": "budget\nrequests",
    },
    percent=registry.SHARES,
    blocks=(
        *map(_metric_block, dict.fromkeys(metric.group for metric in registry.MEASURED)),
        _metric_block(registry.AREAS, "budget_s", "budget_requests"),
    ),
    notes={
        "definitions": "Definitions: {}.",
        "budget_s": "Time budget: {} s.",
        "budget_requests": "Request budget: {}.",
    },
)
