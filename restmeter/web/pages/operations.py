"""The list of operations, and one operation."""

from restmeter.output.text import in_words
from restmeter.report import missed
from restmeter.report.parts import Part, Section, Text, table_parts
from restmeter.report.report_data import merge_operations
from restmeter.report.summary import KeyNumber
from restmeter.web.pages import faults
from restmeter.web.visit import NotFound, Page, Visit, one_section, within

_COUNTS = "requests responses_2xx responses_4xx responses_5xx"


def all_operations(visit: Visit) -> Page:
    return Page("Operations", one_section(operation_table(visit)), visit.scope)


def operation_table(visit: Visit) -> list[Part]:
    """The operations of the runs in scope, those without a 2XX first."""
    merged = merge_operations(visit.in_scope(visit.snapshot.data.run_operations))
    rows = sorted((row | visit.scope for row in merged), key=lambda row: row["covered"])
    note = "An operation is covered once a request to it gets a 2XX."
    if len(visit.run_facts) > 1:
        note += " A reason is that of the run that tried the operation most often."
    if bare := sorted({row["api"] for row in rows if row["inferred"]}):
        note += (
            f" Those of {in_words(bare)} are inferred, so any that were never called are unknown."
        )
    title = "Inferred operations" if all(row["inferred"] for row in rows) else "Operations"
    columns = f"operation {visit.scope_columns('api')}covered {_COUNTS} reason message"
    nothing = Text("No operation is known. Give a specification with --spec FILE.")
    doubts = missed.unmatched_successes(visit.run_facts, missed.UNMATCHED)
    return [*doubts, *(table_parts(title, rows, columns, note=note) or [nothing])]


def one_operation(visit: Visit) -> Page:
    name = visit.require("operation")
    rows = visit.in_scope(within({"operation": name}, visit.snapshot.data.run_operations))
    if not rows:
        raise NotFound(f"these runs have no operation {name}.")
    merged = merge_operations(rows)
    headline = [
        KeyNumber(f"{sum(row[column] for row in merged):,}", column.replace("_", " "), column)
        for column in _COUNTS.split()
    ]
    columns = f"{visit.scope_columns('api')}tool run covered {_COUNTS} first_covered_s"
    runs = table_parts("Runs", rows, f"{columns} first_covered_seq reason message")
    sections = [Section("", runs)]
    if visit.snapshot.data.runs[0]["definitions"] != "restgym":  # which match only a 2XX
        sections.append(Section("Faults", faults.cause_table(visit, operation=name)))
    return Page(name, sections, visit.scope, headline, values={"about": {"operation": name}})
