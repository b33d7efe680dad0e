"""The command that records an API's traffic, and the options that it shares with `attach`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from restmeter.commands.options import code_filter_options, per_request_option, sampling_options
from restmeter.output.files import replacing

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_RECORDING_OPTIONS = [
    click.option(
        "-s",
        "--script",
        "scripts",
        type=_FILE,
        multiple=True,
        metavar="ADDON",
        help="A mitmproxy addon of your own. May be repeated.",
    ),
    click.option(
        "--max-body",
        default="1MB",
        show_default=True,
        metavar="SIZE",
        help="Store this much of each body. All of it is passed on.",
    ),
    click.option(
        "--keep-host",
        is_flag=True,
        help="Send the API the client's Host header, so that its links lead to the proxy.",
    ),
    click.option(
        "--spec",
        multiple=True,
        metavar="reflection",
        help="Ask a gRPC server for its methods and messages, and keep them with the run.",
    ),
    click.option("--redact", is_flag=True, help="Log pseudonyms for secrets, as `anonymize` does."),
    click.option("--auth", type=_FILE, help="Log in as this Web Fuzzing Commons auth file says."),
    click.option("--auth-user", metavar="NAME", help="Which user of the auth file to log in as."),
    click.option(
        "--interval",
        default="5s",
        show_default=True,
        metavar="DURATION",
        help="Time between coverage dumps.",
    ),
    code_filter_options,
    per_request_option,
    click.option("--jacoco-agent", type=_FILE, metavar="JAR", help="Your own JaCoCo agent."),
    click.option("--jacoco-cli", type=_FILE, metavar="JAR", help="Your own JaCoCo CLI (nodeps)."),
]


def recording_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that `record` and `attach` share."""
    for option in reversed(_RECORDING_OPTIONS):
        command = option(command)
    return command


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
@click.option("--insecure", is_flag=True, help="Do not verify an HTTPS target's certificate.")
@click.option("--ca-file", type=_FILE, help="Verify an HTTPS target against these certificates.")
@click.option(
    "--server-log",
    type=click.Path(readable=False, path_type=Path),
    metavar="FILE",
    help="A log that the API writes. What is added to it is kept in the run.",
)
# For the demo and experiments, which listen on any free port and must learn which it was.
@click.option("--address-file", type=click.Path(path_type=Path), hidden=True)
@sampling_options
@recording_options
@click.argument("command", nargs=-1, metavar="[-- COMMAND...]")
def record(target: str, address_file: Path | None, **settings: Any) -> None:
    """Log every request to an API, as a reverse proxy in front of it.

    Point the testing tool at the proxy, and stop with Ctrl-C. For example:

    restmeter record --target http://localhost:8080 --name petstore/schemathesis/1

    With a COMMAND, it starts the API too, measures its --code or --classes, and exits with the
    API's status:

    \b
    restmeter record --target http://localhost:8000 --code app -- uvicorn app.main:app
    restmeter record --target http://localhost:8080 --classes api.jar -- java -jar api.jar
    """
    import shlex

    from restmeter.interface.proxy_process import record_here

    def listening(url: str, folder: Path) -> None:
        click.echo(f"Recording {url} -> {target} into {folder} (Ctrl-C stops)", err=True)
        if address_file:
            with replacing(address_file) as file:
                file.write(url.encode())

    folder, count, status = record_here(target, listening=listening, **settings)
    if count is None:
        raise SystemExit(status or 2)
    click.echo(
        f"Recorded {count:,} request{'' if count == 1 else 's'}. "
        f"Next: restmeter metrics {shlex.quote(str(folder))}",
        err=True,
    )
    if status:
        raise SystemExit(status)
