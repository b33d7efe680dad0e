"""Scenarios and their dependency graph, as lines of text or of Mermaid."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from restmeter.output.text import one_line
from restmeter.suites.model import ADMIN
from restmeter.suites.scenarios.finding import ADMIN_NUMBER
from restmeter.suites.scenarios.titles import role_in_words

Rows = Sequence[Mapping[str, Any]]


def scenario_lines(steps: Rows) -> Iterator[str]:
    """Each scenario with its steps, from the rows of `list_scenarios`."""
    for step in steps:
        if step["step"] == 1:
            yield from [""] if step is not steps[0] else []
            times = "once" if step["support"] == 1 else f"{step['support']:,} times"
            yield one_line(f"{step['scenario']}, seen {times}")
        who = role_in_words(ADMIN if step["role"] == ADMIN_NUMBER else step["role"])
        yield one_line(f"  {step['step']:>2}  {who:6}  {step['operation']}")
        if step["takes"]:
            yield one_line(f"{'':16}{step['takes']}")


def graph_lines(edges: Rows) -> Iterator[str]:
    """Each operation, and below it the fields that its responses feed."""
    for producer, group in groupby(edges, lambda edge: edge["producer"]):
        yield one_line(producer)
        for edge in group:
            target = f"{edge['field']} of {edge['consumer']}"
            yield one_line(f"  {edge['source']} -> {target} ({edge['uses']:,})")


def mermaid_lines(edges: Rows) -> Iterator[str]:
    """The dependencies as a Mermaid flowchart."""
    operations = sorted({edge[end] for edge in edges for end in ("producer", "consumer")})
    nodes = {operation: f"n{number}" for number, operation in enumerate(operations, 1)}
    yield "flowchart LR"
    for operation, node in nodes.items():
        yield f"  {node}[{_mermaid_label(operation)}]"
    for edge in edges:
        label = _mermaid_label(f"{edge['source']} to {edge['field']}")
        yield f"  {nodes[edge['producer']]} -->|{label}| {nodes[edge['consumer']]}"


def _mermaid_label(text: str) -> str:
    """Quote a text for Mermaid.

    Whatever Mermaid, Markdown or HTML could act on is written as a character code.
    """
    plain = re.sub(r"[^A-Za-z0-9 /{}-]", lambda found: f"#{ord(found[0])};", one_line(text))
    return f'"{plain}"'
