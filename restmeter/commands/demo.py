"""The command that shows restmeter at work on its bundled API."""

import shlex
import shutil
import sys
from pathlib import Path

import click

from restmeter.output import printable, write_rows
from restmeter.output.layouts import METRICS

_QUERY = (
    "select operation, tool, count(*) as failures from interactions\n"
    "    where status >= 500 group by all order by all"
)


@click.command()
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="restmeter-demo",
    show_default=True,
    help="Folder for the recordings, study and report. Running again adds new runs to it.",
)
def demo(out: Path) -> None:
    """Record two clients against a bundled API, print their metrics and write a report."""
    from restmeter.demo.tour import REPORT, STUDY, record_demo
    from restmeter.study import Study

    with Study.ingest(record_demo(out), db=out / STUDY) as study:
        write_rows(study.metrics().to_arrow(), "table", None, METRICS)
        study.report(out / REPORT)
    query = f'{_restmeter_command()} sql {shlex.quote(str(out / STUDY))} \\\n    "{_QUERY}"'
    click.echo(printable(f"\nTo see which client broke which operation, try:\n\n  {query}"))
    click.echo(printable(f"\nThe report is ready to open in a browser: {out / REPORT}"))


def _restmeter_command() -> str:
    """How to start this installation: after `make demo` it is in .venv, and not on the PATH."""
    script = Path(sys.argv[0])
    on_path = shutil.which("restmeter")
    if script.name != "restmeter" or (on_path and Path(on_path).resolve() == script.resolve()):
        return "restmeter"
    return shlex.quote(sys.argv[0])
