"""The leaderboard: REST League scores, and ranks across APIs."""

from functools import partial
from typing import Literal

from restmeter.errors import RestmeterError
from restmeter.report import plots
from restmeter.report.material import Material, grouped
from restmeter.report.parts import Chart, Charts, Part, Row, Section, Text, table


def sections(material: Material, baselines: tuple[str, ...], missing: str | None) -> list[Section]:
    if len(material.looks) < 2:
        return []
    return [Section("Leaderboard", [*_league(material, baselines, missing), *_ranks(material)])]


def compared(material: Material, name: Literal["pairs", "medians", "ranks"]) -> list[Row]:
    """A table of `restmeter compare`, or nothing where there is nothing to compare."""
    if len(grouped(material.sound, "tool")) < 2:
        return []
    from restmeter.comparison import compare

    rows: list[Row] = compare(material.session, (), name, False, 0).to_pylist()
    return rows


def _league(material: Material, baselines: tuple[str, ...], missing: str | None) -> list[Part]:
    from restmeter.comparison import league

    try:
        rows = league(material.session, baselines, missing, False).to_pylist()
    except RestmeterError as error:
        if baselines or missing:
            raise
        return [Text(f"There are no REST League scores: {error}")]
    return table("REST League", rows)


def _ranks(material: Material) -> list[Part]:
    return table("Average ranks", compared(material, "ranks"))
