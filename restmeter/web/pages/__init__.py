"""Every page and download, each a function from a `Visit`."""

from collections.abc import Callable
from typing import NamedTuple

from restmeter.web.pages import (
    code,
    conformance,
    faults,
    jobs,
    operations,
    overview,
    requests,
    runs,
    sql,
)
from restmeter.web.visit import Download, Page, Visit


class View(NamedTuple):
    """What answers at one path."""

    path: str
    tab: str  # the first view of each tab is what the bar links to
    make: Callable[[Visit], Page | Download]
    needs_study: bool = True
    is_file: bool = False  # a download, for which a browser waits by itself


VIEWS = [
    View("/", "Overview", overview.overview),
    View("/api", "Overview", overview.one_api),
    View("/report", "Overview", overview.report_file, is_file=True),
    View("/runs", "Runs", runs.all_runs),
    View("/run", "Runs", runs.one_run),
    View("/compare", "Runs", runs.side_by_side),
    View("/operations", "Operations", operations.all_operations),
    View("/operation", "Operations", operations.one_operation),
    View("/requests", "Requests", requests.found_requests),
    View("/request", "Requests", requests.one_request),
    View("/request/body", "Requests", requests.body_file, is_file=True),
    View("/faults", "Faults", faults.all_faults),
    View("/fault", "Faults", faults.one_fault),
    View("/logged", "Faults", faults.logged_errors),
    View("/conformance", "Conformance", conformance.all_findings),
    View("/finding", "Conformance", conformance.one_finding),
    View("/code", "Code", code.all_classes),
    View("/source", "Code", code.source_file),
    View("/line", "Code", code.one_line),
    View("/audit", "Audit", overview.audit),
    View("/sql", "SQL", sql.sql_page),
    View("/sql/rows", "SQL", sql.rows_file, is_file=True),
    View("/jobs", "Jobs", jobs.all_jobs, needs_study=False),
    View("/job", "Jobs", jobs.one_job, needs_study=False),
    View("/execution", "Jobs", jobs.one_execution, needs_study=False),
    View("/execution/output", "Jobs", jobs.output_file, needs_study=False, is_file=True),
    View("/execution/report", "Jobs", jobs.report_file, needs_study=False, is_file=True),
]
TABS = {view.tab: next(first.path for first in VIEWS if first.tab == view.tab) for view in VIEWS}
