"""`restmeter record`."""

from pathlib import Path
from typing import Any

import click

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option("--target", required=True, metavar="URL", help="The API's scheme, host and port.")
@click.option(
    "--listen",
    default="127.0.0.1:9090",
    show_default=True,
    metavar="HOST:PORT",
    help="Where the proxy listens. Port 0 takes any free port.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The run folder. One that exists is continued.  [default: results/API/TOOL/RUN]",
)
@click.option(
    "-s",
    "--script",
    "scripts",
    type=_FILE,
    multiple=True,
    metavar="ADDON",
    help="A mitmproxy addon of your own. May be repeated.",
)
@click.option("--name", metavar="API/TOOL/RUN", help="What the run is called in results.")
@click.option(
    "--budget",
    metavar="DURATION",
    help="The tool's time budget, such as 60m, kept for the metrics. It stops nothing.",
)
@click.option(
    "--timeout",
    metavar="DURATION",
    help="Answer 504 if the API has not begun to answer by then, such as 30s.",
)
@click.option(
    "--max-body",
    default="1MB",
    show_default=True,
    metavar="SIZE",
    help="Store this much of each body. All of it is passed on.",
)
@click.option("--insecure", is_flag=True, help="Do not verify an HTTPS target's certificate.")
@click.option("--ca-file", type=_FILE, help="Verify an HTTPS target against these certificates.")
def record(target: str, **settings: Any) -> None:
    """Log every request to an API, as a reverse proxy in front of it.

    Point the testing tool at the proxy, and stop with Ctrl-C. For example:

    restmeter record --target http://localhost:8080 --name petstore/schemathesis/1
    """
    import shlex

    from restmeter import recording

    def listening(url: str, folder: Path) -> None:
        click.echo(f"Recording {url} -> {target} into {folder} (Ctrl-C stops)", err=True)

    folder, count = recording.record(target, listening=listening, **settings)
    click.echo(
        f"Recorded {count:,} request{'' if count == 1 else 's'}. "
        f"Next: restmeter metrics {shlex.quote(str(folder))}",
        err=True,
    )
