"""The command that shows restmeter at work on its bundled API."""

import shlex
import shutil
import sys
from pathlib import Path

import click

from restmeter.commands.options import open_session
from restmeter.errors import collecting_warnings
from restmeter.output import Block, Layout, printable, progress, write_rows
from restmeter.output.layouts import METRICS

_QUERY = (
    "select operation, tool, count(distinct fault_cause) as causes, count(*) as failures\n"
    "    from interactions where status >= 500 group by all order by all"
)
# The demo measures no code coverage, which the league's other two challenges need.
_FAULT_DETECTION = Layout(
    headings={"fault_score": "score", "fault_rank": "rank"},
    blocks=(Block("Fault detection, by causes", ("fault_score", "fault_rank", "badges")),),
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
    from restmeter.metrics.comparison import league_scores, load_results
    from restmeter.metrics.run_metrics import measure_runs
    from restmeter.report import write_report
    from restmeter.study import Study

    Study.ingest(record_demo(out), db=out / STUDY).close()
    with (
        open_session([str(out / STUDY)], {}) as session,
        collecting_warnings(session.warnings, log_repeats=False),  # the report scores them again
    ):
        write_rows(measure_runs(session), "table", None, METRICS)
        scores = league_scores(load_results(session), faults="causes")
        with progress.hidden():
            click.echo()
        columns = ["tool", *_FAULT_DETECTION.blocks[0].columns]
        write_rows(scores.select(columns), "table", None, _FAULT_DETECTION)
        write_report(session, out / REPORT)
    command, study = _restmeter_command(), shlex.quote(str(out / STUDY))
    faults = f"{command} faults {study}"
    click.echo(printable(f"\nFor each fault cause, its trace and its request, run:\n\n  {faults}"))
    query = f'{command} sql {study} \\\n    "{_QUERY}"'
    click.echo(printable(f"\nTo see which client broke which operation, try:\n\n  {query}"))
    click.echo(printable(f"\nThe report is ready to open in a browser: {out / REPORT}"))
    click.echo(printable(f"\nTo explore it all by clicking, run:\n\n  {command} serve {study}"))


def _restmeter_command() -> str:
    """How to start this installation: after `make demo` it is in .venv, and not on the PATH."""
    script = Path(sys.argv[0])
    on_path = shutil.which("restmeter")
    if script.name != "restmeter" or (on_path and Path(on_path).resolve() == script.resolve()):
        return "restmeter"
    return shlex.quote(sys.argv[0])
