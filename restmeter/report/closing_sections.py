"""The sections that end every report: the audit, and how the numbers were made."""

import platform
from importlib.metadata import version

from restmeter.queries.registry import MEASURED
from restmeter.report.method import method_paragraphs
from restmeter.report.parts import Bullets, Section, Text, table_parts
from restmeter.report.report_data import ReportData

_TERMS = (
    "An operation is covered once a request to it gets a 2XX. A fault cause is a root "
    "exception and the innermost frame of the application's code, from a trace in the server's "
    "log or in the response. Without a trace it is estimated from the message or the status. "
    "Unique faults are buckets of alike 5XX bodies within a run, and a fault signature names what "
    "a response says. AUC is the area under a curve, up to the budget."
)
_WITHOUT_BODIES = (
    " A log here has no bodies, so its unique faults are unknown, its causes without a trace are "
    "told only by status and operation, and little of its conformance can be checked."
)
_RUN_METRICS = [m.name for m in MEASURED if m.compared == "usually" or m.name == "estimated_causes"]
RUN_COLUMNS = " ".join(["api tool run requests", *_RUN_METRICS])
_SETUP = """
    select
        api, specification, similarity_threshold, round(run_metrics.budget_s, 1) as budget_s,
        budget_requests, count(*) as runs
    from main.runs join main.run_metrics using (api, tool, run) group by all order by all"""


def audit_section(data: ReportData) -> Section:
    rows = sorted(data.findings, key=lambda row: row["severity"])
    columns = ("" if data.is_single else "api tool run ") + "severity check message"
    parts = table_parts("Findings", rows, columns, folded=len(rows) > 25)
    return Section("Audit", parts or [Text("The audit finds nothing wrong.")])


def method_section(data: ReportData, missing: str | None) -> Section:
    """The section on how the numbers were made: the words for a paper, terms, and each run."""
    text = _TERMS
    if data.select("select 1 from _store.scope where lacks_bodies"):
        text += _WITHOUT_BODIES
    versions = [
        f"{name} {version(name)}" for name in ("restmeter", "duckdb", "numpy", "matplotlib")
    ]
    return Section(
        "Method",
        [
            *map(Text, method_paragraphs(data, missing)),
            Bullets("Terms", [Text(text)]),
            *table_parts("Specifications and budgets", data.select(_SETUP)),
            *table_parts(
                "Runs",
                data.runs,
                RUN_COLUMNS,
                folded=True,
            ),
            Text(f"Made with {', '.join(versions)} and Python {platform.python_version()}."),
        ],
    )
