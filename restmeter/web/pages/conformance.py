"""The list of conformance findings, and one finding."""

from restmeter.report.conformance import across_runs
from restmeter.report.parts import Part, Text, alert, table_parts
from restmeter.report.report_data import group_rows
from restmeter.web.links import SCOPE
from restmeter.web.visit import NotFound, Page, Visit, one_section, within


def all_findings(visit: Visit) -> Page:
    findings, gaps = visit.snapshot.conformance
    found = visit.in_scope(findings)
    rows = [
        row | visit.scope for own in group_rows(found, "api").values() for row in across_runs(own)
    ]
    several = "runs tools" if len(visit.run_facts) > 1 else ""
    columns = f"kind {visit.scope_columns('api')}operation field message requests {several}"
    note = "What breaks the specification or HTTP. These findings are not counted as faults."
    parts: list[Part] = list(map(alert, gaps))
    parts += table_parts("Findings", rows, columns, note=note) or [Text("Nothing was found.")]
    return Page("Conformance", one_section(parts), visit.scope)


def one_finding(visit: Visit) -> Page:
    key = {"kind": visit.require("kind"), "operation": visit.get("operation")}
    key["field"] = visit.get("field") or ""
    if not (found := visit.in_scope(within(key, visit.snapshot.conformance[0]))):
        raise NotFound("these runs have no such finding.")
    rows = [
        row
        | {"links": {"requests": visit.links.to("/requests", **{k: row[k] for k in SCOPE}, **key)}}
        for row in found
    ]
    tables = table_parts("Runs that showed it", rows, "tool run requests first_seq status request")
    title = " · ".join(filter(None, key.values()))
    values = {"finding": found[0]}
    return Page(title, one_section(tables), visit.scope, template="finding.html", values=values)
