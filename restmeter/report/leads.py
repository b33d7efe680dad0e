"""Says in words, and in a table, which tool is ahead and whether that is significant."""

import math
from collections import Counter
from collections.abc import Sequence

from restmeter.metrics.comparison.leaders import Lead
from restmeter.output.text import count_with_noun, in_words
from restmeter.report.numbers import told_apart
from restmeter.report.parts import Bullets, Part, Row, Text, table_parts
from restmeter.report.report_data import ReportData

_TOO_FEW = "There are too few runs for any difference on {} to be significant. Add repetitions."
_NOTE = (
    "By medians. A lead is significant if the leader's runs beat those of every other tool, by the "
    "Mann-Whitney U test with Holm's correction, at 0.05. The p-value is the highest of those."
)


def who_is_ahead(data: ReportData) -> list[Part]:
    """A sentence on the whole result, one on each metric, and one if there are too few runs."""
    by_metric: dict[str, list[Lead]] = {}
    for lead in data.leads:
        by_metric.setdefault(lead.metric, []).append(lead)
    if not by_metric:
        return [Text("No API has sound runs of two tools, so none can be called ahead.")]
    details = [
        Text(f"{_name(metric).capitalize()}: {_describe(own, data.ranks)}")
        for metric, own in by_metric.items()
    ]
    parts: list[Part] = [Text(_overall(by_metric)), Bullets("", details)]
    settings = data.session.current_settings()
    if (budget := settings.budget_s) and (settings.until_s or math.inf) > budget:
        parts.append(
            Text(f"This counts each run's first {budget:g} s. The curves and lists go on.")
        )
    apis = {lead.api for lead in data.leads}
    if few := apis - {lead.api for lead in data.leads if lead.has_enough_runs}:
        where = "an API" if few == apis and len(few) > 1 else in_words(sorted(few), "or")
        parts.append(Text(_TOO_FEW.format(where)))
    return parts


def leads_table(data: ReportData) -> list[Part]:
    rows = [
        lead._asdict()
        | {"ahead": ", ".join(lead.leaders), "next": ", ".join(lead.runners_up) or None}
        for lead in sorted(data.leads, key=lambda lead: lead.api)
    ]
    columns = f"{data.api_column}metric ahead median next next_median p_adjusted significant"
    return table_parts("Who is ahead", rows, columns, note=_NOTE, folded=len(rows) > 12)


def _overall(by_metric: dict[str, list[Lead]]) -> str:
    """As in `a is ahead in fault causes, and b in branch coverage`, and how sure that is."""
    tops: dict[str, list[str]] = {}
    for metric, own in by_metric.items():
        counts = _leads_by_tool(own).most_common(2)
        if counts and [count for _, count in counts].count(counts[0][1]) == 1:
            tops.setdefault(counts[0][0], []).append(_name(metric))
    leads = [lead for own in by_metric.values() for lead in own if len(lead.leaders) == 1]
    if not leads:
        return "No tool is ahead: the best ones tie."
    often = " most often" * (len({lead.api for own in by_metric.values() for lead in own}) > 1)
    said = [f"{tool} is ahead{often} in {in_words(names)}" for tool, names in tops.items()]
    result = "; ".join(said) or "No tool is ahead more often than every other"
    sure = sum(lead.significant for lead in leads)
    if not sure:
        return f"{result}. No lead is statistically significant."
    if sure == len(leads):
        return f"{result}. Every lead is statistically significant."
    verb = "is" if sure == 1 else "are"
    return f"{result}. Of the {len(leads)} leads, {sure} {verb} statistically significant."


def _describe(leads: Sequence[Lead], ranks: Sequence[Row]) -> str:
    if len(leads) == 1:
        return _describe_one(leads[0])
    said: list[str] = []
    for tool, count in _leads_by_tool(leads).most_common():
        sure = sum(lead.significant for lead in leads if lead.leaders == [tool])
        among = "" if said else f" of {len(leads)} APIs"
        said.append(f"{tool} leads on {count}{among}, significantly on {sure or 'none'}")
    if ties := sum(len(lead.leaders) > 1 for lead in leads):
        said.append(f"the best tools tie on {count_with_noun(ties, 'API')}")
    ranked = [r for r in ranks if r["metric"] == leads[0].metric and r["friedman_p"] is not None]
    across = ""
    if ranked:
        best = min(ranked, key=lambda row: row["average_rank"])
        across = " Across the APIs, no tool ranks significantly above another."
        if beaten := best["better_than"]:
            across = (
                f" Across the APIs, {best['tool']} ranks significantly above {in_words(beaten)}."
            )
    return f"{'; '.join(said)}.{across}"


def _describe_one(lead: Lead) -> str:
    shown = told_apart(lead.metric, [v for v in (lead.median, lead.next_median) if v is not None])
    if lead.next_median is None or lead.p_adjusted is None:
        return f"on {lead.api}, {in_words(lead.leaders)} tie at a median of {shown[lead.median]}."
    return (
        f"on {lead.api}, {lead.leaders[0]} has a median of {shown[lead.median]}, against "
        f"{shown[lead.next_median]} for {in_words(lead.runners_up)}. The lead is "
        f"{'' if lead.significant else 'not '}significant (p = {lead.p_adjusted:.3g})."
    )


def _leads_by_tool(leads: Sequence[Lead]) -> Counter[str]:
    return Counter(lead.leaders[0] for lead in leads if len(lead.leaders) == 1)


def _name(metric: str) -> str:
    return metric.replace("_", " ")
