"""The command that shows which code the runs covered."""

from pathlib import Path
from typing import Any, Literal

import click

from restmeter.commands.options import diff_option, open_study, reading_options
from restmeter.output import Layout, write_rows
from restmeter.output.layouts import METRICS

_LAYOUT = Layout(
    headings={
        "lines_total": "lines",
        "line_coverage": "lines\ncovered",
        "branch_coverage": "branches\ncovered",
        "method_coverage": "methods\ncovered",
        "first_line": "from",
        "last_line": "to",
        "elapsed_s": "seconds",
    },
    percent=METRICS.percent,
    notes={
        "api": "API: {}.",
        "tool": "Tool: {}.",
        "run": "Run: {}.",
        "fault_cause": "Cause: {}.",
        "description": "{}",
    },
    details={"curl": "Reproducer"},
    detail_title=("tool", "run", "seq"),
    whole=("curl",),
    hidden=(
        *(f"{kind}_covered" for kind in ("lines", "branches", "methods")),
        *("branches_total", "methods_total", "first_covered_s"),
    ),
)


@click.command("code-coverage")
@click.option("--by", type=click.Choice(["package", "class"]), help="Default: package.")
@click.option("--unreached", is_flag=True, help="List the lines that no run covered instead.")
@click.option("--only-one-tool", is_flag=True, help="List the lines that a single tool covered.")
@click.option(
    "--line",
    metavar="FILE:LINE",
    help="Name the request that first ran it, or those that may have.",
)
@click.option("--operation", metavar="'METHOD PATH'", help="List the lines that its requests ran.")
@click.option("--suspects", is_flag=True, help="Rank the lines for each fault that has no trace.")
@diff_option("List the lines that this change added, and whether they were covered.")
@reading_options
def code_coverage(
    sources: tuple[str, ...],
    by: Literal["package", "class"] | None,
    unreached: bool,
    only_one_tool: bool,
    line: str | None,
    operation: str | None,
    suspects: bool,
    diff: str | None,
    output_format: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """Show which code each run covered.

    \b
    restmeter code-coverage results/ --by class
    restmeter code-coverage results/ --line Cart.java:42
    restmeter code-coverage results/ --operation 'GET /pets/{id}'
    """
    with open_study(sources, options, output) as study:
        rows = study.code_coverage(
            by=by,
            unreached=unreached,
            only_one_tool=only_one_tool,
            line=line,
            operation=operation,
            suspects=suspects,
            diff=diff,
        )
        write_rows(rows.to_arrow(), output_format, output, _LAYOUT)
