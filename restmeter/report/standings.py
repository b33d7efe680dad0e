"""The leaderboard: REST League scores, and ranks across APIs."""

from functools import partial

import pyarrow as pa

from restmeter.errors import warn
from restmeter.metrics import comparison
from restmeter.metrics.comparison.columns import join_names
from restmeter.metrics.comparison.fault_counts import BUCKETS, estimates_caveat, has_causes
from restmeter.metrics.comparison.scores import league_disagreement, score_tools
from restmeter.report import leads, plots
from restmeter.report.parts import Chart, Charts, Part, Section, Text, alert, table_parts
from restmeter.report.report_data import ReportData, group_rows

_SCORES_NOTE = "Scores are standardised across these tools, so 50 is average and higher is better."
_COUNT_NOTES = {
    "causes": "Faults are counted by their causes.",
    "buckets": "Faults are counted as the competition counts them, by buckets of alike 5XX bodies "
    "(unique faults). This is the default of restmeter league.",
}
_NO_CAUSES = (
    "The scores count buckets, since some run lacks a count or a curve of causes. "
    "RESTgym's definitions have no such curve."
)


def leaderboard_section(
    data: ReportData, baselines: tuple[str, ...], missing: str | None
) -> Section:
    """The section that scores and ranks the tools. It is empty with fewer than two."""
    results = data.results
    if results is None:
        return Section("Leaderboard", [])
    faults = "causes" if has_causes(results) else "buckets"
    scores = comparison.league_scores(results, baselines, missing, faults)  # it checks the options
    if len(results.tools) < 2:
        return Section("Leaderboard", [])
    # The LaTeX files are named after the titles, and the plain one is the competition's.
    title = "REST League by causes" if faults == "causes" else "REST League"
    parts = _league_table(title, scores, f"{_SCORES_NOTE} {_COUNT_NOTES[faults]}")
    if faults == "buckets":
        parts.append(Text(_NO_CAUSES))
    if disagreement := league_disagreement(results, baselines, missing):
        warn(
            "%s The report leads with %s. Compare league --faults causes and buckets.",
            disagreement,
            faults,
        )
        parts.append(alert(disagreement))
    if (disagreement or faults == "causes") and (caveat := estimates_caveat(results)):
        parts.append(alert(caveat))
    if faults == "causes":
        by_buckets = score_tools(results, baselines, missing, BUCKETS)
        note = _COUNT_NOTES["buckets"]
        parts += _league_table("REST League", by_buckets, note, folded=True)
    if absent := results.missing_pairs():
        rule = missing or "zero"
        parts.append(
            Text(f"No run counts for {join_names(absent)}. The scores use --missing {rule}.")
        )
    return Section("Leaderboard", [*leads.leads_table(data), *parts, *_rank_parts(data, results)])


def _league_table(title: str, scores: pa.Table, note: str, folded: bool = False) -> list[Part]:
    rows = [row | {"baseline": "yes" if row["baseline"] else None} for row in scores.to_pylist()]
    return table_parts(title, rows, note=note, folded=folded)


def _rank_parts(data: ReportData, results: comparison.Results) -> list[Part]:
    rows = data.ranks
    charts = []
    for metric, own in group_rows(rows, "metric").items():
        if own[0]["apis"] > 1:
            ranks = {row["tool"]: row["average_rank"] for row in own}
            difference = own[0]["critical_difference"]
            draw = partial(plots.draw_critical_difference, metric, ranks, difference, data.looks)
            charts.append(Chart(metric, draw))
    note = (
        "Rank 1 is best. A bar joins tools that Nemenyi's test cannot tell apart. "
        "Only APIs where every tool has a value count."
    )
    diagrams: list[Part] = [Charts("Critical differences", charts, note)] if charts else []
    if not charts and len(results.apis) > 1:
        diagrams.append(Text("A critical-difference diagram needs two APIs that have every tool."))
    columns = " ".join(rows[0]) if rows else ""
    rows = [
        row | {"better_than": ", ".join(beaten or ()) or None, "significant": bool(beaten)}
        for row in rows
        for beaten in [row["better_than"]]
    ]
    marked = "A marked tool ranks significantly above those in its row."
    return [*diagrams, *table_parts("Average ranks", rows, columns, note=marked, folded=True)]
