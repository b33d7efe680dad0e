"""One HTML page about a study or a run, and its figures and tables for a paper."""

import logging
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from restmeter.errors import RestmeterError
from restmeter.metrics.session import Session
from restmeter.output.files import replacing
from restmeter.output.text import count_with_noun, printable
from restmeter.report import closing_sections, findings, paper, single_run, standings
from restmeter.report.apis import api_sections
from restmeter.report.conformance import conformance_section
from restmeter.report.parts import Section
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
        if data.is_single:
            sections = single_run.single_run_sections(data)
        else:
            sections = [
                standings.leaderboard_section(data, baselines, missing),
                *api_sections(data),
                findings.faults_section(data),
                findings.logged_errors_section(data),
                conformance_section(data),
                findings.only_one_tool_section(data),
            ]
        sections += [closing_sections.audit_section(data), closing_sections.method_section(data)]
        shown = [section for section in sections if section.parts]
        file.write(_render_page(data, shown).encode())
    log.info("Wrote %s", out)
    if figures:
        paper.write_figures_and_tables(figures, shown)


def _render_page(data: ReportData, sections: list[Section]) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    template, style = (
        files(__package__).joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css")
    )
    environment.globals["counted"] = count_with_noun
    return environment.from_string(template).render(data=data, sections=sections, style=style)
