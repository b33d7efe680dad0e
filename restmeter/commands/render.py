"""The command that makes reports from JaCoCo's dumps."""

from pathlib import Path

import click

from restmeter.commands.options import code_filter_options

_EXISTING = click.Path(exists=True, path_type=Path)


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=_EXISTING)
@click.option(
    "--classes",
    metavar="PATH",
    multiple=True,
    required=True,
    type=_EXISTING,
    help="The folder, jar or war that the API ran. May be repeated.",
)
@click.option(
    "-o",
    "--out",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the reports here, not beside the dumps.",
)
@click.option("--jacoco-cli", metavar="JAR", type=_EXISTING, help="Your own JaCoCo CLI jar.")
@code_filter_options
def render(
    sources: tuple[Path, ...],
    classes: tuple[Path, ...],
    out: Path | None,
    jacoco_cli: Path | None,
    code_include: tuple[str, ...],
    code_exclude: tuple[str, ...],
) -> None:
    """Make the XML reports that JaCoCo .exec files lack.

    A SOURCE is one API's results, a run folder or a dump. No file is overwritten.

    \b
    restmeter render results/pets --classes pets.jar
    """
    from restmeter.capture import rendering
    from restmeter.proxy_addons.coverage.code_filter import CodeFilter

    code_filter = CodeFilter(code_include, code_exclude)
    result = rendering.render(sources, classes, out, jacoco_cli, code_filter)
    click.echo(
        f"Reports: {len(result.written)} written, {result.present} already there, "
        f"{result.failed} failed."
    )
    if result.failed:
        raise click.exceptions.Exit(2)
