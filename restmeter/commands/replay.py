"""The command that sends a suite, or logged requests, to an API."""

from pathlib import Path
from typing import Any

import click

from restmeter.commands.options import (
    code_filter_options,
    diff_option,
    output_options,
    per_request_option,
    sampling_options,
)
from restmeter.output import Layout, printable, write_rows

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_LAYOUT = Layout(keys=("test",), whole=("curl", "stack"))
_TABLE_COLUMNS = ("test", "result", "step", "status", "error")


@click.command()
@click.argument("source", metavar="SUITE|SOURCE", type=click.Path(path_type=Path))
@click.option("--target", required=True, metavar="URL", help="The API's scheme, host and port.")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="A new run folder, for what is sent and answered.",
)
@click.option("--auth", type=_FILE, help="An auth file. Role n is its nth account.")
@click.option(
    "--server-log",
    type=_FILE,
    help="The API's log. An error in it fails the test, and the run keeps its new lines.",
)
@click.option(
    "--log-wait",
    default="50ms",
    show_default=True,
    metavar="DURATION",
    help="How long the server's log must be quiet after each request.",
)
@sampling_options
@code_filter_options
@per_request_option
@diff_option("Run only the tests whose lines this change touches.")
@click.option(
    "--earlier",
    type=click.Path(path_type=Path),
    metavar="RUN",
    help="For --diff: a replay of the suite with --per-request, from before the change.",
)
@click.option(
    "--minimize",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write a suite of few tests that reach the same lines, operations and causes.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, 256),
    default=1,
    show_default=True,
    metavar="N",
    help="How many tests run at once.",
)
@click.option("--rate", type=float, metavar="N", help="At most this many requests a second.")
@click.option(
    "--timeout",
    default="10s",
    show_default=True,
    metavar="DURATION",
    help="Fail a request whose answer is not complete by then.",
)
@click.option("--budget", metavar="DURATION", help="Start no test after this time, such as 10m.")
@click.option("--allow-remote", is_flag=True, help="Allow a target that is not on loopback.")
@click.option("--name", metavar="API/TOOL/RUN", help="What the run is called in results.")
@click.option(
    "--spec",
    metavar="FILE",
    multiple=True,
    help="The specification to keep with the run. Repeatable.",
)
@click.option("--api", metavar="NAME", help="Which API of a SOURCE to replay.")
@click.option(
    "--host", metavar="NAME[:PORT]", multiple=True, help="Only a log's requests to this host."
)
@click.option("--faults", is_flag=True, help="Send only the smallest request of each known fault.")
@click.option(
    "--operation",
    "operations",
    metavar="'METHOD PATH'",
    multiple=True,
    help="Only the tests that are about this operation. Repeatable.",
)
@output_options
@click.argument("command", nargs=-1, metavar="[-- COMMAND...]")
def replay(source: Path, output_format: str | None, output: Path | None, **options: Any) -> None:
    """Run a suite against an API, or send a SOURCE's requests again.

    The status is 1 if a test failed. The table leaves out the tests that passed. With a COMMAND, it
    starts the API, and stops it at the end.

    \b
    restmeter replay suite.yaml --target http://localhost:8080 --out run/ --server-log api.log
    restmeter replay suite.yaml --target http://localhost:3000 --out run/ --code src -- npm start
    """
    from restmeter.suites.replay import running

    if output and output.resolve() == source.resolve():
        raise click.UsageError(f"{output} is the source. Write the output to another file.")
    rows = running.replay(source, **options)
    results = rows["result"].to_pylist()
    if output or output_format not in (None, "table"):
        write_rows(rows, output_format, output, _LAYOUT)
    elif any(shown := [result != "passed" for result in results]):
        write_rows(rows.filter(shown).select(_TABLE_COLUMNS), "table", None, _LAYOUT)
        told = set()  # one broken step fails every test that needs it
        for row in rows.to_pylist():
            if row["curl"] and (failure := (row["error"], row["stack"])) not in told:
                told.add(failure)
                click.echo("\n".join(map(printable, _failure_lines(row))))
    if any(result in running.FAILING_RESULTS for result in results):
        raise click.exceptions.Exit(1)


def _failure_lines(row: dict[str, Any]) -> list[str]:
    """The lines about a failed test that follow the table.

    A table's cell would put a stack, or a scenario's commands, on one line.
    """
    lines = ["", f"{row['test']}: {row['error']}"]
    if row["file"]:
        lines.append(f"  In {row['file']}" + (f":{row['line']}" if row["line"] else ""))
    for title, text in (("Call stack, innermost first", row["stack"]), ("Reproducer", row["curl"])):
        if text:
            lines += [f"  {title}:", *(f"    {line}" for line in text.split("\n"))]
    return lines
