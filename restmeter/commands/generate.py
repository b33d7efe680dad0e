"""The command that turns traffic into a test suite."""

from pathlib import Path
from typing import Any

import click

from restmeter.commands.options import open_study, sources_argument, study_options


def _parse_assignments(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    """Read the FIELD=VALUE texts of --values or --pattern into a dict by field."""
    found: dict[str, Any] = {}
    for text in given:
        field, equals, value = text.partition("=")
        if not (field and equals):
            raise click.BadParameter(f"{text!r} names no field. Write {option.metavar}.")
        found[field] = found.get(field, []) + value.split(",") if option.name == "values" else value
    return found


@click.command()
@sources_argument
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The suite, a YAML file.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="The same seed, the same suite.")
@click.option(
    "--max-tests",
    type=int,
    metavar="N",
    help="The suite's size. By default, it grows with the operations that have traffic.",
)
@click.option("--max-values", type=int, metavar="N", help="Values per field. Default: 6.")
@click.option(
    "--values",
    metavar="FIELD=A,B",
    multiple=True,
    callback=_parse_assignments,
    help="Use these values for a field. Repeatable.",
)
@click.option(
    "--pattern",
    "patterns",
    metavar="FIELD=REGEX",
    multiple=True,
    callback=_parse_assignments,
    help="Make a field's values from a regular expression. Repeatable.",
)
@click.option(
    "--operation",
    "operations",
    metavar="'METHOD PATH'",
    multiple=True,
    help="Only the tests that call this operation. Repeatable.",
)
@click.option(
    "--exclude",
    metavar="'METHOD PATH'",
    multiple=True,
    help="Never call this operation. * stands for any text, as in 'DELETE /admin/*'. Repeatable.",
)
@click.option(
    "--changed-since",
    metavar="OLD_SPEC",
    type=click.Path(path_type=Path),
    help="Only the tests that call an operation that is new or changed.",
)
@click.option("--identity", metavar="KIND:NAME", multiple=True, help="As for `scenarios`.")
@click.option("--gap", metavar="TIME", help="As for `scenarios`.")
@study_options
def generate(sources: tuple[str, ...], output: Path, **options: Any) -> None:
    """Write a test suite from recorded traffic.

    Each test makes what it needs, and expects the status class and the fields that its traffic
    had. Further tests combine the values that were seen. Operations without traffic get inputs
    from the specification.

    \b
    restmeter generate run/ -o suite.yaml
    restmeter generate run/ --spec new.yaml --changed-since old.yaml -o suite.yaml
    """
    names = (
        "seed max_tests max_values values patterns operations exclude changed_since identity gap"
    )
    own = {name: options.pop(name) for name in names.split()}
    with open_study(sources, options, output) as study:
        study.generate(output, **own)
