"""The command that serves a study to the browser."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from restmeter.commands.options import league_options, sources_argument, study_options
from restmeter.formats.scratch import delete_open_folders


@click.command()
@sources_argument
@click.option(
    "--listen",
    metavar="HOST:PORT",
    help="A loopback address. Default: 127.0.0.1:8787, or a free port if that is taken.",
)
@click.option(
    "--code",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    metavar="PATH",
    help="The API's sources, to show with their coverage. Repeatable.",
)
@league_options
@study_options
def serve(
    sources: tuple[str, ...],
    listen: str | None,
    code: tuple[Path, ...],
    baseline: tuple[str, ...],
    missing: str | None,
    **options: Any,
) -> None:
    """Explore runs in a browser, also while they are recorded, and start jobs.

    It prints its address, with the token that every page needs, and serves until Ctrl-C.

    \b
    restmeter serve results/ --code src/
    """
    from restmeter.web.server import open_site

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        open_site(
            sources,
            options,
            listen=listen,
            code=code,
            baselines=baseline,
            missing=missing,
        ) as site,
    ):
        click.echo(f"Open {site.address}\nPress Ctrl-C to stop.", err=True)
        site.run()
    # A thread may be deep in a query, which an orderly exit would wait for or crash on.
    delete_open_folders()
    sys.stderr.flush()
    os._exit(0)
