"""The command that writes an experiment to start from."""

import shlex
from pathlib import Path

import click

from restmeter.output import printable


@click.command()
@click.argument(
    "folder", metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path), default="."
)
def init(folder: Path) -> None:
    """Write an experiment to start from, with templates for an API and a tool.

    It runs as it is, with no container. DIR is the current folder by default. Nothing is
    overwritten.
    """
    from restmeter.experiment.starter import write_starter

    write_starter(folder)
    file = shlex.quote(str(folder / "experiment.toml"))
    click.echo(printable(f"Wrote {file}, with apis/ and tools/ beside it. To run it as it is:"))
    click.echo(printable(f"\n  restmeter run {file}"))
