"""A study's section for each API."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa

from restmeter.metrics import comparison
from restmeter.metrics.comparison.fault_counts import median_disagreements
from restmeter.metrics.comparison.leaders import is_significant
from restmeter.queries.registry import CURVES
from restmeter.report import plots
from restmeter.report.parts import Chart, Charts, Part, Row, Section, Table, Text, table_parts
from restmeter.report.report_data import ReportData, group_rows

_CURVES = [metric.name for metric in CURVES]
_ENOUGH_RUNS = 10
_NO_SOUND_RUN = "Every run on this API has audit errors, or is of a pair that is skipped."
_BANDS_NOTE = (
    "Lines are medians over runs, and bands hold the middle half. "
    "A run that ends before its tool's longest keeps its last value."
)


def api_sections(data: ReportData) -> Iterator[Section]:
    """A section for each API, with its curves, final values, statistics and operations.

    A single run has only curves.
    """
    results = data.results
    if results is None:
        if data.is_single:
            yield Section("Progress", list(progress_charts(data, data.apis[0])))
        return
    medians = group_rows(comparison.median_table(results).to_pylist(), "api")
    pairs = group_rows(map(_with_verdict, data.pairs), "api")
    sound, operations = group_rows(results.rows, "api"), group_rows(data.operations, "api")
    disagreements = median_disagreements(results)
    for api in data.apis:
        if api not in sound:
            yield Section(api, [Text(_NO_SOUND_RUN)], True)
            continue
        parts = [
            *progress_charts(data, api),
            _final_value_charts(data, sound[api]),
            *table_parts(
                "Medians",
                medians.get(api, []),
                "metric tool runs median ci_low ci_high note",
                note="Each median has a 95% bootstrap interval.",
                folded=True,
            ),
            *table_parts(
                "Effect sizes",
                pairs.get(api, []),
                "metric tool_a tool_b runs_a runs_b median_a median_b a12 p_value p_adjusted "
                "note significant",
                note="A12 is the chance that a run of the first tool beats a run of the second, "
                "a tie counting half. The test is Mann-Whitney U, with Holm's correction. "
                "The marked rows are significant at 0.05.",
                folded=True,
            ),
            *_operations_table(operations.get(api, []), sorted(group_rows(sound[api], "tool"))),
        ]
        if orders := disagreements.get(api):
            parts.insert(0, Text(f"By their medians, {orders} (unique faults).", is_alert=True))
        yield Section(api, parts, is_api=True)


def progress_charts(data: ReportData, api: str) -> Iterator[Part]:
    """An API's curves, by time and by request. A metric that was not measured has none."""
    for axis, title in (("time", "By time"), ("requests", "By request")):
        rows = [row for row in data.curves if (row["api"], row["axis"]) == (api, axis)]
        charts = [
            Chart(metric, partial(plots.draw_curves, metric, axis, measured, data.looks))
            for metric in _CURVES
            if (measured := [row for row in rows if any(row[metric])])
        ]
        if charts and data.is_single:
            yield Charts(title, charts)
        elif charts:
            yield Charts(
                title, charts, _BANDS_NOTE, {r["tool"]: data.looks[r["tool"]] for r in rows}
            )


def _final_value_charts(data: ReportData, runs: list[Row]) -> Charts:
    charts = []
    for metric in _CURVES:
        tools = group_rows((run for run in runs if run[metric] is not None), "tool")
        if values := {tool: [run[metric] for run in own] for tool, own in tools.items()}:
            charts.append(Chart(metric, partial(plots.draw_boxes, metric, values, data.looks)))
    note = "Dots are runs, and equal ones are stacked. A box holds the middle half of them."
    if min(map(len, group_rows(runs, "tool").values())) < _ENOUGH_RUNS:
        note += f" With under {_ENOUGH_RUNS} runs of a tool, real differences may not show."
    return Charts("Final values", charts, note)


def _operations_table(rows: list[Row], tools: list[str]) -> Iterator[Part]:
    cells, shades = [], []
    for operation, own in group_rows(rows, "operation").items():
        counts = {row["tool"]: (row["covering"], row["runs"]) for row in own if row["runs"]}
        found = [counts.get(tool) for tool in tools]
        cells.append([operation, *(n and f"{n[0]}/{n[1]}" for n in found)])
        shades.append(["", *(_shade(*n) if n else "" for n in found)])
    if cells:
        columns = [pa.array(column, pa.string()) for column in zip(*cells, strict=True)]
        yield Table(
            "Inferred operations" if any(row["inferred"] for row in rows) else "Operations",
            pa.table(columns, names=["operation", *tools]),
            "How many of each tool's runs got a 2XX from the operation.",
            folded=len(cells) > 25,
            shades=shades,
            context=[{"api": rows[0]["api"], "operation": line[0]} for line in cells],
        )


def _shade(covering: int, runs: int) -> str:
    return "all" if covering == runs else "some" if covering else "none"


def _with_verdict(pair: Row) -> Row:
    return pair | {"significant": None if pair["p_adjusted"] is None else is_significant(pair)}
