"""The command that lists the sequences of calls in traffic."""

import logging
from pathlib import Path
from typing import Any

import click

from restmeter.commands.options import open_session, reading_options
from restmeter.output import progress, write_rows
from restmeter.output.files import replacing

log = logging.getLogger("restmeter")


@click.command()
@click.option(
    "--identity",
    metavar="KIND:NAME",
    multiple=True,
    help="What tells users apart: header:NAME, cookie:NAME or field:NAME. Repeatable. "
    "Default: Authorization, an API key or a session cookie.",
)
@click.option("--gap", metavar="TIME", help="Idle time that ends a user's sequence. Default: 30m.")
@click.option(
    "--graph",
    type=click.Choice(["text", "mermaid"]),
    help="Show instead which response value feeds which parameter.",
)
@reading_options
def scenarios(
    sources: tuple[str, ...],
    identity: tuple[str, ...],
    gap: str | None,
    graph: str | None,
    output_format: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """List the sequences of calls that users have in common.

    \b
    restmeter scenarios traffic/ --spec openapi.yaml
    restmeter scenarios traffic/ --spec openapi.yaml --graph mermaid
    """
    if graph == "mermaid" and output_format:
        raise click.UsageError("--graph mermaid is a format of its own. Leave out --format.")
    with open_session(sources, options, output) as session:
        from restmeter.suites.scenarios import drawing
        from restmeter.suites.scenarios.finding import list_scenarios

        rows = list_scenarios(session, identity, gap, bool(graph))
        if not rows:
            log.info("No %s found in the passing requests.", "dependency" if graph else "scenario")
        if graph != "mermaid" and (output_format or output):
            write_rows(rows, output_format, output)
            return
        draw = {"mermaid": drawing.mermaid_lines, "text": drawing.graph_lines}
        lines = draw.get(graph or "", drawing.scenario_lines)(rows.to_pylist())
        text = "".join(f"{line}\n" for line in lines)
        if output and str(output) != "-":
            with replacing(output) as file:
                file.write(text.encode())
        else:
            with progress.hidden():
                click.echo(text, nl=False)
