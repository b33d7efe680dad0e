"""The faults, and what a single tool reached. A run with audit errors still counts here."""

from restmeter import queries
from restmeter.report.parts import Faults, Part, Row, Section, Text, table_parts
from restmeter.report.report_data import ReportData, group_rows

FAULTS = "Faults"


def faults_section(data: ReportData) -> Section:
    """The section that lists each API's fault causes, those with the most responses first."""
    if not data.causes:
        return Section(FAULTS, [Text("No request got a 5XX.")])
    rows = [row | {"tools": ", ".join(row["tools"])} for row in data.causes]
    columns = "fault_cause description evidence responses estimated_responses"
    return Section(
        FAULTS,
        [
            Text(
                "One entry for each cause, those with the most responses first. Open one for its "
                "smallest request, the first 2,000 characters of the response, a command that "
                "sends the request again, and its trace."
            ),
            Text(data.evidence.estimates_note),
            *_fault_lists(data.cause_examples, is_logged=False),
            *table_parts(
                "All causes",
                rows,
                columns if data.is_single else f"api {columns} runs tools",
                folded=True,
            ),
        ],
    )


def logged_errors_section(data: ReportData) -> Section:
    """The section on the logged errors that are no faults. It is empty if there are none."""
    if not (rows := data.other_errors):
        return Section("Other logged errors", [])
    return Section(
        "Other logged errors",
        [Text(data.evidence.other_errors_note), *_fault_lists(rows, is_logged=True)],
    )


def only_one_tool_section(data: ReportData) -> Section:
    """The section on what one tool alone reached. It is empty unless some API has two tools."""
    apis = {
        api
        for api, runs in group_rows(data.runs, "api").items()
        if len(group_rows(runs, "tool")) > 1
    }
    if not apis:
        return Section("Only one tool", [])
    operations = [
        own[0]
        for rows in group_rows((row for row in data.operations if row["ever"]), "api").values()
        for own in group_rows(rows, "operation").values()
        if len(own) == 1
    ]
    own_faults = [row | {"tool": row["tools"][0]} for row in data.causes if len(row["tools"]) == 1]
    lines = data.select(queries.read("select/line_stretches"), {"tools": 1})
    lines.sort(key=lambda row: -row["lines"])
    parts: list[Part] = []
    for title, rows, columns in (
        ("Operations", operations, "api tool operation"),
        ("Faults", own_faults, "api tool fault_cause description evidence runs"),
        ("Lines", lines, "api tool file first_line last_line lines"),
    ):
        rows = [row for row in rows if row["api"] in apis]
        parts += table_parts(title, rows, columns, folded=len(rows) > 15)
    summary = (
        "What one tool reached in some run, and no other tool in any."
        if parts
        else ("No operation, fault cause or measured line was reached by one tool alone.")
    )
    return Section("Only one tool", [Text(summary), *parts])


def _fault_lists(rows: list[Row], *, is_logged: bool) -> list[Part]:
    return [Faults(api, own, is_logged) for api, own in group_rows(rows, "api").items()]
