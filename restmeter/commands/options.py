"""The options that commands share. They reach `Study` as keyword arguments of the same names."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from restmeter.output import FORMATS

if TYPE_CHECKING:
    from restmeter.metrics.session import Session
    from restmeter.study import Study

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def combine_options(*decorators: Decorator) -> Decorator:
    """Make one decorator of several. The help lists the options in this order."""

    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


code_filter_options = combine_options(
    click.option(
        "--code-include",
        metavar="GLOB",
        multiple=True,
        help="Count only these source files in code coverage. Repeatable.",
    ),
    click.option(
        "--code-exclude",
        metavar="GLOB",
        multiple=True,
        help="Leave these source files out of code coverage, as in '**/generated'. Repeatable.",
    ),
)

per_request_option = click.option(
    "--per-request",
    is_flag=True,
    help="Let one request through at a time, and keep the lines that each one ran.",
)

source_options = combine_options(
    click.option(
        "--spec",
        metavar="FILE",
        multiple=True,
        help="The OpenAPI file; or .proto files, their folder or a descriptor set. Repeatable.",
    ),
    click.option(
        "--apis", metavar="DIR", help="A folder of specifications. Default: apis/ beside results/."
    ),
    click.option(
        "--base-path",
        metavar="PREFIX",
        multiple=True,
        help="A path prefix that the specification does not declare.",
    ),
    click.option(
        "--ignore-case/--no-ignore-case",
        default=None,
        help="Match paths in any letter case, as ASP.NET and Express do.",
    ),
    click.option(
        "--host",
        metavar="NAME[:PORT]",
        multiple=True,
        help="Only a log's requests to this host. Repeatable.",
    ),
    click.option(
        "--path-prefix",
        metavar="PREFIX",
        multiple=True,
        help="Only a log's requests below this path. Repeatable.",
    ),
    click.option(
        "--service",
        metavar="NAME",
        multiple=True,
        help="Only the spans of this OpenTelemetry service. Repeatable.",
    ),
    click.option(
        "--log-format",
        metavar="FORMAT",
        help="An access log's own format: the server's format string, or a mapping of fields.",
    ),
    click.option("--coverage", metavar="PATH", help="Coverage reports for a single log."),
    code_filter_options,
    click.option("--server-log", metavar="FILE", help="What the API logged, for a single log."),
    click.option("--name", metavar="API/TOOL/RUN", help="The name of a single log."),
    click.option("--api", metavar="NAME", multiple=True, help="Only this API. Repeatable."),
    click.option("--tool", metavar="NAME", multiple=True, help="Only this tool. Repeatable."),
    click.option(
        "--similarity-threshold",
        type=float,
        metavar="0..1",
        help="How alike two 5XX bodies must be to count as one fault.",
    ),
    click.option(
        "--definitions",
        type=click.Choice(["default", "restgym"]),
        help="restgym gives RESTgym's figures, quirks included.",
    ),
    click.option("--budget", metavar="TIME", help="Where the areas end, such as 60m."),
    click.option("--config", metavar="FILE", help="Settings. Default: ./restmeter.toml."),
    click.option(
        "--jobs",
        type=int,
        metavar="N",
        help="How many runs to read at once. Default: up to 4, if there is much to read.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Read the runs on this Dask cluster."),
)

study_options = combine_options(
    source_options,
    click.option("--until", metavar="TIME", help="Leave out everything after this time."),
    click.option(
        "--max-requests",
        metavar="N",
        help="Leave out everything after request N, and take areas by request. "
        "`smallest` is each API's shortest run.",
    ),
)

output_options = combine_options(
    click.option(
        "--format",
        "output_format",
        type=click.Choice(FORMATS),
        help="Default: by the name of the output file, else table.",
    ),
    click.option(
        "-o",
        "--output",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Write to this file.",
    ),
)

league_options = combine_options(
    click.option("--baseline", metavar="TOOL", multiple=True, help="As in `league`. Repeatable."),
    click.option(
        "--missing",
        type=click.Choice(["zero", "skip", "drop-api"]),
        help="How to count a missing API, as in `league`.",
    ),
)

sampling_options = combine_options(
    click.option(
        "--code",
        type=click.Path(exists=True, path_type=Path),
        multiple=True,
        metavar="PATH",
        help="The sources of a Python, Node.js or Go API, to measure code coverage. Repeatable.",
    ),
    click.option("--jacoco", metavar="HOST:PORT", help="Where the API's JaCoCo agent listens."),
    click.option(
        "--classes",
        type=click.Path(exists=True, path_type=Path),
        multiple=True,
        metavar="PATH",
        help="The API's jar or class folder, to measure code coverage. May be repeated.",
    ),
)


def diff_option(purpose: str) -> Decorator:
    help_text = f"{purpose} It is a unified diff, or a git revision to compare the files with."
    return click.option("--diff", metavar="FILE|REVISION", help=help_text)


sources_argument = click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
reading_options = combine_options(sources_argument, study_options, output_options)


@contextmanager
def open_study(
    sources: Sequence[str], options: Mapping[str, Any], output: Path | None = None
) -> Iterator["Study"]:
    """Open the study of a command. If some run was unreadable, the command ends with status 2."""
    from restmeter.study import Study

    _refuse_overwriting(sources, output)
    with Study(*sources, **options) as study:
        yield study
        if study.errors:
            raise click.exceptions.Exit(2)


@contextmanager
def open_session(
    sources: Sequence[str], options: Any, output: Path | None = None
) -> Iterator["Session"]:
    """As `open_study`, for a command that prints Arrow rows with no polars frame in between."""
    from restmeter.metrics.session import Session

    _refuse_overwriting(sources, output)
    with closing(Session.for_sources(sources, options)) as session, session.question():
        yield session
        if session.failures:
            raise click.exceptions.Exit(2)


def _refuse_overwriting(sources: Sequence[str], output: Path | None) -> None:
    if output and output.exists() and output.resolve() in {Path(s).resolve() for s in sources}:
        raise click.UsageError(f"{output} is a source. Write the output to another file.")
