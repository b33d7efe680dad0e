"""The command that lists faults."""

from pathlib import Path
from typing import Any, Literal

import click

from restmeter.commands.options import open_study, reading_options
from restmeter.output import Layout, write_rows
from restmeter.output.layouts import Block

_SIGNATURES = Layout(
    headings={
        "fault_signature": "signature",
        "first_seen_s": "first seen\nseconds",
        "first_seq": "first\nrequest",
    },
    keys=("api", "fault_signature"),
    hidden=("first_tool", "first_run"),
    whole=("curl",),
    blocks=(
        Block("Faults", ("responses", "description")),
        Block("Found by", ("tools", "runs", "first_seen_s", "first_seq")),
        Block("Operations", ("operations",)),
        Block("First frame in the application's code", ("frame",)),
        Block("Smallest request", ("curl",)),
    ),
)
_BUCKETS = Layout(
    headings={
        "fault_bucket": "bucket",
        "first_seq": "first request",
        "similarity_threshold": "threshold",
    },
    hidden=("first_seen_s",),
)


@click.command()
@click.option(
    "--by",
    type=click.Choice(["signature", "bucket"]),
    default="signature",
    show_default=True,
    help="One row per API and signature, or per run and Jaccard bucket.",
)
@click.option(
    "--sensitivity", is_flag=True, help="Count each run's buckets at several thresholds instead."
)
@reading_options
def faults(
    sources: tuple[str, ...],
    by: Literal["signature", "bucket"],
    sensitivity: bool,
    output_format: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """List the faults, and how to reproduce each.

    \b
    restmeter faults results/ --api petstore
    """
    with open_study(sources, options, output) as study:
        rows = study.faults(by=by, sensitivity=sensitivity).to_arrow()
        layout = _BUCKETS if sensitivity or by == "bucket" else _SIGNATURES
        write_rows(rows, output_format, output, layout)
