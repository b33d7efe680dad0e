"""The command that writes a study for other programs."""

from typing import Any

import click

from restmeter.commands.options import league_options, open_study, sources_argument, study_options
from restmeter.export import KINDS


@click.command()
@sources_argument
@click.option("--to", type=click.Choice(KINDS), required=True, help="What to write.")
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    required=True,
    help="A new or empty folder. For one run or API, also a new .har, .json or .yaml file. "
    "For a package, also a new .zip file.",
)
@league_options
@study_options
def export(
    sources: tuple[str, ...],
    to: str,
    output: str,
    baseline: tuple[str, ...],
    missing: str | None,
    **options: Any,
) -> None:
    """Write runs in other programs' formats, or as a replication package.

    parquet is every view, partitioned by API and tool. restgym is RESTgym's summaries and
    aggregate files. har is each run's traffic, and wfc its Web Fuzzing Commons report.
    openapi is a draft of each API's specification. It has no examples, but a logged name
    that was taken for a word of a path or for a field stays in it. Read those before you share it.

    package is a replication package: the experiment, the study, the report, its tables and
    figures, checksums, and a script that rebuilds the tables.

    \b
    restmeter export study.duckdb --to parquet -o tables/
    restmeter export run/ --to har -o run.har
    restmeter export traffic.har --to openapi -o openapi.yaml
    restmeter export results/study.duckdb --to package -o replication.zip
    """
    with open_study(sources, options) as study:
        study.export(to=to, out=output, baseline=baseline, missing=missing)
