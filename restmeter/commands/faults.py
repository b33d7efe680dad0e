"""The command that lists faults."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import click
from click.core import ParameterSource

from restmeter.commands.options import open_session, open_study, reading_options
from restmeter.output import Layout, write_rows
from restmeter.output.layouts import Block

log = logging.getLogger("restmeter")

_HEADINGS = {
    "fault_cause": "cause",
    "fault_signature": "signature",
    "first_seen_s": "first seen\nseconds",
    "first_seq": "first\nrequest",
    "first_tool": "tool",
    "first_run": "run",
}
_TRACE = {"frame": "In the application's code", "message": "Message", "trace": "Trace"}
_CAUSES = Layout(
    headings=_HEADINGS,
    keys=("api", "fault_cause"),
    hidden=("exception", "signatures", "estimated_responses", "first_tool", "first_run"),
    whole=("curl",),
    blocks=(
        Block("Fault causes", ("responses", "evidence", "description")),
        Block("Found by", ("tools", "runs", "first_seen_s", "first_seq")),
        Block("Operations", ("operations",)),
    ),
    detail_title=("api", "fault_cause", "description"),
    details=_TRACE
    | {
        "request": "Smallest request",
        "status": "Status",
        "response": "Response",
        "curl": "To send it again",
    },
)
_LOGGED = Layout(
    headings=_HEADINGS,
    keys=_CAUSES.keys,
    whole=("curl",),
    blocks=(
        Block("Other logged errors", ("errors", "runs", "statuses", "description")),
        Block("First logged", ("first_tool", "first_run", "first_seq", "log", "line")),
    ),
    detail_title=_CAUSES.detail_title,
    details=_TRACE | {"request": "Request", "curl": "To send it again"},
)
_SIGNATURES = Layout(
    headings=_HEADINGS,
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
_LAYOUTS = {"signature": _SIGNATURES, "bucket": _BUCKETS, "logged": _LOGGED}


@click.command()
@click.option(
    "--by",
    type=click.Choice(["cause", "signature", "bucket", "logged"]),
    default="signature",
    help="One row per API and cause or signature, or per run and Jaccard bucket. logged lists the "
    "other errors in the server's log. Default: cause for the printed table, but "
    "signature for the other formats and for -o, which programs read.",
)
@click.option(
    "--sensitivity", is_flag=True, help="Count each run's buckets at several thresholds instead."
)
@reading_options
def faults(
    sources: tuple[str, ...],
    by: Literal["cause", "signature", "bucket", "logged"],
    sensitivity: bool,
    output_format: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """List the faults, and how to reproduce each.

    \b
    restmeter faults results/ --api petstore
    restmeter faults results/ --by cause -o causes.csv
    """
    is_printed = output is None and output_format in (None, "table")
    if (
        is_printed
        and click.get_current_context().get_parameter_source("by") is ParameterSource.DEFAULT
    ):
        by = "cause"
    if by == "cause" and not sensitivity:
        _write_causes(sources, options, output_format, output, is_printed)
        return
    with open_study(sources, options, output) as study:
        rows = study.faults(by=by, sensitivity=sensitivity).to_arrow()
        write_rows(rows, output_format, output, _BUCKETS if sensitivity else _LAYOUTS[by])


def _write_causes(
    sources: tuple[str, ...],
    options: dict[str, Any],
    output_format: str | None,
    output: Path | None,
    is_printed: bool,
) -> None:
    """Write the causes, and say what rests on estimates and what else the server logged."""
    from restmeter.metrics.cause_evidence import weigh_evidence
    from restmeter.metrics.faults import list_faults

    with open_session(sources, options, output) as session:
        rows, evidence = list_faults(session, "cause"), weigh_evidence(session)
        write_rows(rows, output_format, output, replace(_CAUSES, summary=evidence.estimates_note))
        if evidence.estimated_responses and not is_printed:
            log.info("%s", evidence.estimates_note)
        if evidence.other_errors:
            log.info("%s To list them, use: --by logged", evidence.other_errors_note)
