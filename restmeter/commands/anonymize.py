"""The command that copies runs without their secrets."""

from pathlib import Path
from typing import Any

import click

from restmeter.commands.options import open_study, source_options, sources_argument


@click.command()
@sources_argument
@click.option("-o", "--output", metavar="DIR", required=True, help="A new or empty folder.")
@click.option("--mask", is_flag=True, help="Write *** for pseudonyms. Users then look alike.")
@click.option(
    "--key-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The pseudonyms' key. Default: $RESTMETER_ANONYMIZE_KEY, else a random one.",
)
@source_options
def anonymize(
    sources: tuple[str, ...], output: str, mask: bool, key_file: Path | None, **options: Any
) -> None:
    """Copy runs without their passwords, tokens and personal data.

    Equal values get equal pseudonyms, which `scenarios` needs to tell users apart. Add your own
    rules under [anonymize] in restmeter.toml.

    \b
    restmeter anonymize traffic.har --spec openapi.json -o shared/
    restmeter metrics shared/
    """
    with open_study(sources, options) as study:
        study.anonymize(output, mask=mask, key_file=key_file)
