"""The list of operations, and one operation."""

from restmeter.report.parts import Part, Section, Text, table_parts
from restmeter.report.report_data import merge_operations
from restmeter.report.summary import Figure
from restmeter.web.pages import faults
from restmeter.web.visit import NotFound, Page, Visit, only, within

_COUNTS = "requests responses_2xx responses_4xx responses_5xx"


def all_operations(visit: Visit) -> Page:
    return Page("Operations", only(operation_table(visit)), visit.scope)


def operation_table(visit: Visit) -> list[Part]:
    """The operations of the runs in scope, those without a 2XX first."""
    merged = merge_operations(visit.in_scope(visit.snapshot.data.run_operations))
    rows = sorted((row | visit.scope for row in merged), key=lambda row: row["covered"])
    note = "An operation is covered once a request to it gets a 2XX."
    if len(visit.places) > 1:
        note += " A reason is that of the run that tried the operation most often."
    title = "Inferred operations" if any(row["inferred"] for row in rows) else "Operations"
    columns = f"operation {visit.scope_columns('api')}covered {_COUNTS} reason message"
    nothing = Text("No operation is known. Give a specification with --spec FILE.")
    return table_parts(title, rows, columns, note=note) or [nothing]


def one_operation(visit: Visit) -> Page:
    name = visit.require("operation")
    rows = visit.in_scope(within({"operation": name}, visit.snapshot.data.run_operations))
    if not rows:
        raise NotFound(f"these runs have no operation {name}.")
    merged = merge_operations(rows)
    headline = [
        Figure(f"{sum(row[column] for row in merged):,}", column.replace("_", " "), column)
        for column in _COUNTS.split()
    ]
    columns = f"{visit.scope_columns('api')}tool run covered {_COUNTS} first_covered_s"
    runs = table_parts("Runs", rows, f"{columns} first_covered_seq reason message")
    sections = [Section("", runs), Section("Faults", faults.cause_table(visit, operation=name))]
    return Page(name, sections, visit.scope, headline, values={"about": {"operation": name}})
