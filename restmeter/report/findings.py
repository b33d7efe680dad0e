"""The faults, and what a single tool reached. A run with audit errors still counts here."""

from restmeter import queries
from restmeter.report.parts import Faults, Part, Row, Section, Text, shortened, table_parts
from restmeter.report.report_data import ReportData, group_rows

_MOST_FAULTS = 600  # shared among the APIs
_LONGEST_CURL = 2000


def faults_section(data: ReportData) -> Section:
    """The section that lists each API's fault signatures, those with the most responses first."""
    if not data.faults:
        return Section("Faults", [Text("No request got a 5XX.")])
    parts: list[Part] = [
        Text(
            "One entry for each fault signature, those with the most responses first. "
            "Open one for a command that sends its request again."
        )
    ]
    apis = group_rows(data.faults, "api")
    for api, rows in apis.items():
        rows = sorted(rows, key=lambda row: (-row["responses"], row["fault_signature"]))
        shown = rows[: max(1, min(200, _MOST_FAULTS // len(apis)))]
        parts.append(Faults(api, [_shorten_fault(row) for row in shown], len(rows)))
    return Section("Faults", parts)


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
    own_faults = [row | {"tool": row["tools"][0]} for row in data.faults if len(row["tools"]) == 1]
    lines = data.select(queries.read("select/line_stretches"), {"tools": 1})
    lines.sort(key=lambda row: -row["lines"])
    parts: list[Part] = []
    for title, rows, columns in (
        ("Operations", operations, "api tool operation"),
        ("Faults", own_faults, "api tool fault_signature description runs"),
        ("Lines", lines, "api tool file first_line last_line lines"),
    ):
        rows = [row for row in rows if row["api"] in apis]
        parts += table_parts(title, rows, columns, folded=len(rows) > 15)
    summary = (
        "What one tool reached in some run, and no other tool in any."
        if parts
        else ("No operation, fault or measured line was reached by one tool alone.")
    )
    return Section("Only one tool", [Text(summary), *parts])


def _shorten_fault(row: Row) -> Row:
    """Cut a fault's texts to fit the page.

    A command that is too long is dropped, since part of one would send another request.
    """
    return row | {
        "description": shortened(row["description"] or "", 300),
        "frame": shortened(row["frame"] or "", 300),
        "operations": shortened(", ".join(row["operations"] or ()), 400),
        "curl": row["curl"] if len(row["curl"] or "") <= _LONGEST_CURL else None,
    }
