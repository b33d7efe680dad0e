"""The command that runs an experiment."""

import logging
from pathlib import Path
from typing import Any

import click

from restmeter.commands.options import output_options
from restmeter.output import write_rows

log = logging.getLogger("restmeter")


@click.command()
@click.argument("experiment")
@click.option("--repetitions", type=int, metavar="N", help="How many runs each pair should have.")
@click.option("--budget", metavar="TIME", help="Each run's time, such as 60m.")
@click.option("--api", metavar="NAME", multiple=True, help="Only this API. Repeatable.")
@click.option("--tool", metavar="NAME", multiple=True, help="Only this tool. Repeatable.")
@click.option("--scheduler", metavar="ADDRESS", help="Do the runs on this Dask cluster.")
@click.option("--dry-run", is_flag=True, help="Only list the runs that are still to do.")
@output_options
def run(experiment: str, output_format: str | None, output: Path | None, **options: Any) -> None:
    """Run every tool against every API, and write a report.

    EXPERIMENT is an experiment.toml or a RESTgym checkout. Only the missing runs are done, so the
    same command resumes. Exits with 1 if some run was given up.

    \b
    restmeter run experiment.toml --repetitions 10
    """
    from restmeter.experiment import run as run_experiment

    if (output_format or output) and not options["dry_run"]:
        raise click.UsageError("--format and -o are for the rows of --dry-run.")
    try:
        outcome = run_experiment(experiment, **options)
    except KeyboardInterrupt:
        log.info("Stopped. The same command goes on from here.")
        raise click.exceptions.Exit(130) from None
    if options["dry_run"]:
        import pyarrow as pa

        rows = [{"api": api, "tool": tool} for api, tool in outcome.missing]
        schema = pa.schema([("api", pa.string()), ("tool", pa.string())])
        write_rows(pa.Table.from_pylist(rows, schema), output_format, output)
        return
    if outcome.report:
        click.echo(f"Study: {outcome.study}\nReport: {outcome.report}")
    if outcome.missing:
        log.info("Runs missing: %d. The same command tries them again.", len(outcome.missing))
        raise click.exceptions.Exit(1)
