"""The command that audits runs."""

import logging
from pathlib import Path
from typing import Any

import click

from restmeter.commands.options import open_study, reading_options
from restmeter.output import Layout, write_rows

log = logging.getLogger("restmeter")
_FINDINGS = Layout(whole=("severity", "check"))


@click.command()
@reading_options
def check(
    sources: tuple[str, ...], output_format: str | None, output: Path | None, **options: Any
) -> None:
    """Audit the runs, and exit with 1 if any has an error.

    Whole logs are checked, whatever the cut. Nothing is changed or deleted.

    \b
    restmeter check results/
    """
    with open_study(sources, options, output) as study:
        findings = study.check().to_arrow()
        if not findings and not output and output_format in (None, "table"):
            click.echo("All is well: no errors and no warnings.")
            return
        write_rows(findings, output_format, output, _FINDINGS)
        errors = findings["severity"].to_pylist().count("error")
        log.info("Errors: %d. Warnings: %d.", errors, len(findings) - errors)
        if errors:
            raise click.exceptions.Exit(1)
