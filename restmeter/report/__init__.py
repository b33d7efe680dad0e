"""One HTML page about a study or a run, and its figures and tables for a paper."""

import logging
from pathlib import Path

from restmeter.errors import RestmeterError
from restmeter.metrics.session import Session
from restmeter.output.files import replacing
from restmeter.report import closing_sections, findings, missed, paper, standings, summary
from restmeter.report.apis import api_sections
from restmeter.report.conformance import conformance_section
from restmeter.report.method import method_paragraphs
from restmeter.report.parts import Section
from restmeter.report.rendering import Navigation, style_sheet, template_environment
from restmeter.report.report_data import ReportData
from restmeter.store.database import is_study

log = logging.getLogger("restmeter")


def write_report(
    session: Session,
    out: Path,
    figures: Path | None = None,
    baselines: tuple[str, ...] = (),
    missing: str | None = None,
) -> None:
    """Write the page to `out` and, into the folder `figures`, its figures and LaTeX tables."""
    if out.resolve() in {source.resolve() for source in session.sources}:
        raise RestmeterError(f"{out} is a source. Write the report to another file.")
    if is_study(out):
        raise RestmeterError(f"{out} is a database. Write the report to another file.")
    if figures:
        paper.make_folder(figures)
    with replacing(out) as file:  # opened first, so that a wrong path fails before the long work
        data = ReportData(session)
        sections = report_sections(data, baselines, missing)
        file.write(render_report(data, sections).encode())
    log.info("Wrote %s", out)
    if figures:
        paper.write_paper_files(figures, data, sections, method_paragraphs(data, missing))


def report_sections(
    data: ReportData, baselines: tuple[str, ...], missing: str | None
) -> list[Section]:
    """Several tools are compared first. With one, the page leads with what its runs missed."""
    comparisons = [standings.leaderboard_section(data, baselines, missing), *api_sections(data)]
    faults = [findings.faults_section(data), findings.logged_errors_section(data)]
    operations, code = missed.operations_section(data), missed.code_section(data)
    conformance = conformance_section(data)
    if data.has_one_tool:
        unmatched = missed.unmatched_section(data)
        sections = [operations, *faults, unmatched, conformance, code, *comparisons]
    else:
        alone = findings.only_one_tool_section(data)
        sections = [*comparisons, *faults, conformance, alone, operations, code]
    sections += [
        closing_sections.audit_section(data),
        closing_sections.method_section(data, missing),
    ]
    return [section for section in (summary.summary_section(data), *sections) if section.parts]


def render_report(data: ReportData, sections: list[Section]) -> str:
    return (
        template_environment()
        .get_template("report.html")
        .render(
            title=data.title,
            headline=summary.headline(data),
            sections=sections,
            is_single=data.is_single,
            looks=data.looks,
            navigation=Navigation(),
            style=style_sheet(),
        )
    )
