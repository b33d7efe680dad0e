"""The command that writes a study for other programs."""

from typing import Any

import click

from restmeter.commands.options import opened, sources_argument, study_options
from restmeter.export import KINDS


@click.command()
@sources_argument
@click.option("--to", type=click.Choice(KINDS), required=True, help="What to write.")
@click.option("-o", "--output", metavar="DIR", required=True, help="A new or empty folder.")
@study_options
def export(sources: tuple[str, ...], to: str, output: str, **options: Any) -> None:
    """Write the views for other engines.

    Each view becomes a folder of Parquet files, partitioned by API and tool.

    \b
    restmeter export study.duckdb --to parquet -o tables/
    """
    with opened(sources, options) as study:
        study.export(to=to, out=output)
