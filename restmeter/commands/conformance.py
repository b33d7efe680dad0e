"""The command that lists what breaks the specification or HTTP."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from restmeter.commands.options import open_study, reading_options
from restmeter.output import Layout, write_rows
from restmeter.output.text import count_with_noun, one_line

if TYPE_CHECKING:
    import polars as pl

log = logging.getLogger("restmeter")
_LONGEST_REQUEST = 150


@click.command()
@click.option("--curl", is_flag=True, help="Also print a command that sends each example again.")
@reading_options
def conformance(
    sources: tuple[str, ...],
    output_format: str | None,
    output: Path | None,
    curl: bool,
    **options: Any,
) -> None:
    """List what breaks the specification or HTTP, and exit with 1 if anything does.

    These findings are not faults, and change no count of faults.

    \b
    restmeter conformance run/ --spec openapi.yaml
    restmeter conformance traffic.har --spec openapi.yaml --curl
    """
    with open_study(sources, options, output) as study:
        findings = study.conformance()
        if output or output_format not in (None, "table"):
            write_rows(findings.to_arrow(), output_format, output, Layout(whole=("curl",)))
        elif findings.is_empty():
            click.echo("No findings.")
        else:
            _print_by_operation(findings, curl)
        if not findings.is_empty():
            kinds = findings["kind"].value_counts().sort("kind").rows()
            log.info("Findings: %s.", ", ".join(f"{count:,} {kind}" for kind, count in kinds))
            raise click.exceptions.Exit(1)


def _print_by_operation(findings: "pl.DataFrame", curl: bool) -> None:
    """Every logged line is indented, so that none can pass for a heading."""
    runs = findings.group_by("api", "tool", "run", maintain_order=True)
    for number, (name, of_run) in enumerate(runs):
        click.echo(("\n" if number else "") + one_line("== " + "/".join(map(str, name))))
        for (operation,), rows in of_run.group_by("operation", maintain_order=True):
            click.echo("\n" + one_line(str(operation or "Requests that fit no operation")))
            width = max(map(len, rows["kind"]))
            for row in rows.iter_rows(named=True):
                said = f"{row['field']}: {row['message']}" if row["field"] else row["message"]
                click.echo(f"  {row['kind']:{width}}  {one_line(said)}")
                for line in [_example(row), *[row["curl"]] * curl]:
                    click.echo(f"  {'':{width}}    {one_line(line)}")


def _example(row: dict[str, Any]) -> str:
    request = row["request"]
    if len(request) > _LONGEST_REQUEST:
        request = request[: _LONGEST_REQUEST - 3] + "..."
    count = count_with_noun(row["requests"], "request")
    return f"{count}, first #{row['first_seq']}: {request} -> {row['status']}"
