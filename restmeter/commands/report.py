"""The command that writes the HTML report."""

from pathlib import Path
from typing import Any

import click

from restmeter.commands.options import league_options, open_study, sources_argument, study_options


@click.command()
@sources_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The HTML file to write.",
)
@click.option(
    "--figures",
    metavar="DIR",
    help="Also write the figures as PDF, SVG and PNG, and the tables and the method as LaTeX.",
)
@league_options
@study_options
def report(
    sources: tuple[str, ...],
    output: Path,
    figures: str | None,
    baseline: tuple[str, ...],
    missing: str | None,
    **options: Any,
) -> None:
    """Write one HTML page that works offline.

    With several tools, it says who is ahead. With one, it leads with what was missed.

    \b
    restmeter report results/ -o report.html --figures paper/
    """
    with open_study(sources, options, output) as study:
        study.report(output, figures=figures, baseline=baseline, missing=missing)
