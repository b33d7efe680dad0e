"""The curves of single runs, where a report has those of tools."""

from collections.abc import Mapping
from functools import partial

from restmeter.queries.registry import CURVES
from restmeter.report import plots
from restmeter.report.drawing import looks
from restmeter.report.parts import Chart, Charts, Part, Row
from restmeter.web.snapshot import Snapshot

MAIN_CURVES = ("operations_covered", "fault_causes", "branch_coverage")
_ALL_CURVES = tuple(metric.name for metric in CURVES)


def run_charts(
    snapshot: Snapshot,
    title: str,
    run_facts: Mapping[str, Row],
    axis: str = "time",
    metrics: tuple[str, ...] = _ALL_CURVES,
) -> list[Part]:
    """A chart for each metric that was measured, with a line for each run under its label."""
    styles = looks(list(run_facts))
    rows = []
    for label, facts in run_facts.items():
        points = [point for point in snapshot.curve_of(facts["run_id"]) if point["axis"] == axis]
        if axis == "time" and facts["is_unfinished"] and points:  # its budget is yet to come
            end = facts["span_s"] or 0
            points = [point for point in points if point["x"] <= end] or points[:1]
        values = {m: [None if p[m] is None else [p[m]] * 3 for p in points] for m in metrics}
        rows.append({"tool": label, "x": [point["x"] for point in points], **values})
    charts = [
        Chart(metric, partial(plots.draw_curves, metric, axis, measured, styles))
        for metric in metrics
        if (measured := [row for row in rows if any(row[metric])])
    ]
    return [Charts(title, charts, legend=styles if len(run_facts) > 1 else {})] if charts else []
