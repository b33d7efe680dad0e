"""The leaderboard: REST League scores, and ranks across APIs."""

from functools import partial

from restmeter.metrics import comparison
from restmeter.metrics.comparison.columns import join_names
from restmeter.report import plots
from restmeter.report.parts import Chart, Charts, Part, Section, Text, table_parts
from restmeter.report.report_data import ReportData, group_rows

_SCORES_NOTE = "Scores are standardised across these tools, so 50 is average and higher is better."


def leaderboard_section(
    data: ReportData, baselines: tuple[str, ...], missing: str | None
) -> Section:
    """The section that scores and ranks the tools. It is empty with fewer than two."""
    results = data.results
    if results is None:
        return Section("Leaderboard", [])
    scores = comparison.league_scores(
        results, baselines, missing
    ).to_pylist()  # it checks the options
    if len(results.tools) < 2:
        return Section("Leaderboard", [])
    for row in scores:
        row["baseline"] = "yes" if row["baseline"] else None
    parts = table_parts("REST League", scores, note=_SCORES_NOTE)
    if absent := results.missing_pairs():
        rule = missing or "zero"
        parts.append(
            Text(f"No run counts for {join_names(absent)}. The scores use --missing {rule}.")
        )
    return Section("Leaderboard", [*parts, *_rank_parts(data, results)])


def _rank_parts(data: ReportData, results: comparison.Results) -> list[Part]:
    rows = comparison.rank_table(results).to_pylist()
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
    for row in rows:
        row["better_than"] = ", ".join(row["better_than"] or ()) or None
    return [*diagrams, *table_parts("Average ranks", rows, folded=True)]
