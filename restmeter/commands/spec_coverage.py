"""The command that shows how much of a specification was tested."""

from pathlib import Path
from typing import Any

import click

from restmeter.commands.by_run import write_by_run
from restmeter.commands.options import open_study, reading_options
from restmeter.output import Layout

_LAYOUT = Layout(
    headings={
        "criterion_level": "needed\nfor level",
        "level": "level\nreached",
        "first_seq": "first\nrequest",
        "with_2xx": "with\n2xx",
    },
    percent=("coverage",),
    notes={"level": "Test Coverage Level: {}."},
)


@click.command("spec-coverage")
@click.option("--items", is_flag=True, help="List each documented item, tested or not, instead.")
@click.option("--undocumented", is_flag=True, help="List what was seen but is not documented.")
@click.option("--tag", metavar="TAG", multiple=True, help="Only operations with it. Repeatable.")
@click.option(
    "--path", metavar="PATH", multiple=True, help="Only this path and those below. Repeatable."
)
@click.option("--skip-deprecated", is_flag=True, help="Leave out deprecated operations.")
@reading_options
def spec_coverage(
    sources: tuple[str, ...], output_format: str | None, output: Path | None, **options: Any
) -> None:
    """Show how much of the specification each run tested.

    \b
    restmeter spec-coverage run/ --spec openapi.yaml
    restmeter spec-coverage run/ --spec openapi.yaml --items --tag pets
    """
    own = ("items", "undocumented", "tag", "path", "skip_deprecated")
    question = {name: options.pop(name) for name in own}
    with open_study(sources, options, output) as study:
        write_by_run(study.spec_coverage(**question), output_format, output, _LAYOUT)
