"""Prints one table for each run, since rows that repeat a run's name are too wide to read."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from restmeter.output import Layout, write_rows
from restmeter.output.text import one_line

if TYPE_CHECKING:
    import polars as pl

_RUN_NAME_COLUMNS = ("api", "tool", "run")


def write_by_run(
    rows: "pl.DataFrame",
    output_format: str | None,
    output: Path | None,
    layout: Layout,
    shorten: "Callable[[pl.DataFrame], pl.DataFrame]" = lambda rows: rows,
) -> None:
    """Print a table for each run, under its name.

    Files and the other formats get the rows as they are, without `shorten`.
    """
    if output or output_format not in (None, "table") or rows.is_empty():
        write_rows(rows.to_arrow(), output_format, output, layout)
        return
    layout = replace(layout, hidden=(*layout.hidden, *_RUN_NAME_COLUMNS))
    for number, (name, part) in enumerate(rows.group_by(_RUN_NAME_COLUMNS, maintain_order=True)):
        click.echo(("\n" if number else "") + one_line("/".join(map(str, name))))
        write_rows(shorten(part).to_arrow(), "table", None, layout)
