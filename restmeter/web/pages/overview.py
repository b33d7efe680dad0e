"""The pages on the whole study, which are mostly the report's sections."""

import time
from dataclasses import replace

from restmeter.report import render_report, report_sections
from restmeter.report.parts import Charts, Part, Section, Text, table_parts
from restmeter.report.report_data import ReportData, group_rows, run_name
from restmeter.web.pages.run_curves import MAIN_CURVES, run_charts
from restmeter.web.visit import Download, NotFound, Page, Visit, one_section

_SILENT_S = 600  # an unfinished run that has been silent for this long was probably killed
_UNDER_WAY_COLUMNS = "api tool run requests operations_covered fault_causes branch_coverage"


def overview(visit: Visit) -> Page:
    snapshot = visit.snapshot
    under_way = _under_way(visit)
    is_repeated = under_way.parts and snapshot.data.is_single
    progress = Section("Progress", [] if is_repeated else _progress(visit))
    sections = [under_way, snapshot.summary, progress, snapshot.leaderboard]
    return Page(snapshot.data.title, sections, headline=snapshot.headline)


def one_api(visit: Visit) -> Page:
    api, snapshot = visit.require("api"), visit.snapshot
    if api not in snapshot.data.apis:
        raise NotFound(f"there is no API {api}.")
    sections = [s for s in snapshot.api_sections if s.title == api or not s.is_api]
    parts = sections[0].parts if sections else [Text("The audit finds errors in every run.")]
    return Page(api, one_section(parts), scope={"api": api})


def audit(visit: Visit) -> Page:
    rows = sorted(visit.in_scope(visit.snapshot.data.findings), key=lambda row: row["severity"])
    parts = table_parts("Findings", rows, "api tool run severity check message")
    method = visit.snapshot.method
    method = replace(method, parts=[p for p in method.parts if getattr(p, "title", "") != "Runs"])
    findings = one_section(parts or [Text("The audit finds nothing wrong.")])
    return Page("Audit", [*findings, method], visit.scope)


def report_file(visit: Visit) -> Download:
    options = visit.snapshot.options

    def render(data: ReportData) -> str:
        return render_report(data, report_sections(data, options.baselines, options.missing))

    return Download("report.html", visit.snapshot.slowly(render).encode())


def _under_way(visit: Visit) -> Section:
    """The runs that are being recorded. The statistics leave out those of an experiment."""
    snapshot, now = visit.snapshot, time.time()
    run_facts = [
        facts
        for facts in snapshot.run_facts
        if facts["is_unfinished"] and now - (facts["last_request_at"] or 0) < _SILENT_S
    ]
    names = set(map(run_name, run_facts))
    rows = [row for row in snapshot.data.runs if run_name(row) in names]
    parts = table_parts("Runs that have not ended", rows, _UNDER_WAY_COLUMNS)
    for api, own in group_rows(run_facts, "api").items():
        labelled = {f"{facts['tool']} / {facts['run']}": facts for facts in own}
        parts += run_charts(snapshot, api, labelled, metrics=MAIN_CURVES)
    return Section("Under way", parts)


def _progress(visit: Visit) -> list[Part]:
    """Each API's main curves, and the way to the rest of its figures."""
    parts: list[Part] = []
    for api, section in zip(visit.snapshot.data.apis, visit.snapshot.api_sections, strict=False):
        if curves := next((part for part in section.parts if isinstance(part, Charts)), None):
            main = [chart for chart in curves.charts if chart.name in MAIN_CURVES]
            parts.append(replace(curves, title=api, charts=main, note="", api=api))
    return parts
