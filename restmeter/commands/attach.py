"""The command that adds recording to an API's image."""

from pathlib import Path
from typing import Any

import click

from restmeter.commands.record import recording_options


@click.command()
@click.argument("base_image")
@click.option(
    "-o",
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="A new folder for the build context.  [default: IMAGE-restmeter]",
)
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    metavar="PORT",
    help="Where the API listens.  [default: the one that the image exposes]",
)
@click.option(
    "--classes",
    multiple=True,
    metavar="PATH",
    help="The API's jar or class folder, inside the image. May be repeated.  "
    "[default: the jar of its `java -jar`]",
)
@click.option(
    "--code",
    multiple=True,
    metavar="PATH",
    help="The sources of a Python, Node.js or Go API, inside the image. May be repeated.",
)
@click.option("--no-coverage", is_flag=True, help="Record traffic only.")
@click.option("--user", metavar="USER", help="Run as this user, not as the image's.")
@click.option("--workdir", metavar="DIR", help="Run in this folder, not in the image's.")
@click.option(
    "--listen",
    default="0.0.0.0:9090",
    show_default=True,
    metavar="HOST:PORT",
    help="Where the proxy listens, inside the container.",
)
@click.option(
    "--engine",
    type=click.Choice(["docker", "podman"]),
    help="Which to ask about the image.  [default: the first that has it]",
)
@click.option(
    "--python-image",
    default="python:3.12-slim",
    show_default=True,
    metavar="IMAGE",
    help="Where the proxy's own Python comes from.",
)
@recording_options
@click.argument("command", nargs=-1, metavar="[-- COMMAND...]")
def attach(base_image: str, redact: bool, **settings: Any) -> None:
    """Write a build context that adds recording to an API's image.

    The new image keeps the API's command, unless a COMMAND replaces it. For example:

    restmeter attach petstore:1.0
    """
    import shlex

    from restmeter.capture.attach import context
    from restmeter.output import printable
    from restmeter.output.progress import working

    if redact:
        from restmeter.anonymize.live import redaction_settings

        settings["make_redaction"] = redaction_settings

    with working("Reading the image"):
        made = context.attach(base_image, **settings)
    folder, tag = shlex.quote(str(made.folder)), f"{made.api.lower()}-restmeter"
    records = "traffic only. For code coverage, add --code or, for a JVM, --classes"
    if made.measured:
        records = f"traffic, and the code coverage of {printable(', '.join(made.measured))}"
    note = f"    # which user {printable(made.user)} must be able to write to" if made.user else ""
    click.echo(
        f"Wrote {folder}, which records {records}. Next:\n"
        f"  {made.engine} build -t {tag} {folder}\n"
        f"  mkdir -p results{note}\n"
        f"  {made.engine} run --rm -p 127.0.0.1:{made.port}:{made.port} "
        f'-v "$PWD/results:/results" -e TOOL=my-tool -e RUN=1 {tag}',
        err=True,
    )
