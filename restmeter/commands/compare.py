"""The commands that set tools against each other."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import click

from restmeter.commands.options import open_study, reading_options
from restmeter.output import Layout, write_rows
from restmeter.output.text import one_line

_STATISTICS = Layout(
    headings={
        **{f"{key}_{x}": f"{key}\n{x}" for key in ("runs", "median") for x in "ab"},
        "p_value": "p",
        "p_adjusted": "p\nHolm",
        "ci_low": "95%\nfrom",
        "ci_high": "95%\nto",
        "average_rank": "average\nrank",
        "normalised_score": "normalised\nscore",
        "better_than": "better than",
    },
    keys=("tool", "tool_a", "tool_b"),
    notes={
        "apis": "APIs: {}.",
        "friedman_p": "Friedman's p: {}.",
        "critical_difference": "Critical difference: {}.",
        "note": "Note: {}.",
    },
)
_LEAGUE = Layout(
    headings={
        f"{challenge}_{kind}": f"{word}\n{kind}"
        for challenge, word in (
            ("fault", "fault"),
            ("efficiency", "effic."),
            ("effectiveness", "effect."),
        )
        for kind in ("score", "rank")
    },
    hidden=("baseline",),
    notes={"note": "Note: {}."},
)
_keep_failed = click.option(
    "--keep-failed", is_flag=True, help="Count runs whose audit has errors, too."
)


def _cut_at_budget(options: dict[str, Any]) -> dict[str, Any]:
    """Cut at the budget from the start, so that nothing warns of requests that came after it."""
    if options["budget"] and not options["until"]:
        return options | {"until": options["budget"]}
    return options


@click.command()
@click.option("--metric", metavar="NAME", multiple=True, help="Only this metric. Repeatable.")
@click.option(
    "--table",
    type=click.Choice(["pairs", "medians", "ranks"]),
    default="pairs",
    help="Each pair of tools (the default), each tool's median, or ranks across APIs.",
)
@click.option("--seed", type=int, default=0, metavar="N", help="Of the bootstrap. Default: 0.")
@_keep_failed
@reading_options
def compare(
    sources: tuple[str, ...],
    metric: tuple[str, ...],
    table: Literal["pairs", "medians", "ranks"],
    seed: int,
    keep_failed: bool,
    output_format: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """Test which tools differ, and by how much.

    A source may also be a CSV with one row per run. Here --budget cuts totals as well as areas.

    \b
    restmeter compare results/ --budget 60m --metric branch_coverage
    """
    with open_study(sources, _cut_at_budget(options), output) as study:
        rows = study.compare(metric=metric, table=table, keep_failed=keep_failed, seed=seed)
        if output or output_format not in (None, "table") or rows.is_empty():
            write_rows(rows.to_arrow(), output_format, output)
            return
        keys = [key for key in ("api", "metric") if key in rows.columns]
        if table == "ranks":
            rows = rows.with_columns(rows["better_than"].list.join(", "))
        for number, (name, part) in enumerate(rows.group_by(keys, maintain_order=True)):
            click.echo(("\n" if number else "") + one_line(": ".join(map(str, name))))
            write_rows(part.to_arrow(), "table", None, replace(_STATISTICS, hidden=keys))


@click.command()
@click.option(
    "--baseline", metavar="TOOL", multiple=True, help="Score but do not rank this tool. Repeatable."
)
@click.option(
    "--missing",
    type=click.Choice(["zero", "skip", "drop-api"]),
    help="Where a tool has no run on an API: count 0 (the default), average over its other APIs, "
    "or leave that API out for all.",
)
@click.option(
    "--faults",
    type=click.Choice(["causes", "buckets"]),
    default="buckets",
    help="Count faults by their causes, or by the competition's Jaccard buckets (the default).",
)
@_keep_failed
@reading_options
def league(
    sources: tuple[str, ...],
    baseline: tuple[str, ...],
    missing: str | None,
    faults: Literal["causes", "buckets"],
    keep_failed: bool,
    output_format: str | None,
    output: Path | None,
    **options: Any,
) -> None:
    """Score the tools in the REST League's three challenges.

    A source may also be a CSV with one row per run. Here --budget cuts totals as well as areas.

    \b
    restmeter league results/ --budget 60m --baseline RestTestGen
    restmeter league results/ --faults causes
    """
    with open_study(sources, _cut_at_budget(options), output) as study:
        rows = study.league(
            baseline=baseline, missing=missing, keep_failed=keep_failed, faults=faults
        )
        write_rows(rows.to_arrow(), output_format, output, _LEAGUE)
