"""The command that passes or fails a build."""

from pathlib import Path
from typing import Any

import click

from restmeter.commands.options import diff_option, open_study, reading_options
from restmeter.config.gate_names import CHECK_NAMES
from restmeter.output import write_rows

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.option(
    "--min",
    "minimums",
    metavar="METRIC=VALUE",
    multiple=True,
    help="Such as line_coverage=80% or operations_covered=12. Repeatable.",
)
@click.option("--baseline", metavar="PATH", help="A saved baseline, a study, a run or a log.")
@click.option("--save-baseline", type=_FILE, help="If the gate passes, write a baseline.")
@click.option(
    "--fail-on-logged",
    is_flag=True,
    help="Also fail on any other error in the server's log, unless the baseline has it.",
)
@diff_option("The change that --min changed_lines is about.")
@click.option(
    "--max-slowdown",
    metavar="DURATION",
    help="Fail if an operation is slower than in the baseline by more than this, such as 500ms.",
)
@click.option(
    "--skip",
    metavar="CHECK",
    multiple=True,
    help=f"Turn a check off: {', '.join(CHECK_NAMES)}. Repeatable.",
)
@click.option(
    "--accept", metavar="ID", multiple=True, help="Let the change with this id pass. Repeatable."
)
@click.option("--junit", type=_FILE, help="Write the checks as JUnit XML.")
@click.option("--summary", type=_FILE, help="Write the checks as Markdown.")
@reading_options
def gate(
    sources: tuple[str, ...],
    minimums: tuple[str, ...],
    fail_on_logged: bool,
    diff: str | None,
    output_format: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """Exit with 1 if coverage is too low or fell, a fault is new, or the API answers worse.

    \b
    restmeter gate run/ --min line_coverage=80% --baseline baseline.json
    """
    from restmeter.gate.check_formats import check_details
    from restmeter.gate.model import Check
    from restmeter.output.text import one_line

    minimum = {name.strip(): value for name, _, value in (m.partition("=") for m in minimums)}
    if len(minimum) < len(minimums):
        raise click.UsageError("--min names a metric twice. Keep one.")
    files = {key: options.pop(key) for key in ("baseline", "save_baseline", "junit", "summary")}
    choices = {key: options.pop(key) for key in ("skip", "accept", "max_slowdown")}
    if output and output.resolve() in {Path(path).resolve() for path in files.values() if path}:
        raise click.UsageError(f"{output} is named twice. Give -o another file.")
    with open_study(sources, options, output) as study:
        checks = study.gate(
            min=minimum, fail_on_logged=fail_on_logged, diff=diff, **files, **choices
        )
        if output or output_format not in (None, "table"):
            write_rows(checks.to_arrow(), output_format, output)
        else:
            for check in map(Check._make, checks.rows()):
                title = one_line(f"{check.api or ''}  {check.check}")
                text = check_details(check).replace("\n", "\n      ")
                click.echo(f"{'pass' if check.passed else 'FAIL'}  {title}: {text}")
    if not checks["passed"].all():
        raise click.exceptions.Exit(1)
