"""The command that builds a study."""

from typing import Any

import click

from restmeter.commands.options import source_options


@click.command()
@click.argument("sources", metavar="[SOURCE]...", nargs=-1)
@click.option("--db", metavar="FILE", required=True, help="The study to build or extend.")
@click.option("--no-bodies", is_flag=True, help="Keep only the bodies of 5XX exchanges.")
@source_options
def ingest(sources: tuple[str, ...], db: str, no_bodies: bool, **options: Any) -> None:
    """Load runs into a DuckDB study.

    Only new and changed runs are read. With no SOURCE, the study's runs are labelled again under
    the given --spec, --base-path, --ignore-case or --similarity-threshold.

    \b
    restmeter ingest results/ --db study.duckdb
    """
    from restmeter.study import Study

    with Study.ingest(*sources, db=db, bodies=not no_bodies, **options) as study:
        if study.errors:
            raise click.exceptions.Exit(2)
