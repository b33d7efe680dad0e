"""The `restmeter` command group. The commands live in `restmeter.commands`, one module per area."""

import click


@click.group()
def cli() -> None:
    """Measure what REST API tests really exercise."""


def main() -> None:
    cli(prog_name="restmeter")
